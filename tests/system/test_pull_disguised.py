"""Links and cursors that may count or name a key, pages that are not split, and lists that end early."""

import base64
import re

import pytest

from harness import Reply
from harness.pulling import Services, body

SIZE = 2
IDS = "123456"


def encoded(number):
    return base64.b64encode(b"arrayconnection:%d" % (number - 1)).decode()


@pytest.fixture
def lists(siding, new_target, target):
    return Services(siding, new_target(), target)


def add_paged(services, name, lists, form, step=SIZE, is_key=False, **pull):
    """`form` makes a link or cursor of a number."""

    def answer(path, ids):
        at = next((n for n in range(1, 9) if path.endswith(form(n))), 0)
        rest = [each for each in ids if int(each[0]) > at] if is_key else ids[at * SIZE // step :]
        to = rest[SIZE:] and form(int(rest[SIZE - 1][0]) if is_key else at + step)
        return body({"items": list(rest[:SIZE]), "to": to or None})

    services.add_list(name, lists, answer, **(pull or {"next": "json:/to"}))


def test_offset_or_page_number_is_checked_whatever_its_form(lists):
    by_cursor = {"query": "?c={cursor}", "cursor": "json:/to"}
    for change, later in [("grows", "0" + IDS), ("shrinks", IDS[1:])]:
        for name, form, options in [
            ("name", "?position={}".format, {}),
            ("after", "?after={}".format, {}),
            ("number", "?seite={}".format, {"step": 1}),
            ("path", f"/lists/{change}-path/from/{{}}/rows".format, {}),
            ("cursor", str, by_cursor),
            ("text", "row:{}".format, by_cursor),
            ("base64", encoded, by_cursor),
        ]:
            add_paged(lists, f"{change}-{name}", [IDS, later], form, **options)

    for name, result in lists.pull_lists().items():
        assert result == IDS if name.startswith("grows") else "page 1 has changed" in result, (name, result)


def test_key_that_rises_like_an_offset_does_not_fail_the_pull(lists):
    after = "?after={}".format
    add_paged(lists, "trimmed", [IDS, IDS[1:]], after, is_key=True)
    add_paged(lists, "rolling", [IDS[n:] for n in range(4)], after, is_key=True)
    add_paged(lists, "confirmed", [IDS, IDS[2:], IDS[2:], IDS[4:]], after, is_key=True)
    add_paged(lists, "last", [IDS] * 3 + [IDS[4:]], after, is_key=True)
    add_paged(lists, "cursor", [IDS, IDS[1:]], str, is_key=True, query="?c={cursor}", cursor="json:/to")
    unasked = {"id": "?since_id={}".format, "time": "?t=177000000{}".format, "token": "?t=x{0}y{0}z".format}
    for name, form in unasked.items():
        add_paged(lists, name, [IDS, ["1", "2 edited", *IDS[2:]]], form, is_key=True)

    results = lists.pull_lists()

    assert results == dict.fromkeys(results, IDS)
    assert [lists.request_count(name) for name in unasked] == [3, 3, 3]


def test_pages_of_xml_and_csv_are_compared_whole(lists):
    forms = {
        "xml": lambda ids: f"<r><i>{'</i><i>'.join(ids)}</i></r>",
        "csv": lambda ids: "\n".join("n" + ids),
    }
    for name, form in forms.items():

        def answer(path, ids, form=form):
            page = ids[(int(path[-1]) - 1) * SIZE :][:SIZE]
            return body(form(page) if page else "")

        lists.add_list(name, [IDS], answer, "?page={page}", split=None)
        lists.add_list(f"{name}-shrinks", [IDS, IDS[1:]], answer, "?page={page}", split=None)

    results = lists.pull_lists()

    for name, form in forms.items():
        assert results[name] == form("12") + form("34") + form("56")
        assert re.search("page 1 has changed.*set split", results[f"{name}-shrinks"])


def test_pull_that_ends_short_of_the_total_fails(lists):
    def answer_from(first_of, served=IDS):
        def answer(path, ids):
            items = list(ids[: len(served)][first_of(int(path[-1])) :][:SIZE])
            return body({"total": len(ids), "items": items})

        return answer

    from_zero = answer_from(lambda page: page * SIZE)
    lists.add_list("from-zero", [IDS], from_zero, "?page={page}")
    lists.add_list("one-page", ["12"], from_zero, "?page={page}")
    lists.add_list("capped", [IDS], answer_from(int, served="1234"), "?skip={offset}")
    lists.add_list("stated", [IDS], from_zero, "?page={page}", first_page=0)
    lists.add_list("whole", [IDS], answer_from(int), "?skip={offset}")

    results = lists.pull_lists()

    assert (results["stated"], results["whole"]) == (IDS, IDS)
    assert re.search("after 4 of the 6 records.*first_page: 0", results["from-zero"])
    assert "after 0 of the 2 records" in results["one-page"]
    assert "after 4 of the 6 records" in results["capped"]


def test_record_that_comes_again_on_a_later_page_fails_a_pull_that_counts(lists):
    tied, offset = "123416", "?offset={}".format

    def by_page(path, ids):
        return body({"items": list(ids[(int(path[-1]) - 1) * SIZE :][:SIZE])})

    lists.add_list("page", [tied], by_page, "?page={page}")
    add_paged(lists, "link", [tied], offset)
    lists.add_list("same-page", ["1123"], by_page, "?page={page}")
    add_paged(lists, "stated", [tied], offset, next="json:/to", equal_records="send")
    add_paged(lists, "accepted", [tied], offset, next="json:/to", shifted_page="accept")
    add_paged(lists, "token", [tied], "?t=x{0}y{0}z".format)

    results = lists.pull_lists()

    for name in ("page", "link"):
        assert re.match("page 3: its record 1 equals.*unique column.*equal_records: send", results.pop(name))
    assert results == {"same-page": "1123", "stated": tied, "accepted": tied, "token": tied}


def test_resumed_pull_finds_its_place_in_a_list_that_has_grown_by_pages(lists, db):
    def add(name, later, total="count", query="?page={page}", **pull):
        def answer(path, ids):
            if ids is None:
                return Reply(500)
            at = int(path.rpartition("=")[2]) if "=" in path else 0
            first = (at - 1) * SIZE if "page" in query else at
            to = f"?offset={first + SIZE}" if ids[first + SIZE :] else None
            return body({total: len(ids), "items": list(ids[first:][:SIZE]), "to": to})

        lists.add_list(name, [IDS] * 3 + [None, *later], answer, query, **pull)

    grown = "abcdefg" + IDS
    add("page", [grown])
    add("offset", [grown], query="?offset={offset}")
    add("link", [grown], query="", next="json:/to")
    add("fails-in-the-search", [grown] * 6 + [None, grown])
    add("no-total", [grown], total="other")
    add("gone", ["abcdefghijk56"], query="", next="json:/to")
    lists.pull_lists()
    db.execute("update siding._route_activity set last_error = null")

    results = lists.pull_lists()

    for name in ("no-total", "gone"):
        assert "sends the pages already taken again unless the route has dedupe" in results.pop(name)
    assert "HTTP 500" in results.pop("fails-in-the-search")
    assert results == dict.fromkeys(results, IDS)
    db.execute("update siding._route_activity set last_error = null")
    assert lists.pull_lists()["fails-in-the-search"] == IDS


def test_only_the_last_records_of_a_long_pull_are_remembered(lists):
    pages = [body(list(each)) for each in (range(250_000), [-1], [0], [2])]
    lists.add_list("long", [IDS], lambda path, _: pages[int(path[-1]) - 1], "?page={page}", split=None)

    assert lists.pull_lists()["long"].startswith("page 4: its record 1 equals")
