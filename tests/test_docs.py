"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / page).read_text(), re.M | re.S)


def run_console(page):
    """Run each `$` line. Every line shown under it must be part of what it printed."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    steps = [
        step.splitlines() for block in blocks(page, "console") for step in re.split(r"^\$ ", block, flags=re.M)[1:]
    ]
    assert steps
    folder = Path.cwd()
    for command, *shown in steps:
        if command.startswith("cd "):
            folder /= command[3:]
            continue
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        assert all(line.strip() in done.stdout for line in shown), (command, done.stdout)


@pytest.fixture
def hermes(home, monkeypatch):
    """An agent, and stand-ins for the service managers, so that the machine's own are never reached."""
    (home / ".hermes").mkdir(), (home / "bin").mkdir()
    (home / ".hermes/SOUL.md").write_text("# Hermes\n\n## Boundaries\n- Never share customer records.\n")
    for name in ("systemctl", "launchctl"):
        (home / "bin" / name).write_text("#!/bin/sh\nexit 1\n")
        (home / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")


def test_the_readme_guards_an_agent(hermes, cli):
    cli("setup", "--yes")
    run_console("README.md")


def test_the_setup_page(hermes):
    run_console("docs/setup.md")


def test_the_tutorial():
    run_console("docs/tutorial.md")


def test_the_python_examples():
    examples = blocks("docs/python-api.md", "python")
    assert examples
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True)


@pytest.mark.parametrize("name", generate.PAGES)
def test_a_generated_page_is_current(name):
    assert (PROJECT / "docs" / name).read_text() == generate.PAGES[name](), "run `make docs`"


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!\w+:|#)([^)#]+)", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_command_and_option_that_a_page_or_a_hint_names_exists():
    known = {
        name: {flag for flags, _, _ in generate.parameters(c) for flag in flags} for name, c in generate.commands()
    }
    for name in list(known):
        known.setdefault(name.split()[0], set())
    wrong = []
    for file in (*PAGES, *(PROJECT / "soulgit").rglob("*.py"), *(PROJECT / "skills").rglob("*.md")):
        for quoted in re.findall(r"(?:`|^\$ )soulgit ([a-z][^`\n|#;&{]*)", file.read_text(), re.M):
            words = quoted.split()
            name = " ".join(words[:2]) if " ".join(words[:2]) in known else words[0]
            flags = {word.strip("[],") for word in words if word.lstrip("[").startswith("--")} - {"--json", "--help"}
            if name != "hook" and (name not in known or not flags <= known[name]):
                wrong.append((file.name, quoted))
    assert wrong == []
