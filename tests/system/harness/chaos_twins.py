"""Orders that Siding cannot tell apart, though the judge can.

A twin's message id is its customer's, and its body alternates between two states, so it equals the last
but one. Its number is in a header, which is no part of a message's identity.
"""

from dataclasses import replace

from .messages import order

NUMBER_HEADER = "twin-number"


def twin(customer, number):
    message = order(customer, number % 2, id=customer, headers={NUMBER_HEADER: str(number)})
    return replace(message, number=number)
