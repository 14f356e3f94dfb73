"""Batches of orders, for routes with `split`."""

from .messages import Message

BY_CUSTOMER = {"split": "json:/records", "group_by": "json:/customer"}


def batch(messages, key="batch"):
    return Message(b'{"records": [%s]}' % b", ".join(each.body for each in messages), key, partition=0)
