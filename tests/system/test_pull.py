"""`source.pull` by HTTP, and its schedule."""

import json

import pytest

from harness import HOLD, Reply, judge, many_orders, route, wait_for, wait_for_value
from harness.pulling import Services, asked, body

ORDERS = many_orders(groups=5, each=9)
SIZE = 10
PARALLEL = {"pages": "parallel", "shifted_page": "accept"}
UNSPLIT = {"split": None, "group_by": "none"}


def page_from(first, messages=ORDERS, size=SIZE, headers=None, **more):
    records = b", ".join(each.body for each in messages[first : first + size])
    start = json.dumps(more).encode()[:-1] + (b", " if more else b"")
    return Reply(200, start + b'"records": [%s]}' % records, headers or {})


def by_page(request):
    return page_from((int(asked(request, "page")) - 1) * SIZE)


@pytest.fixture
def api(new_target):
    server = new_target()
    server.script = by_page
    return server


def pulled(api, target, query="?page={page}", options=None, **pull):
    settings = {"split": "json:/records", "group_by": "json:/customer", "lease": "1s", **(options or {})}
    return route({"pull": {"url": api.url + query, **pull}}, target, **settings)


def pull_and_drain(siding, settings):
    (summary,) = siding.install(settings).command("pull", "--json").json()
    siding.command("drain")
    return summary


def by_cursor(request):
    first = int((asked(request, "after") or "a&0")[2:])
    return page_from(first, next=f"a&{first + SIZE}" if first + SIZE < len(ORDERS) else None)


def by_link(request):
    first = int(asked(request, "from") or 0)
    link = f'</orders?a=1,2>; title="x, rel=next"; rel=prev, <?from={first + SIZE}>; rel="last next"'
    return page_from(first, headers={"Link": link} if first + SIZE < len(ORDERS) else {})


def by_offset(request):
    first = int(asked(request, "skip"))
    return page_from(first, size=7 if first == 20 else SIZE)


@pytest.mark.parametrize(
    ("script", "query", "options"),
    [
        (by_page, "?page={page}", {}),
        (by_offset, "?skip={offset}", {}),
        (by_offset, "?skip={offset}", PARALLEL),
        (by_cursor, "?after={cursor}", {"cursor": "json:/next"}),
        (by_link, "", {}),
    ],
    ids=["page", "offset", "offsets_in_parallel", "cursor", "link"],
)
def test_every_kind_of_paging_gives_each_record_once_in_order(siding, api, target, script, query, options):
    api.script = script

    summary = pull_and_drain(siding, pulled(api, target, query, headers={"X-Key": "k"}, **options))

    assert (summary["outcome"], summary["messages"]) == ("finished", len(ORDERS))
    judge(ORDERS, target.requests).check(allow_repeats=False)
    assert {(each.method, each.headers["x-key"]) for each in api.requests} == {("GET", "k")}
    assert not any("content-type" in each.headers for each in api.requests)


@pytest.mark.parametrize(
    ("query", "pages"),
    [("?skip={offset}", "sequential"), ("?skip={offset}", "parallel"), ("?page={page}", "sequential")],
)
def test_record_that_leaves_the_list_in_mid_pull_fails_it(siding, api, target, query, pages):
    def shrinking(request):
        first = int(asked(request, "skip") or (int(asked(request, "page")) - 1) * SIZE)
        has_shrunk = first > 0 or sum(each.path == request.path for each in api.requests) > 1
        return page_from(first, ORDERS[has_shrunk:])

    api.script = shrinking
    log = siding.install(pulled(api, target, query, pages=pages)).command("pull", expect=1).log

    assert "page 1 has changed during the pull" in log
    assert (
        log.index("again unless the route has dedupe")
        < log.index("shifted_page: accept")
        < log.index("can lose records")
    )


