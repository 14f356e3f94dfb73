"""`source.files` and `target.files`."""

import hashlib
import json
import os
import struct
import uuid

import pytest

from harness import NOWHERE, Message, many_orders, on_classic, route, wait_for, wait_for_value
from harness.inbound import append, drop, files, from_files, pulled

pytestmark = on_classic


def test_file_is_sent_once_and_archived_and_a_changed_one_is_new(siding, inbound, target, db):
    done = siding.folder / "done"
    siding.start(from_files(inbound, target, {"archive": str(done), "pattern": "*.txt"}))
    siding.run()
    drop(inbound, "other.csv", b"not ours")
    for content in (b"\0one", b"\0one", b"two"):
        drop(inbound, "a.TXT", content)
        wait_for(lambda: not (inbound / "a.TXT").exists(), "the file to be archived")

    assert [each.body for each in target.wait_for_count(2)] == [b"\0one", b"two"]
    assert files(db) == [("a.TXT", "done", 1, 1), ("a.TXT", "done", 1, 0)]
    assert {each.name: each.read_bytes() for each in done.iterdir()} == {
        "a.TXT": b"\0one",
        "a.TXT.2": b"\0one",
        "a.TXT.3": b"two",
    }
    assert siding.command("files", "--json").json()[1]["digest"] == hashlib.sha256(b"two").hexdigest()


@pytest.mark.parametrize(("same_by", "sent"), [("name_and_content", 2), ("content", 1)])
def test_files_left_in_place_are_taken_once_oldest_first(siding, inbound, target, db, same_by, sent):
    for age, name in enumerate(["a", "b"]):
        drop(inbound, name, b"same")
        os.utime(inbound / name, (1000 - age, 1000 - age))
    (inbound / "link").symlink_to(siding.binary)
    siding.install(from_files(inbound, target, {"same_by": same_by}))

    assert [siding.command("pull", "--json").json()[0]["messages"] for _ in range(2)] == [sent, 0]
    assert [each.origin for each in db.messages("(all)")] == ["b", "a"][:sent]


def test_file_repeats_only_the_latest_of_its_name(siding, inbound, target, db):
    source = {"archive": str(siding.folder / "done"), "same_by": "content"}
    siding.install(from_files(inbound, target, source, split="lines", on_refused_batch="continue"))
    for name, content, sent in [
        ("stock", b"5\n", ["5"]),
        ("stock", b"7\n", ["7"]),
        ("stock", b"5\n", ["5"]),
        ("stock", b"\0\n", []),
        ("stock", b"5\n", []),
        ("other", b"7\n", []),
        ("stock", b"5\n6\n", []),  # it may be a retry, or new
        ("stock", b"6\n5\n", ["6", "5"]),
    ]:
        drop(inbound, name, content)
        assert pulled(siding, db) == sent

    keys = db.column("select idempotency_key::text from siding.parked_messages order by id")
    assert (len(set(keys)), keys[0]) == (5, key_of_first_record(b"stock", b"5\n", b"5"))


def key_of_first_record(name, content, body):
    """As 0.1.0 made it. Targets remember these."""
    place = struct.pack(">qqq", -1, 1, -1)
    parts = [b"orders", name, place, hashlib.sha256(content).digest(), None, name, body]
    framed = b"".join(b"\xff" * 8 if each is None else struct.pack(">q", len(each)) + each for each in parts)
    return str(uuid.UUID(bytes=hashlib.sha256(framed).digest()[:16], version=4))


