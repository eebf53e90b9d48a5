import os
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.errors import SoulgitError
from soulgit.prompt import BUILT_IN_IDENTITY, assemble, resolve_overlay, time_line
from soulgit.soul.document import Soul
from soulgit.soul.edit import set_reflection_line
from soulgit.soul.schema import REFLECTION_LABELS
from soulgit.soul.stamps import stamp
from soulgit.soul.starter import starter
from soulgit.soul.validate import validate

NOW = datetime(2026, 3, 1, 9, 30, 15, tzinfo=UTC)
SOUL = Soul.parse(
    "---\nname: Ada\n---\n# Ada\n\n## Values\n- Be kind\n\n## Strategy\n\n## Capabilities\nTools used: exec\n"
)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def build(root, soul=SOUL, **options):
    return assemble(soul, **{"shared": root, "own": None, "now": NOW} | options)


def reflected(soul, value):
    for key, labels in REFLECTION_LABELS.items():
        for label in labels:
            soul = set_reflection_line(soul, key, label, value)
    return stamp(soul, 7, 0.5, NOW, reflected=True)


def test_each_piece_is_in_its_layer(tmp_path):
    write(tmp_path, {"app/AGENTS.md": "Run tests.", "memory/MEMORY.md": "Likes tea.", "USER.md": "Sam."})
    prompt = build(tmp_path, project=tmp_path / "app", identity="Runtime.", message="Caller.", overlay="Pirate.")
    assert prompt.stable == "Runtime.\n\n# Ada\n\n## Values\n- Be kind"
    assert prompt.context == "Caller.\n\n# Project context\n\n## AGENTS.md\n\nRun tests."
    assert prompt.volatile == (
        "# Memory\n\n## memory/MEMORY.md\n\nLikes tea.\n\n# User profile\n\n## USER.md\n\nSam.\n\n"
        "# Recent activity\n\nTools used: exec\n\nCurrent time: 2026-03-01 09:30 UTC"
    )
    assert prompt.text == "\n\n".join([prompt.stable, prompt.context, prompt.volatile, "Pirate."])
    assert sum(prompt.sizes.values()) == len(prompt.text) - 6
    assert prompt.warnings == []


def test_raw_gives_the_file_as_it_is(tmp_path):
    prompt = build(tmp_path, raw=True)
    assert (prompt.stable, prompt.volatile) == (SOUL.text, time_line(NOW))


def test_the_built_in_identity_stands_in(tmp_path):
    assert build(tmp_path, None).stable == BUILT_IN_IDENTITY.strip()
    hollow = build(tmp_path, Soul.parse("## Values\n"))
    assert (hollow.stable, len(hollow.warnings)) == (BUILT_IN_IDENTITY.strip(), 1)
    assert validate(Soul.parse(BUILT_IN_IDENTITY)) == []


def test_the_time_is_in_utc():
    assert time_line(NOW.astimezone(timezone(timedelta(hours=9)))) == "Current time: 2026-03-01 09:30 UTC"


def assert_reflection_leaves_stable_alone(root, soul):
    first = reflected(soul, "one")
    prompts = [build(root, each) for each in (soul, first, reflected(first, "two"))]
    assert prompts[0].stable == prompts[1].stable == prompts[2].stable
    assert "Totals: two" in prompts[2].volatile


def test_reflecting_on_the_starter(tmp_path):
    assert_reflection_leaves_stable_alone(tmp_path, starter("Sell APIs.", NOW, {"name": "Ada"}))


LINES = ["", "", " ", "Prose.", "Break.  ", "- Item", "---", "### Sub", "```\nTools used: a\n\n\n```", "<!-- c -->"]
LINES += ["Tools used: old", "Totals: old", "Recent activity: old", "Mixed\r"]
HEADINGS = ["## Capabilities", "## Children", "## Financial Character", "## Notes"]


@given(
    st.dictionaries(st.sampled_from(HEADINGS), st.lists(st.sampled_from(LINES), max_size=5)),
    st.sampled_from(["", "---\nformat: soul/v1\n---\n"]),
    st.sampled_from(["", "\n"]),
)
def test_reflecting_on_any_layout(tmp_path, sections, frontmatter, end):
    lines = [line for heading, body in sections.items() for line in (heading, *body)]
    assert_reflection_leaves_stable_alone(tmp_path, Soul.parse(frontmatter + "\n".join(["I am Ada.", *lines]) + end))


def test_reflecting_on_real_souls(tmp_path, samples):
    paths = list(samples.glob("souls/*.md"))
    assert paths
    for path in paths:
        assert_reflection_leaves_stable_alone(tmp_path, Soul.parse(path.read_bytes()))


