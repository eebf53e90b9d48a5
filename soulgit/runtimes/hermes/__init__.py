"""Hermes Agent: a root and its profiles, each with a soul and a `state.db`."""

import json
import re
from itertools import accumulate
from pathlib import Path

from soulgit.runtimes.config import path_variable, read_config, size_setting
from soulgit.runtimes.database import open_database, tables_in
from soulgit.runtimes.hermes.completion import complete
from soulgit.runtimes.hermes.scan import scan
from soulgit.runtimes.limits import cut, not_utf8, warning
from soulgit.runtimes.recent import Recent, text_of, utc
from soulgit.runtimes.runtime import SOUL, Agent, Record, Runtime, agent_id, dig, same_place
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence
from soulgit.soul.finding import Finding

_TABLES = frozenset({"sessions", "messages"})
_DEFAULT_CAP = 20_000
_MOST_HITS = 20
_PROFILE = r"[a-z0-9][a-z0-9_-]{0,63}"
# In these sessions the "user" is a schedule or another agent.
_UNATTENDED = ("cron", "subagent", "tool")
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
# There is no error column. Inside a JSON string these quotes would be escaped, so a tool's output cannot match.
_FAILURE = r'\AError\b|"success": ?false|"exit_code": ?-?[1-9]|"error": ?(?:"[^"]|\{|true)'


def _homes() -> list[Path]:
    homes = [Path.home() / ".hermes"]
    if local := path_variable("LOCALAPPDATA"):
        homes.append(local / "hermes")
    if chosen := path_variable("HERMES_HOME"):
        homes.insert(0, chosen.parent.parent if chosen.parent.name == "profiles" else chosen)
    return homes


def _is_root(folder: Path) -> bool:
    if folder.name == ".hermes" or any(same_place(folder, home) for home in _homes()):
        return True
    marks = ("config.yaml", "memories", "sessions", "skills", "cron", "state.db")
    found = {mark for mark in marks if (folder / mark).exists()}
    return (len(found) >= 4 and "memories" in found) or ("config.yaml" in found and _has_database(folder))


def _has_database(folder: Path) -> bool:
    return tables_in(folder / "state.db") >= _TABLES


def _owns(folder: Path) -> bool:
    return _is_root(folder) or (folder.parent.name == "profiles" and _is_root(folder.parent.parent))


def _agents(home: Path, notes: list[str]) -> list[Agent]:
    if not (_owns(home) or _has_database(home)):
        return []
    if home.parent.name == "profiles":
        return [_profile(home)]
    folders = sorted((home / "profiles").iterdir()) if (home / "profiles").is_dir() else []
    profiles = [_profile(folder) for folder in folders if re.fullmatch(_PROFILE, folder.name) and folder.is_dir()]
    return [Agent("hermes", "hermes", home / SOUL, home), *profiles]


def _profile(folder: Path) -> Agent:
    return Agent("hermes", agent_id("hermes", folder.name), folder / SOUL, folder)


def _read(files: list[Path]) -> Evidence:
    recent = Recent("hermes")
    failure = re.compile(_FAILURE)
    with open_database(files[0]) as database:
        message = database.select(
            "messages", "session_id", "role", "tool_name", "timestamp", tool_call_id="NULL", active="1", compacted="0"
        )
        content = database.select("messages", "content")
        session = database.select("sessions", "id", source="NULL", user_id="NULL")
        rows = database.query(
            f"""SELECT {message}, {session}, CASE role WHEN 'user' THEN {content}
                    WHEN 'tool' THEN substr({content}, 1, 300) || ' ' || substr({content}, -300) END
                FROM messages LEFT JOIN sessions ON sessions.id = session_id ORDER BY messages.rowid DESC"""
        )
        for session_id, role, tool, stamp, call_id, active, compacted, _, source, user, text in rows:
            if not recent.wants_more(database.path):
                break
            if active == 0 and not compacted:
                continue  # The user undid this turn.
            if role == "tool" and recent.is_new(session_id, call_id or (tool, stamp)):
                recent.call(tool, utc(stamp), bool(failure.search(text or "")))
            elif role == "user" and source not in _UNATTENDED and recent.is_new(session_id, stamp, hash(text)):
                words = _words(text)
                if not words.startswith(_SUMMARIES):
                    recent.said(words, f"{source}:{user}" if user else "", utc(stamp))
    return recent.evidence()


def _words(content: object) -> str:
    if isinstance(content, str) and content.startswith("\0json:"):
        try:
            content = json.loads(content.removeprefix("\0json:"))
        except (ValueError, RecursionError):
            return ""
    return text_of(content)


def _check(soul: Soul, home: Path | None) -> list[Finding]:
    if findings := not_utf8("Hermes", soul):
        return findings
    if "\r" in soul.text:
        soul = Soul(soul.text.replace("\r\n", "\n").replace("\r", "\n"), soul.form)
    # Hermes trims before it drops a BOM, so white space after one stays.
    start = 0 if soul.form.bom else len(soul.text) - len(soul.text.lstrip())
    text = soul.text[start:].rstrip()
    if not text:
        return [warning("hermes-drops", "the soul is empty, so Hermes would use its built-in identity")]
    if hits := scan(text, _MOST_HITS):
        starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=start))
        for hit in hits:
            message = f"Hermes 0.19 would block the whole soul: it takes {hit.found} for {hit.taken_for}"
            findings.append(warning("hermes-blocks", message, soul, starts[hit.line]))
    cap = _cap(home)
    if len(text) > cap:
        lost = range(start + int(cap * 0.7), start + len(text) - int(cap * 0.2))
        findings.append(cut("Hermes", soul, lost, len(text), cap, "context_file_max_chars in config.yaml"))
    return findings


def _cap(home: Path | None) -> int:
    """Without a setting the cap grows with the model's window. Where that is not stated either, assume the lowest."""
    settings = read_config(home / "config.yaml", [], _yaml) if home else {}
    window = size_setting(dig(settings, "model", "context_length")) or 0
    scaled = min(max(int(window * 4 * 0.06), _DEFAULT_CAP), 500_000)
    return size_setting(settings.get("context_file_max_chars")) or scaled


def _yaml(text: str) -> object:
    if "context_" not in text:
        return {}  # Most configs set neither limit, and `status` should not wait for a parser.
    import yaml  # type: ignore[import-untyped, unused-ignore]

    try:
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return None


def _mcp(server: Record) -> tuple[str, str]:
    settings = "".join(f"    {key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in server.items())
    return "config.yaml in the Hermes home or profile (~/.hermes/config.yaml)", f"mcp_servers:\n  soulgit:\n{settings}"


RUNTIME = Runtime(
    homes=_homes,
    owns=_owns,
    agents=_agents,
    files=lambda home: [home / "state.db"],
    tables=_TABLES,
    read=_read,
    check=_check,
    restore_note="Hermes conversations begun meanwhile keep the unapproved text; start new ones with /new.",
    complete=complete,
    mcp=_mcp,
)
