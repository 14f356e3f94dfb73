"""Each kind of target, as test_target_contract.py sees it. A module here names its class `SINK`."""

import importlib
import pkgutil
from dataclasses import dataclass

from ..messages import identify
from ..target import Request
from ..waiting import DEADLINE_S, wait_for

KINDS = sorted(module.name for module in pkgutil.iter_modules(__path__))


def sink_of(kind, fixture):
    return importlib.import_module(f"{__name__}.{kind}").SINK(fixture)


@dataclass(frozen=True)
class Arrival:
    body: bytes
    idempotency_key: str | None = None
    attempt: int | None = None

    @property
    def label(self):
        return "{}{}".format(*identify(self.body))


class Sink:
    """A real target that keeps every message that it accepts, repeats included.

    A subclass is made with `fixture`, which gives any pytest fixture by its name.
    """

    peer = None  # what `intercept` takes, to stand in front of the target
    has_headers = True  # False if an Arrival has no idempotency key and no attempt

    def target(self, **options):
        """A route's `target`, which takes any body. `timeout` is the only option that every kind has."""
        raise NotImplementedError

    def picky_target(self):
        """A route's `target` that takes orders, but fails for good on one that `spoil` has changed."""
        return self.target()

    def spoil(self, body):
        """An order's body, made unacceptable."""
        raise NotImplementedError

    def arrivals(self):
        """All that the target has accepted by now, each group's in the target's order."""
        raise NotImplementedError

    def requests(self):
        """The arrivals, for the judge."""
        return [
            Request(*identify(each.body), started=place, ended=place, status=200)
            for place, each in enumerate(self.arrivals())
        ]

    def seen(self, group):
        """One group's arrivals, as "A1 A1 A2"."""
        return " ".join(each.label for each in self.arrivals() if identify(each.body)[0] == group)

    def wait_for(self, labels, within_s=DEADLINE_S):
        """Waits until each of the orders ("A1 B2") has arrived."""
        __tracebackhide__ = True

        def missing():
            return set(labels.split()) - {each.label for each in self.arrivals()}

        wait_for(lambda: not missing(), lambda: f"{sorted(missing())[:10]} at the target", within_s)

    def wait_for_all(self, messages):
        __tracebackhide__ = True
        self.wait_for(" ".join(f"{each.group}{each.number}" for each in messages))

    def wait_for_count(self, count):
        """Waits until this many have arrived, repeats included, and returns all that have."""
        __tracebackhide__ = True
        wait_for(
            lambda: len(self.arrivals()) >= count, lambda: f"{count}, not {len(self.arrivals())}, arrivals"
        )
        return self.arrivals()
