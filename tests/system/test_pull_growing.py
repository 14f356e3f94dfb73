"""A list that grows at its front while it is pulled by page or by offset."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import Reply, route
from harness.inbound import pulled

PAGE, OFFSET = "?page={page}", "?skip={offset}"
LETTERS = "abcdefghijklmnopqrstuvw"


@pytest.fixture
def serve(siding, new_target, target):
    """Installs a pull of letters. `lists` is what the API has at each request, and the last one stays."""
    api, installed = new_target(), []

    def install(query, lists, size=4, pull=None, wrap=list, **options):
        before = len(api.requests)

        def answer(request):
            ((name, (value,)),) = parse_qs(urlsplit(request.path).query).items()
            first = int(value) if name == "skip" else (int(value) - 1) * size
            letters = lists[min(len(api.requests) - before, len(lists)) - 1][first : first + size]
            return Reply(200, json.dumps(wrap([{"id": each} for each in letters])).encode())

        api.script = answer
        source = {"pull": {"url": api.url + query, **(pull or {})}}
        settings = route(source, target, **{"split": "json:", "group_by": "none", **options})
        if installed != [settings]:
            installed[:] = [settings]
            siding.install(settings)

    return install


def letters_of(bodies):
    return "".join(json.loads(each)["id"] for each in bodies)


@pytest.mark.parametrize("query", [PAGE, OFFSET])
def test_each_record_goes_once_and_equal_ones_all_go(siding, db, serve, query):
    for lists, size in [
        (["abcdefghij", "12abcdefghij"], 4),
        (["abcd", "1abcd"], 4),
        (["abcde"] * 3 + ["12abcde"], 4),
        (["abcdefg", "a1bcdefg"], 4),
        (["abcxxdef"], 4),
        (["abcxxdef", "1abcxxdef"], 4),
        (["abcxxdef", "abcxxdef", "1abcxxdef"], 4),
        (["axbxcdef", "12axbxcdef"], 4),
        ([("0123456789" * 2)[20 - count :] + LETTERS for count in range(20)], 10),
    ]:
        serve(query, lists, size)
        assert letters_of(pulled(siding, db)) == lists[0], lists
        assert db.value("select fault from siding._feeds") is None, lists


@pytest.mark.parametrize(
    "lists",
    [["abcdefgh", "123abdefgh"], ["abcdefgh", "1234abcdefgh"], ["abcdaefgh", "acdaefgh"]],
    ids=["one_of_them_leaves", "whole_page", "equal_record_hides_a_gap"],
)
def test_pull_fails_where_it_cannot_tell_which_records_have_come_again(siding, db, serve, lists):
    serve(OFFSET, lists)
    assert "page 1 has changed during the pull" in siding.command("pull", expect=1).log
    assert letters_of(db.column("select payload from siding.parked_messages order by id")) == lists[0][:4]


def test_pages_that_are_not_split_are_combined_without_repeats_or_fail(siding, db, serve):
    lists = ["abcdef", "1abcdef"]
    serve(PAGE, lists, pull={"pages": "combined"}, split=None)
    assert [json.loads(each) for each in pulled(siding, db)] == [[{"id": each} for each in "abcdef"]]

    for wrap in (list, lambda records: {"items": records}):
        serve(PAGE, lists, wrap=wrap, split=None)
        assert "set split, or pages: combined" in siding.command("pull", expect=1).log


def test_next_pull_brings_what_was_added_at_the_front(siding, db, target, serve):
    options = {"dedupe": {"by": "json:/id"}, "filter": {"by": "json:/id", "matches": "[^c]"}}
    serve(PAGE, ["abcdef", "12abcdef"], **options)
    for expected in ("abdef", "abdef12"):
        siding.command("pull")
        siding.command("drain")
        assert letters_of(each.body for each in target.requests) == expected
