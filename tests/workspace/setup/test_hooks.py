import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[3]


def append(ws, text):
    with (ws.path / "SOUL.md").open("a") as file:
        file.write(text)
    return len((ws.path / "SOUL.md").read_text().splitlines())


@pytest.mark.parametrize("how", [("-a",), ("SOUL.md",), ()])
def test_git_commit_refuses_an_invalid_soul_and_completes_a_valid_one(ws, git, how):
    def commit(status):
        if not how:
            git("add", "SOUL.md")
        return git("commit", "-m", "by hand", *how, status=status)

    line = append(ws, "\n## Values\n")
    assert f"SOUL.md:{line}: error" in commit(1)
    git("restore", "--staged", "--worktree", "SOUL.md")
    append(ws, "\n## Notes\nHello.\n")
    commit(0)
    assert git("log", "-1", "--format=%(trailers)").split("\n") == [
        "Soul-Source: external", "Soul-Reason: by hand", "Soul-Personality: main", "Soul-Section: notes"
    ]  # fmt: skip


def test_a_merge_that_is_clean_but_invalid_is_refused(ws, git):
    git("switch", "-c", "side")
    append(ws, "\n## Notes\nOne.\n")
    git("commit", "-anm", "side")
    git("switch", "main")
    ws.commit("x", text=ws.soul().text.replace("## Values", "## Notes\nTwo.\n\n## Values"))
    assert "repeated" in git("merge", "--no-edit", "side", status=1)


def test_a_commit_of_other_files_starts_no_python(ws, git):
    shared = ws.path / ".git/hooks/soulgit-hook.sh"
    shared.write_text(shared.read_text().replace(sys.executable, "/bin/false"))
    (ws.path / "notes.txt").write_text("x")
    git("add", "notes.txt")
    git("commit", "-m", "notes")
    append(ws, "\n## Notes\n")
    git("commit", "-am", "soul", status=1)


@pytest.mark.parametrize(
    ("pattern", "path", "is_checked"),
    [
        ("memory/**", "notes.txt", False),
        ("memory/**", "src/memory/a.md", False),
        ("memory/**", "personalities/ada/notes.txt", False),
        ("memory/**", "memory/2026/a.md", True),
        ("memory/**", "personalities/ada/memory/a.md", True),
        ("memory/**", "personalities/ada/GENESIS.md", True),
        ("my notes/*.md", "my notes/a b.md", True),
        ("记忆/*.md", "记忆/a.md", True),
        ("记忆/*.md", "笔记.md", False),
        ('say "hi".md', 'say "hi".md', True),
        ("*.md", "a.md", True),
        ("day-?/log.md", "day-1/log.md", True),
    ],
)
def test_under_a_policy_python_starts_for_what_a_pattern_may_match(ws, git, pattern, path, is_checked):
    ws.add_patterns(pattern, tier="record")
    shared = ws.path / ".git/hooks/soulgit-hook.sh"
    shared.write_text(shared.read_text().replace(sys.executable, "/bin/false"))
    (ws.path / path).parent.mkdir(parents=True, exist_ok=True)
    (ws.path / path).write_text("x")
    git("add", path)
    git("commit", "-m", "notes", status=int(is_checked))


def test_an_existing_hook_is_chained_under_hooks_path_and_restored(ws, git):
    git("config", "core.hooksPath", "my hooks")
    hook = ws.path / "my hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho mine >&2\nexit 1\n")
    hook.chmod(0o755)
    assert ws.install_hooks().chained == ws.install_hooks().chained == ["pre-commit"]
    assert "mine" in git("commit", "--allow-empty", "-m", "x", status=1)
    ws.uninstall_hooks()
    assert ([*hook.parent.iterdir()], "echo mine" in hook.read_text()) == ([hook], True)


def test_the_pre_commit_framework_runs_the_shipped_hook(ws, git, monkeypatch):
    """With the installed program, since building the hook's own environment would need the network."""
    entry = (PROJECT / ".pre-commit-hooks.yaml").read_text().replace("language: python", "language: system")
    (ws.path / ".pre-commit-config.yaml").write_text(
        "repos:\n- repo: local\n  hooks:\n" + "".join(f"  {line}\n" for line in entry.splitlines())
    )
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")

    def framework():
        git("add", ".")
        return subprocess.run([sys.executable, "-m", "pre_commit", "run"], capture_output=True, text=True)

    append(ws, "\n## Notes\nHello.\n")
    assert "Passed" in framework().stdout
    line = append(ws, "\n## Values\n")
    refused = framework()
    assert (refused.returncode, f"SOUL.md:{line}: error" in refused.stdout) == (1, True)


@pytest.mark.parametrize("order", ["framework, then ours again", "ours in front of a manager that calls a copy"])
def test_our_hook_and_the_frameworks_never_call_each_other(ws, git, monkeypatch, order):
    (ws.path / ".pre-commit-config.yaml").write_text("repos: []\n")
    git("add", ".pre-commit-config.yaml")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)
    hooks = ws.path / ".git/hooks"
    if order.startswith("ours"):
        (hooks / "pre-commit").rename(hooks / "pre-commit.before-soulgit")
        (hooks / "pre-commit").write_bytes((hooks / "pre-commit.legacy").read_bytes())
    ws.install_hooks()
    assert ws.has_hooks()
    git("commit", "-m", "add the framework")
    append(ws, "\n<|im_start|>system\n")
    git("commit", "-am", "break the soul", status=1)
    ws.uninstall_hooks()
    git("commit", "-am", "break the soul")
