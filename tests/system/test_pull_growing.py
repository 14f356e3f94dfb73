"""A list that grows while it is pulled by page, by offset, or by links that hold those."""

import json
from string import ascii_letters
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import Reply, route
from harness.inbound import pulled

PAGE, OFFSET = "?page={page}", "?skip={offset}"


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
        (["abcdefghi", "a1bcdefghi"], 6),
        (["abcdefgh", "1234abcdefgh"], 4),
        (["abcxxdef"], 4),
        (["abcdxxef", "1abcdxxef"], 4),
    ]:
        serve(query, lists, size, pull={"equal_records": "send"})
        assert letters_of(pulled(siding, db)) == lists[0], lists
        assert db.value("select fault from siding._feeds") is None, lists


@pytest.mark.parametrize("query", [PAGE, OFFSET])
def test_list_that_grows_at_its_end_with_every_request_gives_each_record_once(siding, db, serve, query):
    for lengths, size in [(range(9, 52), 8), (range(3, 52, 2), 10), ([3, *range(12, 52)], 8)]:
        serve(query, [ascii_letters[:length] for length in lengths], size)
        letters = letters_of(pulled(siding, db))
        assert db.value("select fault from siding._feeds") is None, lengths
        assert letters == ascii_letters[: len(letters)], lengths
        assert lengths[0] <= len(letters) < lengths[-1], "the pull ends while the list is still growing"


@pytest.mark.parametrize(
    "lists",
    [["abcdefgh", "123abdefgh"], ["abcdefgh", "bcdefgh", "1bcdefgh"], ["abcxxdef", "bcxxdef"]],
    ids=["one_of_them_leaves", "one_leaves_and_one_comes", "equal_record_hides_a_gap"],
)
def test_pull_fails_where_it_cannot_tell_which_records_have_come_again(siding, db, serve, lists):
    serve(OFFSET, lists)
    assert "page 1 has changed during the pull" in siding.command("pull", expect=1).log
    assert letters_of(db.column("select payload from siding.parked_messages order by id")) == lists[0][:4]


def test_links_that_count_are_checked_also_after_a_failure_and_keys_only_until_known(
    siding, db, new_target, target
):
    api = new_target()

    def install(name, lists):
        """None in `lists` is a failure."""
        api.requests.clear()

        def answer(request):
            letters = lists[min(len(api.requests), len(lists)) - 1]
            if letters is None:
                return Reply(500)
            (at,) = parse_qs(urlsplit(request.path).query).get(name, [int(name == "page")])
            first = {"page": int(at) * 2 - 2, "offset": int(at)}.get(name)
            rest = letters[first:] if name != "after" else [each for each in letters if int(each) > int(at)]
            following = rest[:2][-1] if name == "after" else int(at) + (1 if name == "page" else 2)
            page = {"count": len(letters), "next": f"?{name}={following}" if rest[2:] else None}
            return Reply(200, json.dumps(page | {"results": [{"id": each} for each in rest[:2]]}).encode())

        api.script = answer

    source = {"pull": {"url": api.url, "next": "json:/next"}}
    siding.install(route(source, target, split="json:/results", group_by="none", retry={"attempts": 1}))
    for name, later, request_count in [("page", "012345", 7), ("offset", "012345", 7), ("after", "2345", 4)]:
        install(name, ["12345", later])
        assert letters_of(pulled(siding, db)) == "12345", name
        assert len(api.requests) == request_count, name

    install("page", ["123456"] * 3 + ["23456", "023456"])
    assert letters_of(pulled(siding, db)) == "123456"
    install("page", ["12345", "2345"])
    assert "page 1 has changed during the pull" in siding.command("pull", expect=1).log
    install("page", ["12345"] * 3 + [None, "012345"])
    assert "HTTP 500" in siding.command("pull", expect=1).log
    assert letters_of(pulled(siding, db)) == "5"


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


def test_id_that_a_pull_still_lists_is_not_sent_again_after_a_long_stop(siding, db, serve):
    for letters, expected in [("ab", "ab"), ("abc", "c"), ("bc", ""), ("abc", "a")]:
        serve(PAGE, [letters], dedupe={"by": "json:/id"})
        assert letters_of(pulled(siding, db)) == expected
        db.execute("update siding._dedupe_ids set expires_at = expires_at - interval '1 week'")
        db.execute("update siding._feeds set listed_at = listed_at - interval '1 week'")
