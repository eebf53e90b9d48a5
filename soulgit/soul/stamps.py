"""The parts of a soul that soulgit maintains itself: stamps and reflection lines."""

from datetime import UTC, datetime

from soulgit.soul.document import Section, Soul, is_stamp
from soulgit.soul.edit import set_field
from soulgit.soul.schema import REFLECTION_LABELS, STAMPS


def rfc3339(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def stamp(soul: Soul, version: int, alignment: float, updated: datetime, reflected: bool = False) -> Soul:
    if not soul.is_v1:
        return soul
    values = {"version": str(version), "updated_at": rfc3339(updated), "genesis_alignment": f"{alignment:.4f}"}
    if reflected:
        values["last_reflected"] = rfc3339(updated)
    stamped = _with_stamps(soul, values)
    # A longer stamp must not take a soul past the size limit, which `parse` holds it to.
    return stamped if len(stamped.text) <= len(soul.text) else Soul.parse(stamped.to_bytes())


def stamped_like(soul: Soul, other: Soul) -> Soul:
    """`soul` with the stamps of `other`, so that the difference between the two touches no stamp."""
    if not soul.is_v1:
        return soul
    if other.is_v1 and soul.unstamped == other.unstamped:
        return Soul(other.text, soul.form)
    theirs = {field.key: field.value for field in reversed(other.field_lines) if other.is_v1 and is_stamp(field)}
    # An empty stamp stays as it is in `other`; one that `other` lacks goes.
    keys = [key for key in STAMPS if theirs.get(key) != soul.fields.get(key)]
    return _with_stamps(soul, {key: theirs.get(key, "") for key in keys})


def version_stamp(soul: Soul) -> int | None:
    value = soul.fields.get("version", "").strip("\"'") if soul.is_v1 else ""
    return int(value) if value.isascii() and value.isdigit() and len(value) < 10 and int(value) else None


def reflection_lines(soul: Soul) -> list[str]:
    sections = (section for key in REFLECTION_LABELS if (section := soul.by_key.get(key)))
    return [part.text for section in sections for part in section.parts if part.kind == "reflection"]


def authored(section: Section) -> str:
    """A section less its reflection lines; empty if they are all that it could hold."""
    if section.key not in REFLECTION_LABELS:
        return section.text
    edges = [edge for part in section.parts if part.kind == "reflection" for edge in (part.start, part.end)]
    body = "".join(section.body[start:end] for start, end in zip([0, *edges[1::2]], [*edges[::2], None], strict=True))
    return section.head + body if body.strip() else ""


def authored_texts(soul: Soul) -> list[str]:
    """The whole text in pieces, less stamps and reflection lines."""
    return [soul.unstamped_frontmatter, *map(authored, soul.sections)]


def authored_lines(soul: Soul) -> list[str]:
    return [line for text in authored_texts(soul) for line in text.split("\n") if line.strip()]


def only_upkeep_differs(soul: Soul, other: Soul) -> bool:
    """Whether two souls differ in stamps and reflection lines alone, or not at all."""
    if soul.same_content(other):
        return True
    return (
        soul.form == other.form
        and reflection_lines(soul) != reflection_lines(other)
        and authored_lines(soul) == authored_lines(other)
    )


def _with_stamps(soul: Soul, values: dict[str, str]) -> Soul:
    for key, value in values.items():
        # Words that someone typed under a stamp's key are content, and content is never overwritten.
        if all(is_stamp(field) for field in soul.field_lines if field.key == key):
            soul = set_field(soul, key, value)
    return soul