@pytest.mark.parametrize("shift_count", [3, 4])
def test_scheduled_pull_starts_anew_after_a_shift_three_times(siding, api, target, db, shift_count):
    def shifting(request):
        """Each try asks for the pages 1, 2, 1, 2 and 1."""
        count = len(api.requests)
        return page_from(1) if count % 5 in (3, 0) and count <= 5 * shift_count else by_page(request)

    api.script = shifting
    siding.start(pulled(api, target, options={"retry": {"backoff": "10ms"}}))
    if shift_count == 3:
        wait_for_value(lambda: len({each.body for each in target.requests}), len(ORDERS))
        return
    next_hour = "select siding._word_time(max(started_at) + interval '1 hour') from siding._feeds"
    last_error = "select last_error from siding.routes"
    wait_for(lambda: f"starts anew at {db.value(next_hour)}" in (db.value(last_error) or ""), "the last try")
    assert len(api.requests) == 20
    db.execute("update siding._feeds set fault_since = fault_since - interval '1 minute'")
    assert db.rows("select state, source_is_up, cause = last_error from siding.routes") == [
        ("failing", True, True)
    ]
    db.execute("select siding._notice_troubles(id, '{webhook}') from siding._routes")
    subjects = db.column("select (siding._word_notice(n)).subject from siding._notices n")
    assert ["cannot take in" in each for each in subjects] == [True]


def test_pull_that_checks_for_shifts_compares_each_page_before_it_asks_for_more(siding, api, target):
    siding.install(pulled(api, target, pages="parallel"))
    assert "shifted_page: accept" in siding.command("check").log
    siding.command("pull")

    assert "".join(asked(each, "page") for each in api.requests) == "12132435465"


@pytest.mark.parametrize(
    ("query", "gain", "count"), [("?page={page}", 5, 13), ("?page={page}", 1, 8), ("?skip={offset}", 5, 13)]
)
def test_short_page_that_fills_up_leaves_no_gap(siding, api, target, query, gain, count):
    def growing(request):
        first = int(asked(request, "skip") or (int(asked(request, "page")) - 1) * SIZE)
        return page_from(first, ORDERS[: 8 + gain * (len(api.requests) > 1)])

    api.script = growing
    pull_and_drain(siding, pulled(api, target, query))

    judge(ORDERS[:count], target.requests).check(allow_repeats=False)
    assert len({each.headers["idempotency-key"] for each in target.requests}) == count


def test_cursor_that_looks_encoded_needs_its_form_stated(siding, api, target):
    api.script = lambda request: page_from(0, next="a%3D") if request.path.endswith("=") else page_from(SIZE)

    def pull(expect, **form):
        settings = pulled(api, target, "?after={cursor}", cursor="json:/next", **form)
        return siding.install(settings).command("pull", expect=expect).log

    assert "set cursor_form" in pull(1)
    pull(0, cursor_form="encoded")
    assert asked(api.requests[-1], "after") == "a="
    pull(0, cursor_form="plain")
    assert asked(api.requests[-1], "after") == "a%3D"


def test_pages_fetched_in_parallel_are_staged_in_page_order(siding, api, target, db):
    api.script = lambda request: HOLD if asked(request, "page") == "1" else by_page(request)
    process = siding.install(pulled(api, target, **PARALLEL)).spawn("pull")
    api.wait_for_count(3)
    assert db.groups() == {}

    api.script = by_page
    api.answer(api.open_requests()[0], page_from(0))
    process.finish()
    siding.command("drain")
    judge(ORDERS, target.requests).check(allow_repeats=False)


@pytest.mark.parametrize("combined", [False, True])
def test_pages_without_a_split_go_one_by_one_or_as_one_document(siding, api, target, combined):
    options = {"pages": "combined", "records": "json:/records"} if combined else {}
    pull_and_drain(siding, pulled(api, target, options=UNSPLIT, **options))

    documents = [json.loads(each.body) for each in target.requests]
    records = documents[0] if combined else [record for each in documents for record in each["records"]]
    assert records == [json.loads(each.body) for each in ORDERS]
    assert len(documents) == (1 if combined else 5)


@pytest.mark.parametrize("text", ["C:\\", 'a " and a [1]', '\\"'])
def test_only_a_page_whose_arrays_are_all_empty_is_the_end(siding, api, target, text):
    pages = {"1": {"errors": [], "note": text, "items": [1]}, "2": {"note": text, "items": []}}
    api.script = lambda request: body(pages[asked(request, "page")])

    pull_and_drain(siding, pulled(api, target, options=UNSPLIT, headers={"X-Flag": ""}))

    assert [json.loads(each.body) for each in target.requests] == [pages["1"]]
    assert api.requests[0].headers["x-flag"] == ""


