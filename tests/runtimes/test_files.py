"""What each runtime loads besides the soul, what is never guarded, and the caps and locks on those files."""

import json

import pytest

from soulgit.errors import SoulgitError
from soulgit.runtimes import agents_at, check_files, file_lock, in_shape, loaded_files, never_guarded, size_cap

SOULS = {
    "hermes": ".hermes/SOUL.md",
    "openclaw": ".openclaw/workspace/SOUL.md",
    "nanobot": ".nanobot/workspace/SOUL.md",
    "automaton": ".automaton/SOUL.md",
    "claude-code": "app/CLAUDE.md",
    "file": "kit.md",
}


@pytest.fixture
def agent_of(home, write):
    return lambda runtime, text="# Kit\n": agents_at(write(home / SOULS[runtime], text))[0]


def present(agent):
    files = loaded_files(agent).files
    return {name: (file, usual.tier) for usual in files for name, file in usual.matches(agent.soul.parent)}


@pytest.mark.parametrize("runtime", SOULS)
def test_usual_files_are_never_the_soul_or_private(agent_of, runtime):
    agent = agent_of(runtime)
    loads = loaded_files(agent)
    assert bool(loads.files) == bool(loads.unguardable) == (runtime != "file")
    for usual in loads.files:
        place = usual.place or agent.soul.parent / usual.name
        assert place != agent.soul and never_guarded(agent)(place) is None
        assert not usual.pattern.startswith(("/", "..", ".git"))


def test_hermes_working_folder(home, write, agent_of):
    agent = agent_of("hermes")
    assert present(agent) == {}
    in_home = write(home / "AGENTS.md")
    assert present(agent) == {"project/AGENTS.md": (in_home, "review")}
    write(home / ".hermes/config.yaml", "terminal:\n  cwd: ~/repo/app\nskills:\n  external_dirs: ~/more\n")
    (home / "repo/.git").mkdir(parents=True)
    expected = {
        "project/agents.md": (write(home / "repo/app/agents.md"), "review"),
        "project/.cursor/rules/a.mdc": (write(home / "repo/app/.cursor/rules/a.mdc"), "review"),
        "project-root/HERMES.md": (write(home / "repo/HERMES.md"), "review"),
        "extra-skills/home/more/pay/SKILL.md": (write(home / "more/pay/SKILL.md"), "record"),
    }
    assert present(agent) == expected
    write(home / ".hermes/config.yaml", "terminal: {cwd: ~/.hermes/work}\n")
    assert "is not on this machine" in loaded_files(agent).unguardable[-1]
    inner = write(home / ".hermes/work/AGENTS.md")
    assert present(agent) == {"work/AGENTS.md": (inner, "review")}


def test_openclaws_skills_and_memory(home, write, agent_of):
    names = {
        "memory/2026-03-01.md": ".openclaw/workspace/memory/2026-03-01.md",
        "shared-skills/a/SKILL.md": ".openclaw/skills/a/SKILL.md",
        "workshop-skills/b/SKILL.md": ".openclaw/agents/main/agent/workshop-skills/b/SKILL.md",
        "personal-skills/c/run.sh": ".agents/skills/c/run.sh",
    }
    expected = {name: (write(home / path), "record") for name, path in names.items()}
    assert present(agent_of("openclaw")) == expected


def test_claude_codes_imports(home, write, agent_of):
    text = (
        "See @docs/style.md, `@a.md` or me@a.md.\n@docs/style.md @~/my\\ notes.md @.env @README.md\n```\n@a.md\n```\n"
    )
    agent = agent_of("claude-code", text)
    for name in ("a.md", ".env"):
        write(home / "app" / name)
    expected = {
        "docs/style.md": (write(home / "app/docs/style.md", "@../CLAUDE.md @deep.md#part"), "review"),
        "docs/deep.md": (write(home / "app/docs/deep.md"), "review"),
        "README.md": (write(home / "app/README.md"), "record"),
        "imports/home/my notes.md": (write(home / "my notes.md"), "review"),
        "user/CLAUDE.md": (write(home / ".claude/CLAUDE.md"), "review"),
        ".claude/rules/a/b.md": (write(home / "app/.claude/rules/a/b.md"), "review"),
        "auto-memory/MEMORY.md": (write(agent.home / "memory/MEMORY.md", "- a\n" * 201), "record"),
    }
    assert present(agent) == expected
    assert ".env is imported" in loaded_files(agent).unguardable[-1]
    assert home / "app/docs/style.md" in loaded_files(agent).depends_on
    assert [(found.path, found.rule) for found in check_files(agent)] == [("auto-memory/MEMORY.md", "claude-code-cuts")]


