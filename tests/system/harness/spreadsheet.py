"""Reads an .xlsx file back as a list of {heading: value}, in which each value has its cell's type."""

import io
import re
import subprocess
import zipfile
from datetime import datetime, timedelta
from xml.etree import ElementTree

from .scratch import new_folder

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def _as_records(rows):
    """Each row is {column: value}."""
    headings, *rest = rows
    return [{heading: row.get(column) for column, heading in headings.items()} for row in rest]


def read_sheet(content):
    """By the rules of ECMA-376."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    assert sheet.find(".//{*}f") is None, "a cell has a formula"
    dates = {
        each.get("numFmtId") for each in styles.iterfind(".//{*}numFmt") if "yy" in each.get("formatCode")
    }
    is_date = [each.get("numFmtId") in dates for each in styles.find("{*}cellXfs")]

    def value_of(cell):
        text = "".join(cell.itertext())
        if cell.get("t") == "inlineStr":
            return re.sub("_x([0-9A-Fa-f]{4})_", lambda escape: chr(int(escape[1], 16)), text)
        if not text:
            return None
        if is_date[int(cell.get("s", 0))]:
            return datetime(1899, 12, 30) + timedelta(days=float(text))
        return float(text)

    return _as_records(
        {cell.get("r").rstrip("0123456789"): value_of(cell) for cell in row}
        for row in sheet.iterfind(".//{*}row")
    )


def _paragraph(element):
    marks = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
    text = marks.get(element.tag, "") * int(element.get(f"{_TEXT}c", 1)) + (element.text or "")
    return text + "".join(_paragraph(child) + (child.tail or "") for child in element)


def _libreoffice_value(cell):
    kind = cell.get(f"{_OFFICE}value-type")
    assert cell.get(f"{_TABLE}formula") is None, f"a formula: {cell.attrib}"
    if kind == "string":
        return "\n".join(map(_paragraph, cell))
    readers = {
        "float": ("value", float),
        "date": ("date-value", datetime.fromisoformat),
    }
    return kind and readers[kind][1](cell.get(_OFFICE + readers[kind][0]))


def read_with_libreoffice(content):
    folder = new_folder("libreoffice")
    (folder / "export.xlsx").write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "fods", "export.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    rows = []
    for row in ElementTree.parse(folder / "export.fods").iter(f"{_TABLE}table-row"):
        values = []
        for cell in row:
            values += [_libreoffice_value(cell)] * int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        rows.append({column: value for column, value in enumerate(values) if value is not None})
    return _as_records(filter(None, rows))
