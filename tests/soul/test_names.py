import pytest

from soulgit.soul.document import Soul
from soulgit.soul.names import soul_name

NAMED = ["Wren", "SOUL.md - Wren", "SOUL.md — Wren", "🦉 SOUL.md: Wren", "soul.md for Wren", "`SOUL.md` – **Wren**"]
NAMED += ["Wren — SOUL", "Wren (SOUL.md)", "Wren’s Soul", "SOUL.md - Who Wren Is", "Agent: Wren", "SOUL｜Wren"]
STOCK = ["SOUL.md - Who You Are", "Soul", "SOUL.md", "SOUL.md - 你是谁", "{NAME} — SOUL", "Who I Am", "Identity"]


@pytest.mark.parametrize("title", NAMED + STOCK)
def test_a_title_gives_the_name_without_the_files(title):
    assert soul_name(Soul.parse(f"# {title}\n\n## Values\n- Be kind.\n")) == ("Wren" if title in NAMED else "")


@pytest.mark.parametrize("title", ["Soul Train", "Old Soul", "Soul-Mate", "Trace - Bug Finder", "Travel Agent", "小鹿"])
def test_any_other_title_is_the_name(title):
    assert soul_name(Soul.parse(f"# {title}\n\n## Values\n- Be kind.\n")) == title


@pytest.mark.parametrize(("title", "name"), [("SOUL.md - Wren", "Wren"), ("SOUL.md - Who You Are", "a"), ("Soul", "a")])
def test_case_39_an_agent_goes_by_its_name_or_its_id(ws, title, name):
    assert ws.create_personality("a", text=f"# {title}\n\n## Values\n- Be kind.\n").name == name
    assert ws.patch_personality("a", {"name": title}).name == name, "as the first release stored it"
