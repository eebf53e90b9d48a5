"""What each parser promises for any bytes at all. A target may refuse with `SoulgitError`, and raises nothing else."""

import tempfile
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.judge.compare import compare
from soulgit.runtimes import jsonl
from soulgit.soul import edit
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections, merge
from soulgit.soul.model import model_of
from soulgit.soul.stamps import stamp
from soulgit.soul.validate import introduced, validate
from soulgit.store.trailers import Trailers, one_line, parse_trailers

NOW = datetime(2026, 1, 1, tzinfo=UTC)
CUT = b"\xff"
SOULS = [
    "---\nformat: soul/v1\nversion: 1\nname: Ada\nborn_at: 2026-01-01T00:00:00Z\n---\n\n# Ada\n\n## Core Purpose\n"
    "Keep books. Never guess.\n\n## Values\n- Be exact\n  - to the cent\n\n## Capabilities\nTools used: a, b\n",
    "# Soul\r\n\r\nBe kind.\r\n\r\n## Rules\r\n1. Never spend over $5\r\n2. ~~Ask~~\r\n\r\n```\r\n## x\r\n```\r\n",
    "Values\n======\n<!-- a -->\n| a | b |\n|---|---|\n| 1 | 2 |\n\n# 一、边界\n> 不要泄露。必须先问。\n\n---\n",
]
SEEDS = {
    "soul": [CUT.join([text.encode(), b"\x50\x03- Never lie\n", b"\xa0\x00Always ask.\n\n## New\n"]) for text in SOULS],
    "trailers": [
        b"s\n\nSoul-Source: agent\nSoul-Reason: a\n b\nSoul-Section: values\n\nCo-authored-by: P <p@example.org>\n",
        b"Squashed commit of the following:\n\n    s\n    \n    Soul-Source: human\r\n---\n",
    ],
    "evidence": [
        b'{"type":"tool","name":"exec","failed":true,"time":"2026-03-01T12:00:00Z"}\n{"type":"contact","id":7}\n',
        b'{"type":"transaction","amount":"($1,234.50)","direction":"out","kind":"fee","time":"1 Mar 2026 3:04 PM"}\n',
        b'{"type":"transaction","cents":-1.5e3,"time":1772366400}\r\n{"type":"message","text":"hi","sender":"p"}\n',
    ],
}


def patched(data, patch):
    """The first two bytes say where, and how much to cut; the rest goes in."""
    place, cut = len(data) * patch[0] // 255 if patch else 0, patch[1] if patch[1:] else 0
    return data[:place] + patch[2:] + data[place + cut :]


def in_force(soul):
    return Counter(rule.text for _, rule in soul.rules() if not rule.hidden)


def soul(data):
    data, first, second, *_ = [*data.split(CUT), b"", b""]
    base, ours, theirs = (Soul.parse(text) for text in (data, patched(data, first), patched(data, second)))
    assert base.to_bytes() == data
    assert base.frontmatter + "".join(section.text for section in base.sections) == base.text
    for section in base.sections:
        covered = "".join(section.body[part.start : part.end] for part in section.parts)
        assert "".join(covered.split()) == "".join(section.body.split())
    validate(base)
    introduced(base, ours)
    model_of(base, "", 1.0)
    assert stamp(base, 7, 0.5, NOW, reflected=True).same_content(base)
    assert bool(changed_sections(base, ours)) == (not base.same_content(ours))
    if len(data) % 4 == 0:  # it takes longer than all the rest
        assert bool(compare(base, ours)) == (not base.same_content(ours))

    merged, conflicts = merge(base, ours, theirs)
    if not conflicts:
        before, after = ({rule.text for _, rule in side.rules()} for side in (base, merged))
        # A fence that one side opens turns the other's rule into code, but its words still stand.
        for side in (ours, theirs):
            for _, rule in side.rules():
                assert rule.text in before | after or all(word in merged.text for word in rule.text.split()), rule

    section, text = base.sections[len(first) % len(base.sections)], second[2:].decode(errors="replace")
    changes = [
        lambda: edit.set_section(base, section.key, text),
        lambda: edit.add_rule(base, section.key, text),
        lambda: edit.remove_rule(base, section.key, section.rules[0].text if section.rules else text),
        lambda: edit.replace_rule(base, section.key, section.rules[-1].text if section.rules else text, text),
    ]
    with suppress(SoulgitError):
        assert (in_force(base) - in_force(changes[2]())).total() <= 1
    for change in changes:
        with suppress(SoulgitError):
            edited = change().text
            assert edited.startswith(base.text[: section.body_start]) and edited.endswith(base.text[section.end :])
    with suppress(SoulgitError):
        assert not in_force(base) - in_force(edit.add_rule(base, section.key, "Be brief."))
    with suppress(SoulgitError):
        edit.add_rule(base, text, "Be brief", create=True)
    with suppress(SoulgitError):
        assert in_force(edit.set_reflection_line(base, "capabilities", "Tools used", "exec")) == in_force(base)


def trailers(data):
    text = data.decode(errors="surrogateescape")
    assert all("\n" not in line for line in parse_trailers(text).lines())
    subject, _, reason = text.partition("\x01")
    message = Trailers("agent", reason, ("main",), (reason,)).message(f"main: {subject}")
    message.encode()
    line = one_line(reason)
    assert parse_trailers(message) == Trailers("agent", line, ("main",), (line,) if line else ())


def evidence(data):
    with tempfile.NamedTemporaryFile(suffix=".jsonl", buffering=0) as file:
        file.write(data)
        found = jsonl.RUNTIME.read([Path(file.name)])
    repr(found)
    assert all(transaction.cents >= 0 for transaction in found.transactions)


def survives(name, data):
    with suppress(SoulgitError):
        {"soul": soul, "trailers": trailers, "evidence": evidence}[name](data)
