"""The .xlsx export keeps text as text, and times as dates."""

import os
import pty
from datetime import UTC, timedelta
from urllib.request import Request, urlopen

import pytest

from harness import INBOX, NOWHERE, route
from harness.spreadsheet import read_sheet, read_with_libreoffice

KEYS = [
    *("0000004711", "123456789012345678", "123456789012345679", "1e5", "2026-03-01", "TRUE"),
    *("=1+1", "+cmd", "-2", "@SUM(A1)", "{=A1}", "<r>&amp;</r>", "a_x0041_b", "_x41_", "Müller 😀"),
]


@pytest.mark.parametrize("read", [read_sheet, pytest.param(read_with_libreoffice, marks=pytest.mark.soak)])
def test_keys_stay_text_and_times_become_dates(siding, db, console, read):
    siding.install(route(INBOX, NOWHERE), admin=console.settings())
    db.execute(f"alter database {db.name} set timezone = 'Asia/Kolkata'")
    name, url = db.new_login("in role siding_viewer")
    db.execute(f"alter role {name} set datestyle = 'German'")
    for key in KEYS:
        db.execute("select siding.enqueue('orders', %s, %s::text)", key, f" {key}\n  end ")
    parked_at = dict(db.rows("select group_key, oldest_at from siding.parked_groups"))
    siding.spawn("console")
    console.wait().log_in(name, db.address.password)

    with urlopen(Request(f"{console.url}api/groups.xlsx", headers={"Cookie": console.cookie})) as answer:
        assert answer.headers["Content-Type"].endswith("spreadsheetml.sheet")
        downloaded = answer.read()
    printed = siding.command("export", "parked_groups", "--format", "xlsx", "--database", url).output_bytes

    for rows in map(read, (downloaded, printed)):
        assert sorted(row["group_key"] for row in rows) == sorted(KEYS)
        for row in rows:
            assert row["message_count"] == 1
            error = row["oldest_at (UTC)"].replace(tzinfo=UTC) - parked_at[row["group_key"]]
            assert abs(error) < timedelta(seconds=1)
    messages = read(siding.command("export", "--format", "xlsx").output_bytes)
    assert {row["group_key"]: row["payload"] for row in messages} == {key: f" {key}\n  end " for key in KEYS}


def test_any_text_fits_a_cell_or_is_cut_with_a_warning(siding, db):
    siding.install(route(INBOX, NOWHERE))
    assert read_sheet(siding.command("export", "--format", "xlsx").output_bytes) == []
    whole = ["a\x01\r\n\x1b\ufffe\uffff", "x" * 32767]
    for key, payload in enumerate([*whole, "x" * 32768, "😀" * 20000]):
        db.execute("select siding.enqueue('orders', %s, %s::text)", str(key), payload)

    export = siding.command("export", "--format", "xlsx")

    rows = read_sheet(export.output_bytes)
    assert [row["payload"] for row in rows] == [*whole, "x" * 32761 + " [cut]", "😀" * 16380 + " [cut]"]
    assert "now end with [cut]" in export.log

    terminal = pty.openpty()
    assert "send it to a file" in siding.spawn("export", "--format", "xlsx", stdout=terminal[1]).finish(2).log
    for end in terminal:
        os.close(end)
