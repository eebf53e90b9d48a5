"""The warnings that several runtimes share."""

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


def _name(section: Section, whole: bool) -> str:
    name = section.title[:80] or "the opening text"
    return name if whole else f"part of {name}"
