"""Keys, splits, views and fixes read a body in the same encoding. Unit and SQL tests have the many cases."""

import json

from harness import Message, Reply, on_classic, route, wait_for_value
from harness.pushing import Door

CITY = '{"customer": "Köln"}'


def test_push_is_read_as_its_content_type_says_and_refused_if_it_does_not_fit(siding, target, db):
    door = Door()
    target.script = lambda request: 422
    siding.start(
        door.route(target, split="csv"),
        door.route(target, "xml", group_by="xpath:/a"),
        door.route(target.http(batch={"wait": "0ms"}), "json"),
        door.route(target, "older", split={"by": "csv", "encoding": "CP850"}),
    ).wait_for_log("listening", 4)
    names = {"ISO-8859-2": "Łódź", "Shift_JIS": "表示", "IBM850": "Köln", "UTF-16BE": "€"}

    for charset, name in names.items():
        texts = {
            "orders": f"customer\n{name}\n",
            "xml": f"<a>{name}</a>",
            "json": f'{{"customer":"\\u0041{name}"}}',
        }
        for path, text in texts.items():
            assert (
                door.status(text.encode(charset), f"/{path}", Content_Type=f"a/b; charset={charset}") == 202
            )
    assert door.status("customer\nKöln\n".encode("cp850"), "/older") == 202
    status, answer, _ = door.post("customer\nKöln\n".encode("cp1252"))

    assert status == 400
    assert (
        "is not UTF-8 at byte 11; convert this one alone, as with iconv, or set the route's encoding"
        in str(answer)
    )
    shown = "select group_key, payload from siding.parked_messages where route = %s order by id"
    assert db.rows(shown, "orders") == [(name, f'{{"customer":"{name}"}}') for name in names.values()]
    assert db.rows(shown, "xml") == [(name, f"<a>{name}</a>") for name in names.values()]
    assert db.rows(shown, "older") == [("Köln", '{"customer":"Köln"}')]
    wait_for_value(
        lambda: {json.loads(each.body)[0]["customer"] for each in target.requests if each.body[:1] == b"["},
        {f"A{name}" for name in names.values()},
    )


def test_configured_charset_gives_way_to_the_one_that_the_message_states(siding, target, db):
    door = Door()
    labelled = target.http(headers={"Content-Type": 'text/xml; charset="utf-8"; action=a'})
    siding.start(door.route(labelled, group_by="none")).wait_for_log("listening")
    sent = [
        '<?xml version="1.0" encoding="ISO-8859-1"?><a>Köln</a>'.encode("latin-1"),
        "<a>Köln</a>".encode(),
    ]

    assert [door.status(body, Content_Type="text/xml") for body in sent] == [202, 202]

    assert [(each.body, each.headers["content-type"]) for each in target.wait_for_count(2)] == [
        (sent[0], 'text/xml; charset="ISO-8859-1"; action=a'),
        (sent[1], 'text/xml; charset="utf-8"; action=a'),
    ]


@on_classic
def test_setting_settles_what_was_parked_without_it_and_the_bytes_go_out_as_they_came(
    siding, broker, target, db
):
    process = siding.start(route(broker, target, group_by="json:/customer"))
    broker.publish([Message(CITY.encode("cp861"))])
    group = db.wait_for_group("(no key)", state="blocked")
    assert "is not UTF-8 at byte 16; set the route's encoding" in group.last_error
    assert db.messages("(no key)")[0].encoding == "binary"
    process.stop()

    siding.start(route(broker, target, group_by="json:/customer", encoding="cp861"))
    wait_for_value(lambda: db.messages("(no key)")[0].payload, CITY)
    db.execute("select siding.fix_text(%s, 'Köln', 'Þórshöfn')", group.head_message_id)
    db.release("(no key)")

    (request,) = target.wait_for_count(1)
    assert request.body == CITY.replace("Köln", "Þórshöfn").encode("cp861")
    assert request.headers["siding-group"] == "%C3%9E%C3%B3rsh%C3%B6fn"


def test_pull_reads_pages_and_cursors_in_the_routes_encoding(siding, target, new_target):
    api = new_target()
    pages = {"": ("Köln", "ö"), "%C3%B6": ("Düren", None)}

    def page(request):
        customer, cursor = pages[request.path.partition("after=")[2]]
        text = json.dumps({"rows": [{"customer": customer}], "after": cursor}, ensure_ascii=False)
        return Reply(200, text.encode("cp850"))

    def pulled(**options):
        source = {"pull": {"url": f"{api.url}?after={{cursor}}", "cursor": "json:/after"}}
        return route(source, target, split="json:/rows", group_by="none", **options)

    api.script = page
    siding.install(pulled())
    assert "is not UTF-8 at byte 26; set the route's encoding" in siding.command("pull", expect=1).log
    siding.install(pulled(encoding="cp850")).command("pull")
    siding.command("drain")

    assert target.wait_for_json(2) == [{"customer": "Köln"}, {"customer": "Düren"}]


def test_setting_leaves_alone_what_siding_has_made(siding, target, new_target, db):
    door, service, enriched, texts = Door(), new_target(), new_target(), new_target()
    service.script = lambda request: Reply(200, CITY.encode())
    target.script = lambda request: 422
    sets = {"order": {"assemble": {"count": "header:of", "part_id": "header:part"}}, "group_by": "header:set"}
    siding.start(
        door.route(target, encoding="cp850", **sets),
        door.route(target, "stated", **sets),
        door.route(enriched.http(body="json:"), "enriched", encoding="cp850", enrich={"url": service.url}),
        route({"inbox": {}}, texts.http(body="json:"), "texts", encoding="cp850"),
    ).wait_for_log("listening", 3)

    door.post(CITY.encode("cp850"), set="A", of="1", part="1")
    door.post(CITY.encode("cp850"), "/enriched")
    db.execute("select siding.enqueue('texts', 'A', %s::text)", CITY)
    db.execute("select siding.enqueue('texts', 'A', %s::bytea)", CITY.encode("cp850"))

    assert enriched.wait_for_json(1) + texts.wait_for_json(2) == [json.loads(CITY)] * 3
    db.wait_for_group("A", state="blocked")
    assert db.messages("A")[0].payload == target.requests[0].body.decode() == f"[{CITY}]"

    door.post(CITY.encode("cp850"), "/stated", set="unfit", of="1", part="1")
    rare = '"日"'.encode("iso-2022-jp")
    door.post(rare, "/stated", set="rare", of="1", part="1", Content_Type="a/b; charset=ISO-2022-JP")
    assert "set the route's encoding" in db.wait_for_group("unfit", "stated", state="blocked").last_error
    assert "PostgreSQL cannot read" in db.wait_for_group("rare", "stated", state="blocked").last_error
    assert len(target.requests) == 1
