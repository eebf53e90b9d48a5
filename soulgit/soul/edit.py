"""Edits that change no byte outside their target."""

import re
from difflib import get_close_matches

from soulgit.errors import SoulgitError
from soulgit.soul.document import Section, Soul
from soulgit.soul.rules import SPACE, Part, split_parts
from soulgit.soul.schema import FIELDS, PREAMBLE, PROSE_SECTIONS, STANDARD_SECTIONS, section_key

_NUMBER = re.compile(r"\d+")
_TYPED_MARKER = re.compile(rf"[-*+•]{SPACE}+")


def find_section(soul: Soul, name: str, advice: str = "") -> Section:
    if section := soul.section(name):
        return section
    close = get_close_matches(section_key(name)[:100], [*soul.by_key, *STANDARD_SECTIONS], n=1, cutoff=0.6)
    known = f"did you mean `{close[0]}`?" if close else f"its sections are {', '.join(list(soul.by_key)[:50])}."
    raise SoulgitError("no_section", f"the soul has no section {name!r}", known + advice)


def set_section(soul: Soul, name: str, text: str, create: bool = False) -> Soul:
    """Replace a section's text, keeping the blank lines around it."""
    soul, section = ensure_section(soul, name, create)
    text = text.replace("\r\n", "\n").strip("\n").rstrip()
    body = section.body
    if not body.strip():
        return _insert_first(soul, section, text) if text else soul
    start = body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1
    end = _line_end(body, len(body.rstrip()))
    if not text:
        start, end = 0, min(end + 1, len(body))
    return _splice_body(soul, section, start, end, text)


def add_rule(soul: Soul, name: str, text: str, create: bool = False) -> Soul:
    """Add a rule in the section's own style: after its last list item, else as a paragraph."""
    text = _one_rule(text)
    soul, section = ensure_section(soul, name, create)
    wanted = " ".join(text.split())
    if any(rule.text == wanted and not rule.hidden for rule in section.rules):
        return soul
    own = _above_subheadings(section)
    parts = own.parts
    items = [index for index, part in enumerate(parts) if part.kind == "item" and not part.hidden]
    if items:
        edited = _insert_after(soul, own, _end_of_item(own, items[-1]), _next_marker(parts, items) + text)
    else:
        is_prose = section.key in PROSE_SECTIONS or (bool(own.rules) and section.key not in STANDARD_SECTIONS)
        edited = _append(soul, own, text if is_prose and _reads_as_prose(text) else f"- {text}")
    if _visible_rules(edited.by_key[section.key]) <= _visible_rules(section):
        raise SoulgitError(
            "bad_rule",
            f"the new rule would not show in {section.title or 'the preamble'}: markup hides it",
            "close the section's code fence or comment with `soulgit edit`, and give the rule as plain text",
        )
    return edited


def remove_rule(soul: Soul, name: str, text: str) -> Soul:
    """Remove the one rule that is `text`, or that contains it."""
    section = find_section(soul, name)
    start, end = _find_rule(section, text)
    others = [(rule.text, rule.hidden) for rule in section.rules if not start <= rule.start < end]
    body = section.body
    line_start, line_end = body.rfind("\n", 0, start) + 1, _line_end(body, end)
    if body[end:line_end].strip():
        end = line_end - len(body[end:line_end].lstrip())
    elif body[line_start:start].strip():
        start = line_start + len(body[line_start:start].rstrip())
    elif line_end == len(body):
        start, end = max(line_start - 1, 0), line_end
    else:
        start, end = line_start, line_end + 1
        if body[:start].endswith("\n\n") and body[end : end + 1] in ("\n", ""):
            start -= 1
    # A blank line keeps the neighbours apart where they would run into one sentence.
    for filling in ("", "\n"):
        edited = _splice_body(soul, section, start, end, filling)
        if [(rule.text, rule.hidden) for rule in edited.by_key[section.key].rules] == others:
            return edited
    cause = f"removing that rule would change how the rest of {section.title or 'the preamble'} reads"
    raise SoulgitError("bad_rule", cause, "remove it with `soulgit edit`, and mend the markup around it")


