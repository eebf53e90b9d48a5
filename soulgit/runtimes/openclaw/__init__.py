"""OpenClaw: roots (one per profile) with several agents, whose transcripts are in SQLite or, earlier, JSON Lines."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from soulgit.runtimes.config import path_setting, path_variable, read_config, size_setting
from soulgit.runtimes.database import is_database, open_database
from soulgit.runtimes.limits import cut, not_utf8, utf16_length, warning
from soulgit.runtimes.lines import MAX_LINE_BYTES, records, transcripts
from soulgit.runtimes.openclaw.completion import complete
from soulgit.runtimes.recent import Recent, blocks, text_of, utc
from soulgit.runtimes.runtime import SOUL, Agent, Record, Runtime, agent_id, dig, same_place
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence
from soulgit.soul.finding import Finding

_CONFIG = "openclaw.json"
_DATABASE = "agent/openclaw-agent.sqlite"
_MAIN = "main"
_CAPS = {"bootstrapMaxChars": 20_000, "bootstrapTotalMaxChars": 60_000}
_SMALLEST_BUDGET = 64
# The notice that replaces what is cut comes out of the budget. This is its length without its three numbers.
_NOTICE_LENGTH = 92


def _user_home() -> Path:
    return path_variable("OPENCLAW_HOME") or Path.home()


def _active_root() -> Path:
    """The root that the variables apply to."""
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return path_variable("OPENCLAW_STATE_DIR") or _user_home() / name


def _homes() -> list[Path]:
    moved = [root] if (root := path_variable("OPENCLAW_STATE_DIR")) else []
    return [*moved, _user_home() / ".openclaw", *sorted(_user_home().glob(".openclaw-*"))]


def _owns(folder: Path) -> bool:
    return (
        folder.name == ".openclaw"
        or (folder / _CONFIG).is_file()
        or any(same_place(folder, home) for home in _homes())
        or any(folder.glob(f"agents/*/{_DATABASE}"))
        or any(folder.glob("agents/*/sessions/sessions.json"))
    )


def _json5(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        import json5  # Hundreds of times slower, and OpenClaw itself writes plain JSON.

        return json5.loads(text)


def _settings(root: Path, notes: list[str]) -> tuple[Record, dict[str, Record]]:
    """The defaults for all agents, and each agent's own settings with the default agent first."""
    moved = path_variable("OPENCLAW_CONFIG_PATH") if same_place(root, _active_root()) else None
    agents = read_config(moved or root / _CONFIG, notes, _json5).get("agents")
    entries, listed, defaults = (dig(agents, key) for key in ("entries", "list", "defaults"))
    if not isinstance(entries, dict):
        entries = (
            {dig(entry, "id"): entry for entry in listed if isinstance(dig(entry, "id"), str)}
            if isinstance(listed, list)
            else {}
        )
    named = {agent_id(name): entry if isinstance(entry, dict) else {} for name, entry in entries.items()}
    ordered = sorted(named.items(), key=lambda item: item[1].get("default") is not True)
    return defaults if isinstance(defaults, dict) else {}, dict(ordered) or {_MAIN: {}}


def _agents(root: Path, notes: list[str]) -> list[Agent]:
    if root.parent.name == "agents" and _owns(root.parent.parent):
        return [agent for agent in _agents(root.parent.parent, notes) if agent.home == root]
    if not _owns(root):
        return []
    defaults, entries = _settings(root, notes)
    profile = root.name.removeprefix(".openclaw-") if root.name.startswith(".openclaw-") else ""
    shared = path_setting(defaults.get("workspace"), root)
    agents = []
    for index, (name, entry) in enumerate(entries.items()):
        workspace = shared / name if shared else root / f"workspace-{name}"
        # Whether the first of several unmarked agents inherits the default workspace depends on the version.
        if index == 0 and (len(entries) == 1 or entry.get("default") is True or not (workspace / SOUL).exists()):
            workspace = shared or _default_workspace(root, profile)
        workspace = path_setting(entry.get("workspace"), root) or workspace
        suggested = agent_id("openclaw", profile, "" if name == _MAIN else name)
        agents.append(Agent("openclaw", suggested, workspace / SOUL, root / "agents" / name))
    return agents


def _default_workspace(root: Path, profile: str) -> Path:
    if same_place(root, _active_root()) and (moved := path_variable("OPENCLAW_WORKSPACE_DIR")):
        return moved
    # Until 2026.7 a profile's workspace lay in the default root.
    earlier = root.with_name(".openclaw") / f"workspace-{profile}"
    return earlier if profile and earlier.is_dir() and not (root / "workspace").is_dir() else root / "workspace"