def test_file_that_stays_and_grows_sends_only_its_new_rows(siding, inbound, target, db):
    def rows():
        return [json.loads(each)["n"] for each in pulled(siding, db)]

    split = {"by": "csv", "delimiter": ",", "header_row": 1}
    siding.install(from_files(inbound, target, {"settle_line": "0ms"}, split=split))
    log = inbound / "log"
    append(log, b"c,n\nA,1\nA,2")
    assert rows() == ["1", "2"]
    siding.configure(from_files(inbound, target, split=split))
    for added, sent in [
        (b"0\nA,1\n", ["20", "1"]),  # a new file's last line was taken cut
        (b"A,3\nA", ["3"]),
        (b',"4\n5', []),
        (b'"\nA,6', ["4\n5"]),
    ]:
        append(log, added)
        assert rows() == sent
    siding.configure(from_files(inbound, target, {"settle_line": "0ms"}, split="csv"))
    assert rows() == ["6"]

    log.write_bytes((log.read_text() + "\nA,7\n").replace("\nA", "\r\nA").encode("utf-16"))
    assert rows() == ["7"]
    db.execute("update siding._files set records_digest = null")  # as 0.1.0 left it
    append(log, "A,8\n".encode("utf-16-le"))
    assert rows() == ["8"]
    assert files(db) == [("log", "done", 8, 0)]

    good = log.read_bytes()
    append(log, 'A,9\nA,"\n'.encode("utf-16-le"))
    assert (rows(), log.exists()) == ([], True)
    drop(inbound, "log", good + "A,9\n".encode("utf-16-le"))
    assert rows() == ["9"]
    drop(inbound, "log", b"c,n\nA,1\nA,0\n")
    assert rows() == ["1", "0"]


def test_document_grows_before_its_end(siding, inbound, target, db):
    siding.install(from_files(inbound, target, split={"by": "csv", "footer_rows": 1}))
    for rows, sent in [(b"A,1\nTotal,1\n", "1"), (b"A,1\nA,2\nTotal,3\n", "2")]:
        drop(inbound, "report", b"c,n\n" + rows)
        assert [json.loads(each) for each in pulled(siding, db)] == [{"c": "A", "n": sent}]
    (inbound / "report").unlink()

    siding.configure(from_files(inbound, target, split="json:/rows"))
    for rows, sent in [([1], ["1"]), ([1, 1, 2], ["1", "2"]), ([1], ["1"])]:
        drop(inbound, "f", json.dumps({"rows": rows, "count": len(rows)}).encode())
        assert pulled(siding, db) == sent
    assert db.value("select count(distinct idempotency_key) from siding.parked_messages") == 6


def test_files_go_by_name_and_none_passes_one_that_is_being_written(siding, inbound, target, db):
    siding.install(from_files(inbound, target, {"order_by": "name", "ignore": ["tmp_*"]}))
    for name in ("day10", "tmp_day1", "day09", "day3.partial", "day2"):
        drop(inbound, name, name.encode())

    with open(inbound / "day09", "ab"):
        assert pulled(siding, db) == ["day2"]
    assert pulled(siding, db) == ["day09", "day10"]


def test_killed_reader_goes_on_in_mid_file(siding, inbound, target, db):
    messages = many_orders(groups=70, each=100)
    drop(inbound, "big.jsonl", b"".join(each.body + b"\n" for each in messages))
    options = {"split": "lines", "group_by": "json:/customer"}
    siding.install(from_files(inbound, target, limits={"parked_messages": 3000}, **options))
    process = siding.spawn("pull")
    wait_for_value(lambda: files(db), [("big.jsonl", "reading", 4000, 0)])
    process.kill()

    siding.start(from_files(inbound, target, **options))
    target.wait_and_judge(messages, allow_repeats=False)
    assert files(db) == [("big.jsonl", "done", 7000, 0)]


CLEAN = 'customer,Note,amount\nMüller,"two\nlines, ""quoted""", 007\nB,5" disk €,\n'
RECORDS = [
    {"customer": "Müller", "note": 'two\nlines, "quoted"', "amount": " 007"},
    {"customer": "B", "note": '5" disk €', "amount": ""},
]


def with_delimiter(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"lines{delimiter}", "lines,")


