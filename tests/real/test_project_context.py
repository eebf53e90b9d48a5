"""For the same folders, soulgit takes the same project files as Hermes."""

import json
import random
import re
import subprocess
from datetime import UTC, datetime

import pytest

from soulgit.prompt import assemble

pytestmark = pytest.mark.real

LAYOUTS = 600
NAMES = [".hermes.md", "HERMES.md", "hermes.md", "AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", "TOOLS.md"]
NAMES += [".cursorrules", ".cursor/rules/b.mdc", ".cursor/rules/A.mdc", ".cursor/rules/.c.mdc", ".cursor/rules/d.md"]
CONTENTS = [
    *[b"MARK\n"] * 4,
    b"",
    b" \n",
    b"\xef\xbb\xbf",
    b"\xef\xbb\xbfMARK\r\n",
    b"MARK caf\xe9",
    b"---\nmodel: MARK_front\n---\nMARK\n",
    b"---\nmodel: MARK_front\n---\n",
    b"---\nMARK\n",
]
ASK_HERMES = """
import json, sys
from agent.prompt_builder import build_context_files_prompt
print(json.dumps([build_context_files_prompt(cwd, skip_soul=True) for cwd in json.load(sys.stdin)]))
"""


def lay_out(root, chance):
    """Three nested folders, perhaps a repository, and files whose text says which one they are."""
    folders = [root, root / "repo", root / "repo" / "app"]
    folders[-1].mkdir(parents=True)
    for folder in folders:
        if chance.random() < 0.3:
            (folder / ".git").mkdir() if chance.random() < 0.5 else (folder / ".git").touch()
        for number, name in enumerate(NAMES):
            if chance.random() > (0.12 if "hermes" in name.lower() else 0.3):
                continue
            path, mark = folder / name, f"mark_{folder.name}_{number}".encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            kind = chance.choices(["file", "folder", "link", "broken link"], [12, 1, 1, 1])[0]
            if kind == "folder":
                path.mkdir()
            elif kind != "file":
                path.symlink_to(root / mark.decode())
            if kind in ("file", "link"):
                path.write_bytes(chance.choice(CONTENTS).replace(b"MARK", mark))
    project = chance.choice(folders[1:])
    if chance.random() < 0.1:
        (root / "shortcut").symlink_to(project)
        return root / "shortcut"
    return project


def chosen(context):
    return re.findall(r"^## \S+|mark_\w+", context, re.M)


def test_the_same_files_win(tmp_path, hermes_python):
    chance = random.Random(0)
    projects = [lay_out(tmp_path / str(number), chance) for number in range(LAYOUTS)]
    answer = subprocess.run(
        [hermes_python, "-c", ASK_HERMES], input=json.dumps([*map(str, projects)]), capture_output=True, text=True
    )
    assert answer.returncode == 0, answer.stderr
    theirs = [chosen(context) for context in json.loads(answer.stdout)]
    now = datetime(2026, 1, 1, tzinfo=UTC)
    ours = [chosen(assemble(None, shared=tmp_path, own=None, project=path, now=now).context) for path in projects]
    assert ours == theirs
    never = {"hermes.md", "TOOLS.md", ".cursor/rules/d.md"}
    assert {found[0] for found in theirs if found} == {f"## {name}" for name in NAMES if name not in never}