@pytest.mark.parametrize("broken", [b"{", b'{"errors": [], "items":', b'{"items": []} {"id": 7}'])
def test_broken_page_is_not_taken_for_the_end(siding, api, target, broken):
    pages = {"1": broken, "2": b'{"items": [1]}', "3": b"{}"}
    api.script = lambda request: Reply(200, pages[asked(request, "page")])

    pull_and_drain(siding, pulled(api, target, options=UNSPLIT))

    assert [each.body for each in target.requests] == [broken, pages["2"]]


@pytest.mark.parametrize(
    ("encoding", "last", "split"),
    [
        ("utf-8-sig", "[]", None),
        ("utf-16", '{"items": []}', None),
        ("utf-8-sig", "", "json:/items"),
        ("utf-16", "{}", "json:/items"),
    ],
)
def test_last_page_is_known_in_the_encodings_of_windows(siding, api, target, encoding, last, split):
    pages = {"1": '{"items": [1]}'.encode(encoding), "2": f"{last}\r\n".encode(encoding)}
    api.script = lambda request: Reply(200, pages[asked(request, "page")])

    pull_and_drain(siding, pulled(api, target, options={"split": split, "group_by": "none"}))

    assert [each.body for each in target.requests] == [b"1" if split else pages["1"]]


@pytest.fixture
def services(siding, api, target):
    return Services(siding, api, target)


ONE, TWO, NONE = body({"items": [1]}), body({"items": [2]}), body({"items": []})
PAGE, CURSOR = "?at={page}", "?at={cursor}"


def test_cursors_and_links_are_followed_to_their_end(services, api):
    def add(name, page, query="", **options):
        """Its second page is empty."""
        services.add(name, query, {"": page([1], "b"), "b": page([], "c"), "c": page([2], None)}, **options)

    def link(at):
        return at and f"?at={at}&$filter=City eq 'Łódź'"

    def atom(items, at):
        entries = "".join(f"<entry>{each}</entry>" for each in items)
        return body("<feed>" + entries + (f'<link rel="next" href="?at={at}"/>' if at else "") + "</feed>")

    def odata2(items, at):
        return body({"d": {"results": items, "__next": at and f"{api.url}/lists/odata2?at={at}"}})

    add("cursor", lambda items, at: body({"items": items or None, "to": at}), CURSOR, cursor="json:/to")
    add("header", lambda items, at: body({"items": items}, Link=f"<?at={at}>; rel=next" if at else ""))
    add("odata4", lambda items, at: body({"items": items, "@odata.nextLink": link(at)}))
    add("odata2", odata2, split="json:/d/results")
    add("next", lambda items, at: body({"items": items, "to": link(at)}), next="json:/to")
    add("atom", atom, split="xpath:/feed/entry")
    changes = {"": body({"items": [1, 2], "to": "b"}), "b": body({"items": [], "to": "b"})}
    services.add("no-content", CURSOR, {"": changes[""], "b": Reply(204)}, cursor="json:/to")
    services.add("changes", CURSOR, changes, cursor="json:/to")
    services.add(
        "numbered", PAGE, {"1": ONE, "2": body({"items": []}, Link="<?at=3>; rel=next"), "3": TWO, "4": NONE}
    )
    cut = body({"items": [1], "truncated": True, "timed_out": False})
    services.add("truncated", "?at={offset}", {"0": cut, "1": TWO, "2": NONE})
    services.add("task", "", {"": body({"items": [1, 2], "done": False})})
    partial = [{"when": {"by": "json:/timed_out", "in": ["true"]}, "is": "success"}]
    services.add("partial", "", {"": body({"items": [1, 2], "timed_out": True})}, responses=partial)
    services.add("null", PAGE, {"1": ONE, "2": TWO, "3": body({"items": None, "errors": []})})
    echoed = {str(n): body({"page": n, "items": [min(n, 2)]}) for n in (1, 2, 3)}
    services.add("echoed", PAGE, echoed, repeated_page="end")
    services.add("throttled", PAGE, {"1": ONE, "2": [body("", 403, Retry_After="0"), TWO], "3": NONE})
    rules = [
        {"when": {"by": "json:/error", "in": ["busy"]}, "is": "transient"},
        {"when": {"by": "json:/error", "in": ["none"]}, "is": "success"},
        {"status": 416, "is": "success"},
    ]
    ruled = [body({"error": "busy"}), body({"error": "none", "items": [2]})]
    services.add("ruled", PAGE, {"1": ONE, "2": ruled, "3": body({"no": "more"}, 416)}, responses=rules)

    results = services.pull()

    assert results.pop("atom") == ("<entry>1</entry> <entry>2</entry>", None)
    assert results == dict.fromkeys(results, ("1 2", None))