SAVED = {
    "clean": CLEAN.encode(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf16": with_delimiter("\t").replace("\n", "\r\n").encode("utf-16"),
    "windows": with_delimiter(";").replace("\n", "\r\n").encode("utf-8-sig"),
    "mac": CLEAN.replace("\n", "\r").encode(),
    "hint": ("sep=;\n" + with_delimiter(";")).encode(),
    "empty_rows": ("\n" + CLEAN.replace("\nB", "\n\n,,\nB") + ",,\n\n").encode(),
    "title": ("Orders, March\n\n" + CLEAN).encode(),
    "padded_title": ("Orders, March;;\n;;\n" + with_delimiter(";")).encode(),
    "case": CLEAN.replace("customer,Note,amount", "CUSTOMER, note ,Amount").encode(),
    "unended": CLEAN.removesuffix("\n").encode(),
}


def taken(siding, db, inbound, saved, **options):
    """{file: its messages' bodies}"""
    for name, content in saved.items():
        drop(inbound, name, content)
    settings = from_files(inbound, NOWHERE, {"settle_line": "0ms"}, on_refused_batch="continue", **options)
    siding.install(settings).command("pull", expect=None)
    query = """select headers ->> 'file-name',
                      array_agg(payload order by nullif(split_part(origin, '#', 2), '')::int)
               from siding.parked_messages group by 1"""
    return dict(db.rows(query))


@pytest.mark.parametrize("group_by", ["json:/customer", "none"])
def test_csv_as_people_save_it_gives_the_same_messages(siding, db, inbound, group_by):
    got = taken(siding, db, inbound, SAVED, split="csv", group_by=group_by)

    # Only a column's name tells a title from the header.
    refused = {"title", "padded_title"} if group_by == "none" else set()
    assert set(db.column("select name from siding.files where state <> 'done'")) == refused
    assert [json.loads(each) for each in got["clean"]] == RECORDS
    assert got == dict.fromkeys(SAVED.keys() - refused, got["clean"])


def test_columns_are_named_as_the_route_spells_them_and_a_ragged_row_parks_only_its_group(
    siding, db, inbound
):
    split = {"by": "csv", "columns": ["Größe"], "on_bad_record": "park"}
    content = "ORDERID;GRÖßE;Rest\n1;a;b\n2;a\n3;a;b;c\n".encode()
    got = taken(siding, db, inbound, {"f": content}, split=split, group_by="json:/OrderId")

    assert json.loads(got["f"][0]) == {"OrderId": "1", "Größe": "a", "rest": "b"}
    assert db.groups() == {"1": ("ready", 1), "2": ("blocked", 1), "3": ("blocked", 1)}
    assert db.group("3").last_error == "row 4 has 4 cells, and the header 3"


@pytest.mark.parametrize(
    ("split", "document", "records"),
    [
        (
            "json:/a/1/b~1c",
            '{"b/c": [0], "a": [{"b/c": [9]}, {"x": [], "b/c": [ {"ü":\n1.50} ,12,"],",[[]],null]}]}',
            ['{"ü":\n1.50}', "12", '"],"', "[[]]", "null"],
        ),
        ("lines", '{"ü": 1}\n\n \n{"n": 2}', ['{"ü": 1}', '{"n": 2}']),
        (
            "xpath:/o:all/o:one",
            '<?xml version="1.0" encoding="{}"?>\n'
            '<all xmlns="urn:o"><one a="ü"><one/></one><two/><one>&lt;</one></all>',
            ['<one xmlns="urn:o" a="ü"><one/></one>', '<one xmlns="urn:o">&lt;</one>'],
        ),
    ],
    ids=["json", "lines", "xml"],
)
def test_other_formats_in_any_encoding_give_the_same_messages(siding, db, inbound, split, document, records):
    forms = {"utf-8": "utf-16", "utf-8-sig": "utf-8", "utf-16": "utf-16", "utf-32": "utf-32"}
    if "encoding" in document:
        forms |= {"cp1252": "ISO-8859-1", "utf-16-be": "utf-16"}
    saved = {
        encoding: document.replace('"{}"', f'"{declared}"').replace("\n", "\r\n").encode(encoding)
        for encoding, declared in forms.items()
    }

    got = taken(siding, db, inbound, saved, split=split, namespaces={"o": "urn:o"})

    assert got == dict.fromkeys(forms, records)


@pytest.mark.parametrize("split", ["csv", "json:", "xpath:/a/b"])
def test_records_across_many_chunks_stay_whole(siding, db, inbound, split):
    values = [f"{n}ü€😀" * (n % 700) + "." for n in range(1, 1500, 7)]
    document, records = {
        "csv": ("v\r\n" + "\r\n".join(values), [f'{{"v":"{each}"}}' for each in values]),
        "json:": (json.dumps(values, ensure_ascii=False), [f'"{each}"' for each in values]),
        "xpath:/a/b": (
            "<a>" + "".join(f"<b>{v}</b>" for v in values) + "</a>",
            [f"<b>{v}</b>" for v in values],
        ),
    }[split]
    saved = {name: document.encode(name) for name in ("utf-8", "utf-16")}

    assert taken(siding, db, inbound, saved, split=split) == {"utf-8": records, "utf-16": records}


@pytest.mark.parametrize(
    ("split", "cases"),
    [
        (
            "csv",
            {
                "mixed": ("a,b\nü,".encode() + b"\xfc\n", "is not UTF-8 at byte 8; convert this one alone"),
                "excel": ("a;b\nü;x\n".encode("cp1252"), "windows-1252; that setting applies to every file"),
                "unmarked": ("a,b\n".encode("utf-16-le"), "UTF-16"),
                "past_unicode": (b"\xef\xbb\xbfa,b\nx,\xf4\xa9\xa9\xa1\n", "is not UTF-8"),
                "delimiters": (b"a,b;c\nx,y;z\n", "split.delimiter"),
                "no_header": (b"A,1\nB,2\n", "split.header_row"),
                "twins": (b"a,A\nx,y\n", "same name for columns 1 and 2"),
                "open_quote": (b'a,b\nx,y\nx,"y\nz,z\n', "quote on line 3"),
                "workbook": (b"PK\3\4\0", "workbook"),
                "huge_row": (b"a,b\nx," + b"y" * 200_000, "limits.message_bytes"),
            },
        ),
        (
            "json:/r",
            {
                "cut": (b'{"r": [1, 2', "is not JSON"),
                "other": (b'{"s": []}', "nothing at json:/r"),
                "deep": (b"[" * 5000, "deeper"),
            },
        ),
        (
            "xpath:/a/b",
            {
                "cut": (b"<a><b/><b>", "not well-formed"),
                "namespace": (b'<a xmlns="urn:x"><b/></a>', "needs a prefix"),
                "entity": (b'<!DOCTYPE a [<!ENTITY e SYSTEM "secret">]><a><b>&e;</b></a>', "DOCTYPE"),
            },
        ),
        (None, {"large": (b"x" * 200_000, "limits.message_bytes")}),
    ],
    ids=["csv", "json", "xml", "whole"],
)
def test_doubtful_file_is_set_aside_with_the_cause_and_nothing_of_it_is_sent(
    siding, db, inbound, split, cases
):
    saved = {name: content for name, (content, _) in cases.items()}

    assert taken(siding, db, inbound, saved, split=split, limits={"message_bytes": "100kB"}) == {}

    errors = dict(db.rows("select name, error from siding.files where state = 'set aside'"))
    for name, (content, cause) in cases.items():
        assert cause in errors[name]
        assert (inbound / "set-aside" / name).read_bytes() == content
        assert cause in (inbound / "set-aside" / f"{name}.reason.txt").read_text()


def test_one_bad_record_sets_the_whole_file_aside_however_late_it_comes(siding, db, inbound):
    good = "name,customer,status\n" + "Anna,C1,open\nTom,C2,closed\n" * 2500
    files_and_causes = {
        "ragged": (good + "Berg, Anna,C1,open\nSum,,\n", "line 5002 (record 5001): row 5002 has 4 cells"),
        "keyless": (good + "Anna,,open\nSum,,\n", "line 5002 (record 5001): the message has no value"),
        "renamed": (good.replace("status", "state"), "line 2 (record 1): the filter cannot decide"),
    }
    saved = {name: text.encode() for name, (text, _) in files_and_causes.items()}
    saved["sound"] = b"name,customer,status\nAnna,C1,open\nNobody,,closed\nSum,,open\n"
    options = {"group_by": "json:/customer", "filter": {"by": "json:/status", "in": ["open"]}}

    got = taken(siding, db, inbound, saved, split={"by": "csv", "footer_rows": 1}, **options)

    assert got == {"sound": ['{"name":"Anna","customer":"C1","status":"open"}']}
    errors = dict(db.rows("select name, error from siding.files where state = 'set aside'"))
    for name, (_, cause) in files_and_causes.items():
        assert cause in errors[name]


def test_whole_file_that_the_filter_cannot_judge_is_set_aside(siding, db, inbound):
    saved = {
        "open": b'{"status": "open"}',
        "closed": b'{"status": "closed"}',
        "renamed": b'{"state": "open"}',
    }

    got = taken(siding, db, inbound, saved, filter={"by": "json:/status", "in": ["open"]})

    assert got == {"open": ['{"status": "open"}']}
    assert "has no json:/status" in (inbound / "set-aside" / "renamed.reason.txt").read_text()


def test_file_put_back_is_taken_once_a_setting_settles_it(siding, db, inbound):
    saved = {"f": b"a,b;c\nx,y;z\n"}
    assert taken(siding, db, inbound, saved, split="csv") == {}

    assert taken(siding, db, inbound, saved, split={"by": "csv", "delimiter": ";"}) == {
        "f": ['{"a,b":"x,y","c":"z"}']
    }
    assert files(db) == [("f", "done", 1, 0)]


def test_target_writes_whole_files_and_never_outside_its_directory(siding, broker, db):
    out = siding.folder / "deep" / "out"
    refused = ["../x", "/x", "a/b", "..", ".hidden", "a\\b", "a\0", "x" * 300]
    siding.start(
        route(broker, {"files": {"directory": str(out), "name": "{header:name}", "on_exists": "replace"}})
    )
    broker.publish([Message(body, "A", {"name": "ü.bin"}) for body in (b"old", bytes(range(256)) * 9000)])
    assert "No such file" in db.wait_for_group("A", state="retrying").last_error

    out.mkdir(parents=True)
    victim = siding.folder / "victim"
    victim.write_text("safe")
    (out / "link").symlink_to(victim)
    broker.publish([Message(b"new", f"bad{n}", {"name": name}) for n, name in enumerate(refused)])
    broker.publish([Message(b"new", "B", {"name": "link"})])

    wait_for_value(db.groups, {f"bad{n}": ("blocked", 1) for n in range(len(refused))})
    wait_for(lambda: not (out / "link").is_symlink(), "the link to be replaced")
    wait_for_value(lambda: sorted(each.name for each in out.iterdir()), ["link", "ü.bin"])
    assert {each.name: each.read_bytes() for each in out.iterdir()} == {
        "ü.bin": bytes(range(256)) * 9000,
        "link": b"new",
    }
    assert (victim.read_text(), list(out.parent.iterdir())) == ("safe", [out])


def test_target_waits_until_the_last_file_was_collected(siding, broker, inbound, db):
    retry = {"attempts": 1000, "backoff": "50ms", "max_backoff": "50ms"}
    siding.start(route(broker, {"files": {"directory": str(inbound), "name": "f"}}, retry=retry))
    broker.publish([Message(body, "A") for body in (b"one", b"two")])

    assert "still there" in db.wait_for_group("A", state="retrying").last_error
    assert (inbound / "f").read_bytes() == b"one"
    (inbound / "f").unlink()
    db.wait_until_empty()
    assert (inbound / "f").read_bytes() == b"two"


def test_example_fans_files_out_to_two_targets(siding, broker, inbound, target):
    second = broker.add_stream()
    with broker.address.channel() as channel:
        channel.queue_bind(second, broker.stream)
    warehouse = siding.folder / "warehouse"
    warehouse.mkdir()
    drop(inbound, "stock 1.csv", b"a,b\r\n")
    siding.use_example(
        "files-fan-out.yaml",
        RABBITMQ_URL=broker.address.url(),
        INBOUND=str(inbound),
        ARCHIVE=str(siding.folder / "done"),
        FILES_EXCHANGE=broker.stream,
        ERP_QUEUE=broker.stream,
        WAREHOUSE_QUEUE=second,
        ERP_URL=target.url,
        WAREHOUSE=str(warehouse),
    ).run()

    (request,) = target.wait_for_count(1)
    assert (request.path, request.body) == ("/orders/stock%201.csv", b"a,b\r\n")
    wait_for((warehouse / "stock 1.csv").exists, "the copy")
    assert (warehouse / "stock 1.csv").read_bytes() == b"a,b\r\n"


@pytest.mark.parametrize("key", ["archive", "set_aside"])
def test_directory_under_another_name_is_refused_as_a_destination(siding, inbound, target, db, key):
    (siding.folder / "link").symlink_to(inbound)
    siding.install(from_files(inbound, target, {key: str(siding.folder / "link")}))
    drop(inbound, "a.txt", b"one")

    assert "itself" in siding.command("check", "--connect", expect=1).log
    assert "itself" in siding.command("pull", expect=1).log
    assert (os.listdir(inbound), files(db)) == (["a.txt"], [])
