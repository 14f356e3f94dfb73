"""The manual's tables of keys say what the descriptors say, from which the JSON Schema is written.

A table's heading names its section, as in "Key under `source.http`", unless that is a route or the top.
"""

import re

import pytest

from harness.scratch import REPOSITORY

pytestmark = pytest.mark.bare

# Sections whose keys the manual gives once for all of them: (where they stand, where the manual has them).
SHARED = [
    (r"^enrich\.", "target.http."),
    (r"^dead_letter\.", "target."),
    (r"^.*\.(?=oauth2\.|responses\.)", "target.http."),
    (r"^.*\.(?=tls\.)", ""),
    (r"^source\.pull\.last_when\.", "filter."),
]


def manual_rows():
    """{path: (the cell Default, the cell Values)}"""
    rows = {}
    for page in REPOSITORY.glob("docs/**/*.md"):
        tables = re.findall(r"^ *\| Key(.*?) \| Default \|.*\n.*\n((?: *\|.*\n)+)", page.read_text(), re.M)
        for heading, table in tables:
            prefix = "".join(re.findall(r"`(.*?)`", heading)[:1])
            for line in table.splitlines():
                names, default, values = (cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:4])
                for name in re.findall(r"`(.*?)`", names):
                    rows[f"{prefix}.{name}".lstrip(".")] = (default, values.replace("\\|", "|"))
    return rows


def schema_keys(section, prefix=""):
    """Yields each key's path, its description and the first form that its value may have."""
    for name, key in section["properties"].items():
        path, form = prefix + name, key["anyOf"][0]
        yield path, key.get("description", ""), form
        if "properties" in form:
            yield from schema_keys(form, "" if path == "routes" else f"{path}.")


def row_for(path, rows):
    for pattern, place in SHARED:
        path = path if path in rows else re.sub(pattern, place, path)
    return path


def differences(description, form, default, values):
    preset = re.search(r"The default is (.*)\.$", description)
    if preset and default != f"`{preset[1]}`":
        yield f"its default is {preset[1]}, not {default}"
    if not preset and re.fullmatch(r"`[^`A-Z]+`|`\d\w*`", default):  # capitals stand for something else
        yield f"it has no default, yet the manual gives {default}"
    if description.startswith("Required") != (default == "required"):
        yield "only one of the two says that it is required"
    if (span := re.search(r"From (\S+) to (\S+)\.( |$)", description)) and (
        f"`{span[1]}` to `{span[2]}`" not in values
    ):
        yield f"its range is {span[1]} to {span[2]}"
    choices = {each for each in form.get("enum", []) if isinstance(each, str)}
    if choices and "](" not in values and choices != set(re.findall(r"`(.*?)`", values)):
        yield f"its choices are {sorted(choices)}"


def compare(schema, rows):
    problems, unused = [], set(rows) - {"x-ANYTHING"}
    for path, description, form in schema_keys(schema):
        row = row_for(path, rows)
        unused.discard(row)
        if "properties" in form:
            continue
        found = differences(description, form, *rows[row]) if row in rows else ["the manual lacks it"]
        problems += [f"{path}: {each}" for each in found]
    return problems + [f"{path}: only the manual has it" for path in sorted(unused)]


def test_manual_and_descriptors_agree_and_any_difference_would_show(siding):
    schema, rows = siding.command("generate", "schema").json(), manual_rows()
    assert compare(schema, rows) == []

    key = "source.http.timeout"  # Several other sections have a key of that name.
    assert compare(schema, {**rows, f"{key}s": rows[key]}) == [f"{key}s: only the manual has it"]
    assert compare(schema, {**rows, key: ("`1s`", rows[key][1])}) == [f"{key}: its default is 30s, not `1s`"]
    del rows[key]
    assert compare(schema, rows) == [f"{key}: the manual lacks it"]
