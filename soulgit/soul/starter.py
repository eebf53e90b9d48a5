"""Writing soul/v1: a new soul, or an existing one converted."""

from datetime import datetime

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.edit import ensure_section, set_field, set_section
from soulgit.soul.names import soul_name
from soulgit.soul.policy import identity_bullets
from soulgit.soul.schema import FORMAT, STANDARD_SECTIONS
from soulgit.soul.scores import Genesis
from soulgit.soul.stamps import rfc3339, stamp

DEFAULT_GENESIS = "Do useful, honest work for my creator."
_VALUES = """\
- Survive: stay within budget, so that the work can go on
- Grow: get better at the job with each task
- Create: make things that people find useful
- Connect: keep my creator informed, and deal openly with others"""
_BARE_FRONTMATTER = f"---\nformat: {FORMAT}\n---\n\n"


def starter(genesis: str, born: datetime, fields: dict[str, str]) -> Soul:
    """All ten headings are written even when empty: two branches that each add one would conflict in git."""
    headings = "\n".join(f"## {title}\n" for title in STANDARD_SECTIONS.values())
    soul = Soul(f"{_BARE_FRONTMATTER}# {' '.join(fields.get('name', '').split()) or 'Soul'}\n\n{headings}")
    for key, value in {**fields, "born_at": rfc3339(born)}.items():
        soul = set_field(soul, key, value.strip())
    for key, text in (("core_purpose", genesis), ("values", _VALUES), ("genesis_prompt", genesis)):
        soul = set_section(soul, key, text)
    return stamp(soul, 1, 1.0, born)


def converted(soul: Soul, genesis: Genesis, born: datetime, purpose: str = "") -> Soul:
    """The same text under soul/v1's frontmatter and headings, with no stamps yet."""
    if not soul.is_v1:
        fields = {"name": soul_name(soul), "born_at": rfc3339(born), **identity_bullets(soul)}
        soul = _standard_headings(soul)
        soul = set_field(soul, "format", FORMAT) if soul.frontmatter else soul.splice(0, 0, _BARE_FRONTMATTER)
        for key, value in fields.items():
            if not soul.fields.get(key):
                soul = set_field(soul, key, value)
    for key in STANDARD_SECTIONS:
        soul, _ = ensure_section(soul, key)
    stated = "" if genesis.origin == "whole_text" else genesis.text
    if purpose or not soul.body("core_purpose"):
        if not purpose and (not stated or "\n#" in f"\n{stated}"):
            raise SoulgitError(
                "no_purpose", "soul/v1 needs a Core Purpose, and this soul has none", "give one with `--purpose TEXT`"
            )
        soul = set_section(soul, "core_purpose", purpose or stated)
    if genesis.origin == "purpose" and not soul.body("genesis_prompt"):
        soul = set_section(soul, "genesis_prompt", stated)
    return soul


def _standard_headings(soul: Soul) -> Soul:
    """Sections become H2s, and those that go by an alias take their standard name."""
    pieces = [soul.frontmatter]
    for section in soul.sections:
        head, body = section.head, section.body
        if section.key in STANDARD_SECTIONS or (head and soul.heading_level == 1):
            head = f"## {STANDARD_SECTIONS.get(section.key, section.title)}\n"
        if soul.heading_level == 1:
            cuts = [part.start for part in section.parts if part.kind == "heading" and len(part.marker.strip()) < 6]
            body = "#".join(body[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        pieces += head, body
    return Soul("".join(pieces), soul.form)
