"""The judge is only worth something if it fails on a wrong record."""

import pytest

from harness import judge, orders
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


@pytest.mark.parametrize("ended", [1.2, None])
def test_judge_finds_a_retry_that_starts_while_the_first_try_is_open(ended):
    requests = record("A1! A1")
    requests[0].ended = ended

    assert judge(orders("A1"), requests).faults == {"overlapping": 1}


def test_judge_finds_a_message_sent_before_the_reply_to_the_last():
    requests = record("A1 A2")
    requests[0].ended = 1.2

    assert judge(orders("A1 A2"), requests).faults == {"overlapping": 1, "out_of_order": 1}


def test_judge_lets_different_groups_overlap():
    requests = record("A1 B1")
    requests[0].ended = 5

    assert judge(orders("A1 B1"), requests).faults == {}


def test_judge_excuses_a_skipped_message_unless_it_comes_back():
    assert judge(PUBLISHED, record("A1 A2! A3 A4"), skipped=orders("A2")).faults == {}
    assert judge(PUBLISHED, record("A1 A3 A2 A4"), skipped=orders("A2")).faults == {"rewound": 1}


def test_check_raises_on_a_fault_and_on_a_forbidden_repeat():
    with pytest.raises(AssertionError, match="1 rewound"):
        judge(PUBLISHED, record("A1 A2 A3 A2 A3 A4")).check()
    with pytest.raises(AssertionError, match="1 repeats"):
        judge(PUBLISHED, record("A1 A2 A3 A3 A4")).check(allow_repeats=False)
