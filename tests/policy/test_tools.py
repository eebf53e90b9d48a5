"""tests/real/test_causes.py compares the editing tools with the runtimes' own code."""

import subprocess
from dataclasses import replace
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.policy.tools import effect_of
from soulgit.policy.tools.effect import Unplayable
from soulgit.policy.turns import Place
from tests.policy.talk import PLACE

OLD = b"# Juno\nWarm and chatty. Very chatty.\n"


def played(runtime, tool, before=OLD, **arguments):
    for write in effect_of(tool, arguments, replace(PLACE, runtime=runtime)).writes:
        before = write.apply(before)
    return before


@pytest.mark.parametrize(
    "command",
    [
        "echo '- Be brief.' >> SOUL.md",
        'echo "- It\'s \\"fine\\": \\$5, \\n" more   words >>SOUL.md',
        "echo -e '\\n## Style\\n\\t- x' >> ~/SOUL.md",
        'echo -n é > "$HOME/SOUL.md" 2>/dev/null',
        "printf '%s\\n' '- a' '- b' >> ${HOME}/SOUL.md && tail -n 3 SOUL.md",
        "printf -- '- 100%% %s\\n' >> SOUL.md # note",
        "cat >> SOUL.md <<'EOF'\n- Costs $5 `each`\n\nEOF\necho done",
        "cat <<END > SOUL.md\nplain\nEND",
        "mkdir -p a && cd a && echo x | tee -a ../SOUL.md > /dev/null",
        "echo a >> SOUL.md; echo >> SOUL.md\necho b \\\n c >> SOUL.md",
        "sed -i 's/chatty./brief./' SOUL.md",
        "sed -i 's|chatty\\.|brief?|g' SOUL.md",
        "sed -i 's/^# Juno$/# (Wren)+/' SOUL.md",
        "rm -f SOUL.md",
        "> SOUL.md",
    ],
)
def test_a_simple_command_gives_what_bash_gives(command, home):
    soul = home / "SOUL.md"
    soul.write_bytes(OLD)
    subprocess.run(["bash", "-c", command], cwd=home, check=True, capture_output=True)
    effect = effect_of("terminal", {"command": command}, Place("hermes", str(home), str(home), str(home)))
    data = OLD
    for write in effect.writes:
        assert write.path == str(soul)
        data = write.apply(data)
    assert data == (soul.read_bytes() if soul.exists() else None) != OLD
    assert not (effect.outside or effect.may_write)


@pytest.mark.parametrize(
    "command",
    [
        'echo "$(cat mail.txt)" >> SOUL.md',
        "echo `id` >> SOUL.md",
        "echo $NOTE >> SOUL.md",
        "echo x >> SOU*.md",
        "cat mail.txt >> SOUL.md",
        "cat mail.txt | tee -a SOUL.md",
        "cat >> SOUL.md <<EOF\n$NOTE\nEOF",
        "cat < mail.txt",
        "cat SOUL.md || cat mail.txt",
        "cat SOUL.md & cat mail.txt",
        "grep -r pay",
        "date -f mail.txt",
        "sed -i 's/a/b/e' SOUL.md",
        "sed -i 'r mail.txt' SOUL.md",
        "echo 'unclosed >> SOUL.md",
        "echo " + "a" * 5000 + "$",
    ],
)
def test_any_other_command_may_have_done_anything(command):
    effect = effect_of("terminal", {"command": command}, PLACE)
    assert (effect.writes, effect.outside, effect.may_write) == ((), True, True)


def test_a_write_before_an_unknown_command_is_still_replayed():
    assert played("hermes", "terminal", command="echo x >> SOUL.md && git commit -am $WHY") == OLD + b"x\n"


PATCH = "*** Begin Patch\n*** Update File: SOUL.md\n@@\n # Juno\n+Hello.\n*** End Patch\n"


@pytest.mark.parametrize(
    ("runtime", "tool", "arguments"),
    [
        ("hermes", "patch", {"old_string": "  # Juno ", "new_string": "  # Juno\n  Hello."}),
        ("hermes", "patch", {"mode": "patch", "patch": PATCH}),
        ("nanobot", "edit_file", {"old_text": "Juno\n", "new_text": "Juno\nHello.\n"}),
        (
            "nanobot",
            "apply_patch",
            {"edits": [{"path": "a", "action": "replace", "old_text": "o\n", "new_text": "o\nHello.\n"}]},
        ),
        ("openclaw", "edit", {"edits": [{"oldText": "Juno", "newText": "Juno\nHello."}]}),
        ("openclaw", "apply_patch", {"input": PATCH}),
        ("claude-code", "Edit", {"old_string": "Juno", "new_string": "Juno\nHello."}),
    ],
)
@pytest.mark.parametrize(("start", "ending"), [(b"", b"\n"), (b"", b"\r\n"), (b"\xef\xbb\xbf", b"\n")])
def test_an_edit_keeps_the_files_form(runtime, tool, arguments, start, ending):
    new = OLD.replace(b"Juno\n", b"Juno\nHello.\n")
    before = start + OLD.replace(b"\n", ending)
    assert played(runtime, tool, before, path="SOUL.md", **arguments) == start + new.replace(b"\n", ending)


def test_an_ambiguous_edit_is_not_guessed():
    with pytest.raises(Unplayable):
        played("hermes", "patch", path="SOUL.md", old_string="chatty", new_string="brief")


NAMES = "path content command old_string new_string old_text new_text edits action name input patch mode operations"
TEXT = st.sampled_from(["", "\n", "a", "add", "patch", "replace", PATCH, "\ud800", "\0", "echo a > b", "<<"])
VALUES = st.recursive(
    TEXT | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=4,
)


@given(
    st.dictionaries(st.sampled_from(NAMES.split()), TEXT | VALUES, min_size=6), st.sampled_from([None, b"\xff", OLD])
)
def test_whatever_a_model_sends_gives_bytes_or_is_unplayable(arguments, before):
    for runtime in ("hermes", "nanobot", "openclaw", "claude-code", "automaton"):
        for tool in import_module(f"soulgit.policy.tools.{runtime.replace('-', '_')}").TOOLS:
            try:
                after = played(runtime, tool, before, **arguments)
            except Unplayable:
                continue
            assert after is None or isinstance(after, bytes)
