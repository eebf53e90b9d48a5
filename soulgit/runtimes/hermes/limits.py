"""What Hermes blocks or cuts as it loads a file."""

from itertools import accumulate
from pathlib import Path

from soulgit.runtimes.config import read_config, size_setting
from soulgit.runtimes.files import Cap
from soulgit.runtimes.hermes import memory
from soulgit.runtimes.hermes.homes import CONFIG, parse_yaml, settings
from soulgit.runtimes.hermes.loads import CONTEXT_NAMES, loads
from soulgit.runtimes.hermes.scan import scan
from soulgit.runtimes.limits import cut, file_warning, not_utf8, past_cap, warning
from soulgit.runtimes.runtime import Agent, dig, same_place
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding

_DEFAULT_CAP = 20_000
_MOST_HITS = 20
_SETTING = f"context_file_max_chars in {CONFIG}"


def check(soul: Soul, home: Path | None) -> list[Finding]:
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
    cap = _context_cap(home)
    if len(text) > cap:
        lost = range(start + int(cap * 0.7), start + len(text) - int(cap * 0.2))
        findings.append(cut("Hermes", soul, lost, len(text), cap, _SETTING))
    return findings


def cap(agent: Agent, file: Path) -> Cap | None:
    if file == agent.soul:
        return Cap(_context_cap(agent.home), _SETTING)
    if memory.is_memory(agent, file):
        key, default = memory.LIMITS[file.name]
        limit = _size_in_quotes_or_not(dig(settings(agent.home, []), "memory", key)) or default
        return Cap(limit, f"memory.{key} in {CONFIG}", "refuses")
    if _is_project_file(agent, file):
        # The heading that Hermes puts above the text counts too.
        return Cap(max(0, _context_cap(agent.home) - len(f"## {file.name}\n\n")), _SETTING)
    return None


def _is_project_file(agent: Agent, file: Path) -> bool:
    if file.name not in CONTEXT_NAMES and file.suffix != ".mdc":
        return False
    places = [usual.place or agent.soul.parent / usual.name for usual in loads(agent).files if usual.tier == "review"]
    return any(same_place(file, place) or same_place(file.parent, place) for place in places)


def check_file(agent: Agent, file: Path, data: bytes) -> list[Finding]:
    limit = cap(agent, file)
    if limit is None:
        return []
    try:
        text = data.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        return [file_warning("hermes-drops", file, f"Hermes cannot read {file.name}; save it as UTF-8")]
    findings = past_cap("Hermes", file, len(text.strip()), limit)
    if memory.is_memory(agent, file):
        key = memory.LIMITS[file.name][0]
        if isinstance(dig(settings(agent.home, []), "memory", key), str):
            message = f"Hermes 0.19 cannot use {file.name} while {limit.setting} is in quotes; write a plain number"
            findings.append(file_warning("hermes-drops", file, message))
        return findings
    for hit in scan(text.removeprefix("\ufeff"), _MOST_HITS):
        message = f"Hermes 0.19 would block all of {file.name}: it takes {hit.found} for {hit.taken_for}"
        findings.append(file_warning("hermes-blocks", file, message, hit.line + 1))
    return findings


def _context_cap(home: Path | None) -> int:
    """Without a setting the cap grows with the model's window. Where that is not stated either, assume the lowest."""
    if home is None:
        return _DEFAULT_CAP
    config = read_config(home / CONFIG, [], _limits_in)
    window = _size_in_quotes_or_not(dig(config, "model", "context_length")) or 0
    scaled = min(max(int(window * 4 * 0.06), _DEFAULT_CAP), 500_000)
    return size_setting(config.get("context_file_max_chars")) or scaled


def _size_in_quotes_or_not(value: object) -> int | None:
    """Not for `context_file_max_chars`, which Hermes ignores if it is quoted."""
    if isinstance(value, str) and value.strip().isdecimal():
        value = float(value)
    return size_setting(value)


def _limits_in(text: str) -> object:
    if "context_" not in text:
        return {}  # Most configs set neither limit, and `status` should not wait for a parser.
    return parse_yaml(text)