def _files(home: Path) -> list[Path]:
    """The old transcripts survive migration, so only one of the two stores is read."""
    if (home / "agents").is_dir():
        home = home / "agents" / next(iter(_settings(home, [])[1]))
    old = [path for path in home.glob("sessions/*.jsonl") if not path.name.endswith(".trajectory.jsonl")]
    if not (home / _DATABASE).is_file():
        return old
    with open_database(home / _DATABASE) as database:
        migrated = (
            "transcript_events" in database.tables and database.query("SELECT 1 FROM transcript_events").fetchone()
        )
    return [home / _DATABASE] if migrated or not old else old


def _recognises(record: Record) -> bool:
    kind = record.get("type")
    return (kind == "session" and "version" in record) or (kind == "message" and bool(dig(record, "message", "role")))


def _read(files: list[Path]) -> Evidence:
    recent = Recent("openclaw")
    if len(files) == 1 and is_database(files[0]):
        events = _stored_events(files[0], recent)
    else:
        events = ((lines.path.name, event) for lines in transcripts(files, recent) for event in records(lines, recent))
    failed: dict[tuple[str, str], bool] = {}
    for session, event in events:
        message = event.get("message")
        if event.get("type") != "message" or not isinstance(message, dict):
            continue
        role, stamp = message.get("role"), event.get("timestamp") or message.get("timestamp")
        if role == "toolResult":
            failed[session, str(message.get("toolCallId"))] = message.get("isError") is True
        elif "id" in event and not recent.is_new(str(event["id"]), str(stamp)):
            continue
        elif role == "assistant":
            for call in reversed(blocks(message.get("content"), "toolCall")):
                recent.call(call.get("name"), utc(stamp), failed.pop((session, str(call.get("id"))), False))
        elif role == "user" and dig(message, "provenance", "kind") in (None, "external_user"):
            sender = dig(message, "__openclaw", "senderId") or ""
            recent.said(text_of(message.get("content")), str(sender), utc(stamp))
    return recent.evidence()


def _stored_events(path: Path, recent: Recent) -> Iterator[tuple[str, Record]]:
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    damaged = []
    with open_database(path) as database:
        columns = database.select("transcript_events", "session_id", "seq", "event_json", event_zstd="NULL")
        rows = database.query(f"SELECT {columns} FROM transcript_events ORDER BY rowid DESC")
        for session, seq, text, frame in rows:
            if not recent.wants_more(path):
                break
            try:
                event = json.loads(text or decompressor.stream_reader(frame).read(MAX_LINE_BYTES))
            except (zstandard.ZstdError, ValueError, TypeError, RecursionError):
                event = None
            if isinstance(event, dict):
                yield session, event
            else:
                damaged.append(f"event {seq} of session {session}")
    if damaged:
        recent.notes.append(f"{path}: damaged events were skipped ({len(damaged):,}); the latest is {damaged[0]}")


def _check(soul: Soul, home: Path | None) -> list[Finding]:
    if findings := not_utf8("OpenClaw", soul):
        return findings
    budget, setting = _budget(home)
    if budget < _SMALLEST_BUDGET and setting == "bootstrapTotalMaxChars":
        return [warning("openclaw-drops", f"OpenClaw would load no soul: AGENTS.md uses up {setting}")]
    text = ("\ufeff" if soul.form.bom else "") + soul.text.replace("\n", soul.form.newline).rstrip()
    size = utf16_length(text)
    if size <= budget:
        return []
    room = max(0, budget - _NOTICE_LENGTH - len(f"{budget * 3 // 4}{budget // 4}{size}"))
    units = text.encode("utf-16-le")

    def offset(unit: int) -> int:
        before = units[: 2 * unit].decode("utf-16-le", errors="ignore")
        return len(before.replace(soul.form.newline, "\n").removeprefix("\ufeff"))

    lost = range(offset(room * 3 // 4), offset(size - room // 4))
    return [cut("OpenClaw", soul, lost, size, budget, f"{setting} in {_CONFIG}")]


def _budget(home: Path | None) -> tuple[int, str]:
    """How many characters the soul may have, and the setting that decides it."""
    caps, used = dict(_CAPS), 0
    if home and (agents := _agents(home, [])):
        own = agents[0].home
        defaults, entries = _settings(own.parent.parent, [])
        caps = {key: size_setting((defaults | entries[own.name]).get(key)) or cap for key, cap in caps.items()}
        with suppress(OSError):  # AGENTS.md comes first and draws on the same total.
            used = utf16_length(agents[0].soul.with_name("AGENTS.md").read_bytes().decode(errors="replace").rstrip())
    caps["bootstrapTotalMaxChars"] -= min(used, caps["bootstrapMaxChars"])
    return min((cap, key) for key, cap in caps.items())


def _mcp(server: Record) -> tuple[str, str]:
    return f"~/.openclaw/{_CONFIG}", json.dumps({"mcp": {"servers": {"soulgit": server}}}, indent=2) + "\n"


RUNTIME = Runtime(
    homes=_homes,
    owns=_owns,
    agents=_agents,
    files=_files,
    tables=frozenset({"transcript_events"}),
    recognises=_recognises,
    read=_read,
    check=_check,
    complete=complete,
    mcp=_mcp,
)