def replace_rule(soul: Soul, name: str, old: str, new: str) -> Soul:
    section = find_section(soul, name)
    start, end = _find_rule(section, old)
    marker = next(rule.marker.lstrip() for rule in section.rules if rule.start == start)
    return _splice_body(soul, section, start + len(marker), end, _one_rule(new))


def set_reflection_line(soul: Soul, key: str, label: str, value: str) -> Soul:
    soul, section = ensure_section(soul, key)
    line = f"{label}: {value}"
    lines = [part for part in section.parts if part.kind == "reflection"]
    for part in lines:
        if part.text.casefold().startswith(f"{label.casefold()}:"):
            return _splice_body(soul, section, part.start, part.end, line)
    edited = _insert_after(soul, section, lines[-1].end, line) if lines else _append(soul, section, line)
    if sum(part.kind == "reflection" for part in edited.by_key[section.key].parts) == len(lines):
        raise _breaks_structure(section)
    return edited


def remove_reflection_line(soul: Soul, key: str, label: str) -> Soul:
    section = soul.by_key.get(key)
    if section is None:
        return soul
    for part in section.parts:
        if part.kind == "reflection" and part.text.casefold().startswith(f"{label.casefold()}:"):
            body = section.body
            start, end = body.rfind("\n", 0, part.start) + 1, min(_line_end(body, part.end) + 1, len(body))
            if body[:start].endswith("\n\n") and body[end : end + 1] in ("\n", ""):
                start -= 1
            return _splice_body(soul, section, start, end, "")
    return soul


def set_field(soul: Soul, key: str, value: str) -> Soul:
    """Patch one frontmatter line of a soul that has frontmatter. An empty value removes the line."""
    if "\n" in value or "\r" in value:
        raise SoulgitError("bad_field", f"the value for `{key}` has more than one line", "give it on one line")
    line = f"{key}: {value}\n" if value else ""
    for field in soul.field_lines:
        if field.key == key:
            return soul if value and field.value == value else soul.splice(field.start, field.end, line)
    earlier = FIELDS[: FIELDS.index(key)] if key in FIELDS else tuple(soul.fields)
    # A new line goes above an empty value, which automaton would join to the line below it.
    above = [field.end for field in soul.field_lines if field.key in earlier and field.value]
    place = max(above, default=soul.field_lines[0].start)
    return soul.splice(place, place, line)


def ensure_section(soul: Soul, name: str, create: bool = False) -> tuple[Soul, Section]:
    """Find a section, adding it when it is a standard one or `create` is set."""
    key = section_key(name)
    if soul.section(name) or not (create or key in STANDARD_SECTIONS):
        return soul, find_section(soul, name, " `--create` adds a new one")
    title = STANDARD_SECTIONS.get(key) or " ".join(name.split()).lstrip("# ")
    heading = f"{'#' * soul.heading_level} {title}"
    later = list(STANDARD_SECTIONS)[list(STANDARD_SECTIONS).index(key) + 1 :] if key in STANDARD_SECTIONS else []
    following = next((section for section in soul.sections if soul.is_v1 and section.key in later), None)
    text = soul.text
    if following:
        edited = soul.splice(following.start, following.start, f"{heading}\n\n")
    elif text.endswith("\n") or not text:
        edited = Soul(text + ("" if text.endswith("\n\n") or not text else "\n") + heading + "\n", soul.form)
    else:
        edited = Soul(f"{text}\n\n{heading}", soul.form)
    section = edited.section(title)
    if not section or set(edited.by_key) != {*soul.by_key, section.key} or section.in_comment:
        raise SoulgitError(
            "bad_section",
            f"{name!r} cannot be added as a section",
            "give it a name, and close any open code fence or comment with `soulgit edit`",
        )
    return edited, section


def _above_subheadings(section: Section) -> Section:
    """A rule added under `### Allowed without asking` would take on its meaning."""
    first = next((part for part in section.parts if part.kind == "heading" and part.marker.count("#") > 1), None)
    return section._replace(body=section.body[: section.body.rfind("\n", 0, first.start) + 1]) if first else section