def test_page_that_is_not_what_was_asked_for_fails_the_pull(services, new_target):
    elsewhere = new_target()
    complaints = {}

    def fails(name, second, complaint, **options):
        services.add(name, PAGE, {"1": ONE, "2": second}, **options)
        complaints[name] = complaint

    fails("errors", body({"items": None, "errors": [{"message": "quota"}]}), 'failure in "errors"')
    fails("partial", body({"items": [2], "errors": ["timeout"]}), 'failure in "errors"')
    fails("unsplit", body({"error": "quota"}), 'failure in "error"', split=None)
    fails("null", body({"items": None, "message": "slow down"}), "null in place of its records")
    fails("missing", body({"message": "slow down"}), "has nothing at json:/items")
    fails("login", body("<!DOCTYPE html><title>Log in</title>"), "a web page", split=None)
    fails("echoed", body({"page": 2, "items": [1]}), "repeated_page: end is safe only if")
    fails("echoed-unsplit", body({"page": 2, "items": [1]}), "same as the page before", split=None)
    rule = {"when": {"by": "json:/status", "in": ["E"]}, "is": "permanent", "error": "json:/why"}
    fails("ruled", body({"items": [], "status": "E", "why": "locked"}), "fault: locked", responses=[rule])
    fails("timed-out", body({"items": [2], "timed_out": True}), "json:/timed_out is true")
    fails("incomplete", body({"items": [], "incomplete_results": True}), "records may be missing")
    fails("empty-with-more", body({"items": [], "exceededTransferLimit": True}), "the list goes on")
    fails("refused", Reply(403), "HTTP 403")
    fails("absent", Reply(404), "set not_found: end")
    fails("large", Reply(200, b" " * 2000), "larger than page_bytes", page_bytes="1KiB")
    for name, second, complaint in [
        ("away", body({"items": [2], "@odata.nextLink": elsewhere.url}), "leads away"),
        ("away-by-header", body({"items": [2]}, Link=f"<{elsewhere.url}>; rel=next"), "leads away"),
        ("unfollowed", body({"items": [2], "links": {"next": "/more"}}), "json:/links/next; set next"),
        ("blank", body(""), "its body is empty"),
        ("more", body({"items": [2], "has_more": True}), "no next page is named"),
        ("truncated", body({"items": [2], "truncated": True}), "json:/truncated is true"),
        ("not-done", body({"items": [2], "done": False, "totalSize": 3}), "json:/done is false"),
        ("not-truncated", body({"items": [2], "truncated": False, "nextToken": "c"}), "set cursor"),
        ("token", body({"items": [2], "nextPageToken": "c"}), "json:/nextPageToken; set cursor"),
    ]:
        services.add(name, "", {"": body({"items": [1]}, Link="<?at=2>; rel=next"), "2": second})
        complaints[name] = complaint

    bucket = body('<List xmlns="urn:s3"><IsTruncated>true</IsTruncated><Key>2</Key></List>')
    services.add("bucket", "", {"": body("1", Link="<?at=2>; rel=next"), "2": bucket}, split=None)
    complaints["bucket"] = "'IsTruncated'] is true"

    for name, (taken, trouble) in services.pull(expect=1).items():
        assert taken in ("1", ONE.body.decode()), name
        assert trouble.startswith("page 2: "), name
        assert complaints[name] in trouble, name
    assert elsewhere.requests == []


