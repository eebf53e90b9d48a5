"""The warnings that several runtimes share."""

from pathlib import Path

from soulgit.runtimes.files import Cap
from soulgit.runtimes.runtime import SOUL
from soulgit.soul.document import Section, Soul
from soulgit.soul.finding import Finding

_SECTIONS_NAMED = 12


def warning(rule: str, message: str, soul: Soul | None = None, offset: int = 0) -> Finding:
    """A finding about the whole file or, given `soul`, about the text at `offset`."""
    if soul is None:
        return Finding(SOUL, rule, "warning", None, None, message)
    section = next((section.key for section in soul.sections if section.start <= offset < section.end), None)
    return Finding(SOUL, rule, "warning", soul.line_at(offset), section, message)


def not_utf8(runtime: str, soul: Soul) -> list[Finding]:
    if soul.form.codec == "utf-8":
        return []
    message = f"{runtime} reads only UTF-8 and would load no soul from {soul.form.codec.upper()}; save it as UTF-8"
    return [warning(f"{runtime.lower()}-drops", message)]


def utf16_length(text: str) -> int:
    """A text's length as JavaScript counts it."""
    return len(text.encode("utf-16-le")) // 2


def cut(runtime: str, soul: Soul, lost: range, size: int, limit: int, setting: str) -> Finding:
    """The warning that the characters at `lost` never reach the model."""
    names = [
        _name(section, whole=lost.start <= section.start and section.start + len(section.text.rstrip()) <= lost.stop)
        for section in soul.sections
        if soul.text[max(section.start, lost.start) : min(section.end, lost.stop)].strip()
    ]
    if len(names) > _SECTIONS_NAMED:
        names[_SECTIONS_NAMED - 2 : -1] = [f"{len(names) - _SECTIONS_NAMED + 1} more sections"]
    lines = f"lines {soul.line_at(lost.start)} to {soul.line_at(lost.stop - 1)}"
    message = (
        f"{runtime} would cut {lines}{': ' if names else ''}{', '.join(names)}. "
        f"The soul has {size:,} characters and the limit is {limit:,}; shorten it or raise {setting}"
    )
    return warning(f"{runtime.lower()}-cuts", message, soul, lost.start)


def file_warning(rule: str, file: Path, message: str, line: int | None = None) -> Finding:
    return Finding(file.name, rule, "warning", line, None, message)


def past_cap(runtime: str, file: Path, size: int, cap: Cap | None) -> list[Finding]:
    """The warning that a file other than the soul is too long, if it is."""
    if cap is None or size <= cap.limit:
        return []
    action = {"cuts": "cut", "refuses": "refuse to add to", "drops": "leave out"}[cap.effect]
    message = f"{runtime} would {action} {file.name}: it has {size:,} {cap.unit} and the limit is {cap.limit:,}"
    if cap.others_use:
        message += f", since the files before it use {cap.others_use:,} of the {cap.total:,} that all share"
    message += "; shorten it"
    if cap.setting:
        message += f" or raise {cap.setting}"
    return [file_warning(f"{runtime.lower().replace(' ', '-')}-{cap.effect}", file, message)]


def _name(section: Section, whole: bool) -> str:
    name = section.title[:80] or "the opening text"
    return name if whole else f"part of {name}"
