"""The judge is only worth something if it fails on a wrong record."""

import pytest

from harness import judge, orders
from harness.judge import Rewind
from harness.target import Request

PUBLISHED = orders("A1 A2 A3 A4")


def record(timeline):
    """Requests one after another: "A1" is accepted, and "A1!" refused."""
    return [
        Request(word[0], int(word[1]), started=at, ended=at + 0.5, status=500 if "!" in word else 200)
        for at, word in enumerate(timeline.split())
    ]


@pytest.mark.parametrize(
    ("timeline", "faults", "repeats"),
    [
        ("A1 A2 A3 A4", {}, 0),
        ("A1 A2! A2! A2 A3 A4", {}, 0),
        ("A1 A2 A3 A3 A4", {}, 1),
        ("A1 A2 A3", {"lost": 1}, 0),
        ("A1 A2 A3 A4!", {"lost": 1}, 0),
        ("", {"lost": 4}, 0),
        ("A1 A2 A4", {"lost": 1, "out_of_order": 1}, 0),
        ("A1 A3 A2 A4", {"out_of_order": 1}, 0),
        ("A1 A3! A2 A3 A4", {"out_of_order": 1}, 0),
        ("A1 A2! A3 A2 A4", {"out_of_order": 1, "rewound": 1}, 0),
        ("A1 A2 A3 A2 A3 A4", {"rewound": 1}, 1),
        ("A1 A2 A3! A2 A3 A4", {"rewound": 1}, 0),
        ("A1 A2 A3 A4 A5 B1", {"unknown": 2}, 0),
    ],
)
def test_judge_counts_each_kind_of_wrong_record(timeline, faults, repeats):
    verdict = judge(PUBLISHED, record(timeline))

    assert (verdict.faults, len(verdict.repeats)) == (faults, repeats)


@pytest.mark.parametrize(
    ("timeline", "first_ended", "faults"),
    [
        ("A1! A1", 1.2, {"overlapping": 1}),
        ("A1! A1", None, {"overlapping": 1}),
        ("A1 A2", 1.2, {"overlapping": 1, "out_of_order": 1}),
        ("A1 B1", 5, {}),
    ],
)
def test_judge_lets_only_another_group_start_while_a_request_is_open(timeline, first_ended, faults):
    requests = record(timeline)
    requests[0].ended = first_ended
    assert judge(orders(timeline.removeprefix("A1! ")), requests).faults == faults


def test_judge_excuses_a_skipped_message_unless_it_comes_back():
    assert judge(PUBLISHED, record("A1 A2! A3 A4"), skipped=orders("A2")).faults == {}
    assert judge(PUBLISHED, record("A1 A3 A2 A4"), skipped=orders("A2")).faults == {"rewound": 1}


@pytest.mark.parametrize(("applied", "faults"), [(1.9, {}), (2.1, {"overtaking": 1})])
def test_judge_lets_only_the_same_message_go_before_an_unanswered_request_is_applied(applied, faults):
    requests = record("A1! A1 A2")
    requests[0].applied = applied

    assert judge(orders("A1 A2"), requests).faults == faults


@pytest.mark.parametrize(
    ("afterwards", "is_read_again", "faults"),
    [
        ("A5", True, {}),
        ("A3 A4 A5", True, {}),
        ("A2 A3 A4 A5", True, {}),
        ("A1 A5", False, {"rewound": 1}),
        ("A3 A4 A3 A4 A5", True, {"rewound": 1}),
        ("A3 A5", True, {"lost": 1, "out_of_order": 1}),
        ("A3 A5", False, {}),
    ],
)
def test_judge_lets_a_group_go_back_once_to_where_a_rewind_began(afterwards, is_read_again, faults):
    """The span has the requests for A3 and A4."""
    requests = record(f"A1 A2 A3 A4 {afterwards}")

    verdict = judge(orders("A1 A2 A3 A4 A5"), requests, rewinds=[Rewind(1.9, 3.9, is_read_again)])

    assert verdict.faults == faults


@pytest.mark.parametrize("span", [(0, 0.9), (0, 9)], ids=["earlier", "unfinished"])
def test_judge_excuses_nothing_by_a_rewind_at_another_time(span):
    verdict = judge(PUBLISHED, record("A1 A2 A3 A2 A3 A4"), rewinds=[Rewind(*span, True)])

    assert verdict.faults == {"rewound": 1}


@pytest.mark.parametrize(
    ("timeline", "faults"),
    [
        ("A1 A2 A3 A2 A3 A1 A2 A3 A4", {}),
        ("A1 A2 A3 A4 A3", {"lost": 1}),
        ("A1 A2 A3 A2 A4", {"lost": 1, "out_of_order": 1}),
        ("A1 A3 A2 A4", {"out_of_order": 1}),
    ],
)
def test_judge_lets_a_group_without_ids_go_back_only_if_the_rest_follows_again(timeline, faults):
    assert judge(PUBLISHED, record(timeline), without_ids={"A"}).faults == faults


def test_check_raises_on_a_fault_and_on_a_forbidden_repeat():
    with pytest.raises(AssertionError, match="1 rewound"):
        judge(PUBLISHED, record("A1 A2 A3 A2 A3 A4")).check()
    with pytest.raises(AssertionError, match="1 repeats"):
        judge(PUBLISHED, record("A1 A2 A3 A3 A4")).check(allow_repeats=False)