def _one_rule(text: str) -> str:
    text = text.strip()
    if marker := _TYPED_MARKER.match(text):
        text = text[marker.end() :]
    if not text or "\n" in text or "\r" in text:
        raise SoulgitError("bad_rule", "a rule is one line of text", "add rules one at a time, or use --set")
    return text


def _reads_as_prose(text: str) -> bool:
    return all(part.kind == "sentence" for part in split_parts(text, "financial_character"))


def _visible_rules(section: Section) -> int:
    return sum(not rule.hidden for rule in section.rules)


def _find_rule(section: Section, text: str) -> tuple[int, int]:
    wanted = " ".join(_one_rule(text).split())
    rules = section.rules
    found = [rule for rule in rules if rule.text == wanted][:1]
    found = found or [rule for rule in rules if wanted.casefold() in rule.text.casefold()]
    if len(found) == 1:
        return found[0].start, found[0].end
    where = section.title or "the preamble"
    if found:
        listed = "; ".join(repr(rule.text[:60]) for rule in found[:5])
        raise SoulgitError("ambiguous_rule", f"{len(found)} rules in {where} match: {listed}", "quote more of the rule")
    # A paragraph given whole is several sentences in a row.
    sentences = [part.text for part in split_parts(wanted)]
    above, run, _ = "\n".join(["", *(rule.text for rule in rules), ""]).partition("\n".join(["", *sentences, ""]))
    if run and sentences:
        first = above.count("\n")
        return rules[first].start, rules[first + len(sentences) - 1].end
    raise SoulgitError("no_rule", f"{where} has no such rule", f"see them with `soulgit show --section {section.key}`")


def _next_marker(parts: tuple[Part, ...], items: list[int]) -> str:
    """The marker of the last list's outermost level, counted on if it is a number."""
    first = last = items[-1]
    while first and parts[first - 1].kind == "item":
        first -= 1
    marker = min((part.marker for part in reversed(parts[first : last + 1])), key=lambda m: len(m) - len(m.lstrip()))
    marker = _NUMBER.sub(lambda number: str(int(number[0]) + 1), marker)
    return marker if marker.endswith((" ", "\t", "、", "・")) else marker.rstrip() + " "


def _end_of_item(section: Section, index: int) -> int:
    """The end of a list item, past the indented paragraphs and code that belong to it."""
    end = section.parts[index].end
    for part in section.parts[index + 1 :]:
        line_start = section.body.rfind("\n", end, part.start) + 1
        if part.kind != "code" and line_start > end and section.body[line_start] not in " \t":
            break
        end = part.end
    return end


def _append(soul: Soul, section: Section, text: str) -> Soul:
    """Add a paragraph at the end of a section, above a closing horizontal rule."""
    parts = list(section.parts)
    while parts and parts[-1].kind == "markup" and not parts[-1].text.strip("-*_ "):
        parts.pop()
    if parts:
        return _insert_after(soul, section, parts[-1].end, f"\n{text}")
    return _insert_first(soul, section, text + "\n" if section.parts else text)


def _insert_first(soul: Soul, section: Section, text: str) -> Soul:
    if section.head and not section.head.endswith("\n"):
        return _splice_body(soul, section, 0, 0, f"\n{text}")
    return _splice_body(soul, section, 0, 0, f"{text}\n")


def _insert_after(soul: Soul, section: Section, offset: int, text: str) -> Soul:
    end = _line_end(section.body, offset)
    text = f"\n{text}"
    if section.body[:end].endswith("\r"):
        end, text = end - 1, text.replace("\n", "\r\n")
    return _splice_body(soul, section, end, end, text)


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def _splice_body(soul: Soul, section: Section, start: int, end: int, text: str) -> Soul:
    edited = soul.splice(section.body_start + start, section.body_start + end, text)
    if list(edited.by_key) != list(soul.by_key) or edited.frontmatter != soul.frontmatter:
        raise _breaks_structure(section)
    return edited


def _breaks_structure(section: Section) -> SoulgitError:
    return SoulgitError(
        "bad_text",
        f"the text would not stay inside {'the preamble' if section.key == PREAMBLE else section.title}",
        "use ### for a subheading and close each code fence; `soulgit edit` changes several sections at once",
    )