def test_own_skills_come_first_and_shadow_shared_ones(tmp_path):
    write(
        tmp_path,
        {
            "skills/review/SKILL.md": "Shared review.",
            "skills/office/mail/SKILL.md": '\ufeff---\r\nname: "post"\r\ndescription: >\r\n Send\r\n mail\r\n---\r\n',
            "skills/.hub/hidden/SKILL.md": "Hidden.",
            "rev/skills/review/SKILL.md": "# Review\n\nOwn review.",
            "other/skills/secret/SKILL.md": "Another personality's.",
        },
    )
    (tmp_path / "skills" / "loop").symlink_to("loop")
    prompt = build(tmp_path, own=tmp_path / "rev")
    assert prompt.stable.partition("use it.\n\n")[2].split("\n") == [
        f"- review: Own review. ({tmp_path / 'rev/skills/review/SKILL.md'})",
        f"- post: Send mail ({tmp_path / 'skills/office/mail/SKILL.md'})",
    ]
    assert ["loop" in warning for warning in prompt.warnings] == [True]
    assert build(tmp_path, own=tmp_path) == build(tmp_path)


def test_memory_is_found_in_every_layout_and_a_copy_counts_once(tmp_path):
    write(tmp_path, {"MEMORY.md": "Claw.", "memory/MEMORY.md": "Claw.", "memories/MEMORY.md": "Hermes."})
    write(tmp_path, {"memories/USER.md": "Sam."})
    assert [build(tmp_path).volatile.count(text) for text in ("Claw.", "Hermes.", "Sam.")] == [1, 1, 1]


def test_what_is_cut_is_named_and_the_soul_is_whole(tmp_path):
    write(tmp_path, {"MEMORY.md": "START" + "." * 500 + "END", "skills/long/SKILL.md": "word " * 300})
    soul = Soul.parse("Be kind. " * 100 + "Always.")
    prompt = build(tmp_path, soul, max_chars=100)
    assert prompt.stable == soul.text
    assert all(text in prompt.volatile for text in ("START", "408 characters cut", "END"))
    assert ["SKILL.md" in warning for warning in prompt.warnings] == [True, True, False]
    assert "MEMORY.md" in prompt.warnings[2]


def test_what_is_unreadable_is_named(tmp_path):
    write(tmp_path, {"MEMORY.md": b"caf\xe9", "memory/MEMORY.md/file": "A folder.", "memories/other": ""})
    (tmp_path / "USER.md").symlink_to("gone")
    os.mkfifo(tmp_path / "memories" / "USER.md")
    prompt = build(tmp_path, None)
    assert prompt.volatile == time_line(NOW)
    assert [warning.partition("left out: it is ")[2] for warning in prompt.warnings] == [
        "not a regular file",
        "not UTF-8",
        "a link to nothing",
        "not a regular file",
    ]


def test_hermes_layout_takes_the_first_kind(tmp_path):
    order = [".hermes.md", "HERMES.md", "app/AGENTS.md", "app/CLAUDE.md", "app/.cursorrules"]
    write(tmp_path, {name: f"<{name}>" for name in [*order, "AGENTS.md", "app/TOOLS.md", ".git/HEAD"]})
    for name in order:
        context = build(tmp_path, project=tmp_path / "app").context
        assert (f"<{name}>" in context, context.count("<")) == (True, 1)
        (tmp_path / name).unlink()
    assert build(tmp_path, project=tmp_path / "app").context == build(tmp_path).context == ""


def test_veles_layout_takes_agents_and_tools(tmp_path):
    write(tmp_path, {"AGENTS.md": "A", "TOOLS.md": "T", "HERMES.md": "H", "app/TOOLS.md": "P"})
    assert build(tmp_path, layout="veles").context == "# Project context\n\n## AGENTS.md\n\nA\n\n## TOOLS.md\n\nT"
    assert build(tmp_path, layout="veles", project=tmp_path / "app").context == "# Project context\n\n## TOOLS.md\n\nP"


def test_refusals(tmp_path):
    for code, options in {
        "no_project": {"project": tmp_path / "gone"},
        "bad_layout": {"layout": "other"},
        "bad_limit": {"max_chars": 0},
    }.items():
        with pytest.raises(SoulgitError) as refusal:
            build(tmp_path, **options)
        assert refusal.value.code == code


def test_overlays():
    named = {"brief": " Be brief. ", "coach": {"style": "Lists", "system_prompt": "Coach.", "tone": "Warm"}, "bad": 3}
    assert resolve_overlay("brief", named) == "Be brief."
    assert resolve_overlay("coach", named) == "Coach.\nTone: Warm\nStyle: Lists"
    assert resolve_overlay("Talk like a pirate.", named) == "Talk like a pirate."
    with pytest.raises(SoulgitError, match="neither text"):
        resolve_overlay("bad", named)
