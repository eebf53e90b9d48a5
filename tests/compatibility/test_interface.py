"""A program written against one release works with every later one, so nothing may leave `interface.txt`.

Run this file to add new lines to it.
"""

import dataclasses
import inspect
from pathlib import Path

import soulgit
from docs import generate
from soulgit.mcp import tools
from soulgit.web.app import create_app

SNAPSHOT = Path(__file__).with_name("interface.txt")


def parameter_lines(name, parameters):
    yield name
    for position, parameter in enumerate(parameters):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        need = "required" if parameter.default is parameter.empty else f"= {parameter.default!r}"
        yield f"{name}: {parameter.name} ({place}) {need}"


def interface():
    yield from (f"name {name}" for name in soulgit.__all__)
    soul = soulgit.Soul.parse("## A\n- b\n")
    section = soul.sections[1]
    for owner, value, names in (
        ("Soul", soul, "parse to_bytes text fields is_v1 sections section"),
        ("Section", section, "key title body rules"),
        ("Rule", section.rules[0], "text"),
    ):
        yield from (f"member {owner}.{name}" for name in names.split() if hasattr(value, name))
    for name, function in generate.members():
        yield from parameter_lines(f"call {name}", generate.arguments(function))
    for name, kind in generate.results().items():
        yield from (f"field {name}.{field.name}" for field in dataclasses.fields(kind))
    for name, command in generate.commands():
        yield f"command {name}"
        listed = list(generate.parameters(command))
        yield from (f"command {name}: {flag}" for flags, _, _ in listed for flag in flags)
        yield from (f"command {name}: argument {n}" for n, _ in enumerate(p for p in listed if not p[0]))
    for name in (*tools.READING, *tools.WRITING):
        yield f"mcp {name}"
        yield from (
            f"mcp {name}: {key}" for key in inspect.signature(getattr(tools.Tools, name)).parameters if key != "self"
        )
    description = create_app(Path(), [])._app.openapi()
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            yield f"route {method.upper()} {path}"
            yield from (f"route {method.upper()} {path}: {key['name']}" for key in operation.get("parameters", ()))
    for name, schema in description["components"]["schemas"].items():
        if name not in generate.results():
            yield from (f"http {name}.{key}" for key in schema.get("properties", ()))


def test_nothing_released_is_gone_and_all_that_is_public_is_listed():
    released, now = set(SNAPSHOT.read_text().splitlines()), set(interface())
    assert sorted(released - now) == [], "released, so these must stay"
    assert sorted(now - released) == [], (
        "new: if you mean to keep these, run `python -m tests.compatibility.test_interface`"
    )


if __name__ == "__main__":
    known = SNAPSHOT.read_text().splitlines() if SNAPSHOT.exists() else []
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted({*known, *interface()})))