@pytest.mark.parametrize(
    ("runtime", "private", "open_"),
    [
        ("file", ".env a/.ENV.local x.db x.sqlite-wal .ssh/config id_rsa s/k.pem", ".env.example id_rsa.pub a.db/b.md"),
        ("hermes", "config.yaml pairing/a.json skills/.usage.json memories/USER.md.lock", "skills/a/config.yaml"),
        ("hermes", "profiles/b/SOUL.md state.db sessions/a.json auth.json", "skills/cron/SKILL.md"),
        ("openclaw", "../openclaw.json ../part.json5 ../credentials/a ../agents/a/sessions/b", "memory/sessions.md"),
        ("nanobot", "../config.json memory/history.jsonl sessions/a.jsonl .nanobot/workspace-id", "memory/MEMORY.md"),
        ("automaton", "wallet.json config.json automaton.json", "constitution.md"),
        ("claude-code", ".claude/settings.local.json .mcp.json ../.claude/.credentials.json", "settings.json"),
    ],
)
def test_private_files(home, write, agent_of, runtime, private, open_):
    write(home / ".openclaw/openclaw.json", '{"$include": "part.json5"}')
    agent = agent_of(runtime)
    reason = never_guarded(agent)
    names = [*private.split(), *open_.split()]
    assert [name for name in names if reason(agent.soul.parent / name) is None] == open_.split()


def test_a_link_does_not_hide_a_private_file(home, write, agent_of):
    agent = agent_of("hermes")
    write(home / ".hermes/skills/a/SKILL.md")
    (home / ".hermes/skills/a/notes.md").symlink_to(write(home / ".hermes/config.yaml", ""))
    (home / ".hermes/skills/b").symlink_to(home / ".hermes")
    assert all(never_guarded(agent)(home / ".hermes/skills" / name) for name in ("a/notes.md", "b/config.yaml"))


def test_hermes_caps(home, write, agent_of):
    agent = agent_of("hermes")
    write(home / ".hermes/config.yaml", "context_file_max_chars: 500\nmemory: {user_char_limit: 50}\n")
    write(home / ".hermes/memories/USER.md", "x" * 51)
    write(home / ".hermes/memories/MEMORY.md", "x" * 2200 + "\n")
    write(home / "AGENTS.md", "x" * 499)
    write(home / "CLAUDE.md", "\n\nNever pretend to be human.")
    assert [(found.path, found.rule, found.line) for found in check_files(agent)] == [
        ("memories/USER.md", "hermes-refuses", None),
        ("project/AGENTS.md", "hermes-cuts", None),
        ("project/CLAUDE.md", "hermes-blocks", 3),
    ]
    assert size_cap(agent, agent.soul).limit == 500
    assert size_cap(agent, home / ".hermes/skills/a/AGENTS.md") is None


def test_openclaws_files_share_a_total(home, write, agent_of):
    agent = agent_of("openclaw", "x" * 3000)
    folder = agent.soul.parent
    write(home / ".openclaw/openclaw.json", json.dumps({"agents": {"defaults": {"bootstrapTotalMaxChars": 9000}}}))
    for name, text in (
        ("AGENTS.md", "🙂" * 500),
        ("IDENTITY.md", ""),
        ("USER.md", "x" * 4001),
        ("MEMORY.md", "x" * 1001),
    ):
        write(folder / name, text)
    cap = size_cap(agent, folder / "MEMORY.md")
    assert (cap.limit, cap.total, cap.others_use) == (1000, 9000, 8000)
    user, memory = check_files(agent)
    assert "raise" not in user.message and "raise bootstrapTotalMaxChars" in memory.message


def test_hermes_memory_lock(home, write, agent_of, snapshot):
    agent = agent_of("hermes")
    memory = home / ".hermes/memories/MEMORY.md"
    with file_lock(agent, memory), file_lock(agent, agent.soul):
        assert list(snapshot(home)) == [agent.soul] and not memory.parent.exists()
    write(memory)
    with file_lock(agent, memory), pytest.raises(SoulgitError) as raised, file_lock(agent, memory, timeout=0.02):
        pass
    assert raised.value.code == "runtime_busy"
    with file_lock(agent, memory, timeout=0):
        assert sorted(path.name for path in memory.parent.iterdir()) == ["MEMORY.md", "MEMORY.md.lock"]


@pytest.mark.parametrize(
    ("text", "shaped"),
    [("§\na\n§\n§\nb § c\n\n§\n", "a\n§\nb § c"), ("a\n§\nb\n", None), ("a\r\n§\r\nb\r\n", None), ("§\n", "")],
)
def test_hermes_memory_keeps_its_shape(home, agent_of, text, shaped):
    agent = agent_of("hermes")
    assert in_shape(agent, home / ".hermes/memories/USER.md", text.encode()).decode() == (
        text if shaped is None else shaped
    )
    assert in_shape(agent, home / ".hermes/skills/USER.md", text.encode()) == text.encode()


def test_hermes_sizes_in_quotes(home, write, agent_of):
    agent = agent_of("hermes")
    write(home / ".hermes/config.yaml", "model: {context_length: '200000'}\nmemory: {memory_char_limit: '3000'}\n")
    write(home / ".hermes/memories/MEMORY.md", "x" * 2500)
    [found] = check_files(agent)
    assert "memory.memory_char_limit in config.yaml is in quotes" in found.message
    assert size_cap(agent, agent.soul).limit == 48_000