def test_pull_goes_on_where_it_failed_unless_its_cursor_is_dead(services, db):
    first = body({"items": [1], "to": "b"})
    away = [Reply(500)] * 4
    services.add("dead", CURSOR, {"": [first, first, TWO], "b": Reply(500)}, cursor="json:/to")
    services.add("outage", CURSOR, {"": [first, Reply(500)], "b": [*away, TWO]}, cursor="json:/to")
    busy = body("", 403, Retry_After="0")
    services.add("throttled", CURSOR, {"": first, "b": [*[busy] * 4, TWO]}, cursor="json:/to")
    services.add(
        "echoed", PAGE, {"1": ONE, "2": [*away, body({"page": 2, "items": [1]})]}, repeated_page="end"
    )
    services.add("later", PAGE, {"1": [busy, body("", 429, Retry_After="600"), NONE]})

    services.pull(expect=1)
    assert db.value("select count(*) from siding._feeds where retry_at > now() + interval '9 minutes'") == 1
    assert "its cursor is given up" in services.pull(expect=1)["dead"][1]

    taken = {name: rows for name, (rows, _) in services.pull().items()}
    assert taken == {"dead": "1 2", "outage": "1 2", "throttled": "1 2", "echoed": "1", "later": ""}


def test_pull_has_a_schedule_unless_told_otherwise(siding, api, target, new_target):
    idle = new_target()
    siding.start(pulled(idle, target, every="0s") | {"name": "by-hand"}, pulled(api, target))
    target.wait_for_count(len(ORDERS))
    assert idle.requests == []


def test_check_tries_the_query_database_and_refuses_a_key_that_never_comes(siding, api, target):
    sql = {"url": "postgresql://127.0.0.1:1/shop", "query": "select $1", "watermark": "id", "start": "0"}
    siding.install(route({"pull": {"sql": sql}}, target, group_by="none"))
    assert "source.pull.sql.url" in siding.command("check", "--connect", expect=1).log

    siding.configure(pulled(api, target, options={"group_by": "key"}))
    assert "all would be blocked" in siding.command("check", expect=2).log
    siding.configure(pulled(api, target, options={"group_by": "key", "missing_key": "unordered"}))
    siding.command("check")


def test_failed_page_is_tried_again_and_a_killed_pull_resumes(siding, api, target):
    replies = iter([500, Reply(429, headers={"Retry-After": "1"}), HOLD])
    api.script = lambda request: (
        next(replies, by_page(request)) if asked(request, "page") == "3" else by_page(request)
    )
    process = siding.install(pulled(api, target)).spawn("pull")
    wait_for(lambda: len(api.requests) == 6, "the third try of page 3")
    process.kill()

    pull_and_drain(siding, pulled(api, target))
    # Once a page has come, the one before it is compared, also across the kill.
    assert [asked(each, "page") for each in api.requests] == list("12133332435465")
    judge(ORDERS, target.requests).check(allow_repeats=False)


def test_scheduled_pull_is_taken_by_one_of_several_processes(siding, api, target, db):
    siding.install(pulled(api, target, every="1h"))
    for process in [siding.run() for _ in range(3)]:
        process.wait_for_log("is running")
    target.wait_for_all(ORDERS)
    db.wait_for("select ended_count from siding._feeds", 1)
    assert len(api.requests) == 6 + 5  # each page with records is asked for twice

    db.execute("update siding._feeds set started_at = started_at - interval '1 hour'")
    target.wait_for_count(2 * len(ORDERS))
    assert len({each.headers["idempotency-key"] for each in target.requests}) == 2 * len(ORDERS)


def test_cron_time_that_was_missed_is_made_up_for(siding, api, target, db):
    siding.start(pulled(api, target, cron="30 1 29 feb *", timezone="Europe/Berlin"))
    db.wait_for("select count(*) from siding._feeds", 1)
    db.execute("update siding._feeds set started_at = now() - interval '4 years 1 day'")

    target.wait_for_all(ORDERS)


@pytest.mark.heavy
def test_forty_megabytes_in_pages_of_six(siding, api, target, db):
    messages = many_orders(groups=1000, each=20, size_bytes=2000)
    api.script = lambda request: page_from((int(asked(request, "page")) - 1) * 3000, messages, 3000)

    summary = pull_and_drain(siding, pulled(api, target, options={"lease": "5s"}, **PARALLEL))

    assert (summary["pages_or_files"], summary["messages"]) == (7, 20_000)
    judge(messages, target.requests).check(allow_repeats=False)
