"""A soul: any Markdown file, seen as frontmatter and sections while keeping every byte."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import NamedTuple, Self

from soulgit.errors import SoulgitError
from soulgit.soul.encoding import Form, decode
from soulgit.soul.fields import Field, frontmatter_end, read_fields
from soulgit.soul.rules import FENCE, SPACE, Part, closes_fence, comment_spans, split_parts
from soulgit.soul.schema import (
    FORMAT,
    MAX_SOUL_BYTES,
    PREAMBLE,
    STAMPS,
    STANDARD_SECTIONS,
    same_section,
    section_key,
)

# A search for a line end is several times quicker than one for `^`.
_LANDMARK = re.compile(rf"\n(?: {{0,3}}(##?){SPACE}([^\n]*)|[ \t]*{FENCE}[^\n]*|(---+|===+)[ \t\r]*$)", re.M)
_PLAIN_TITLE = r"(?![\s#>|<`~=_-]|[*+•]\s|\d+[.)、])(?=.*\w)(?:(?![:：]\s).){1,80}(?<![.!?,;:。！？，；：])"


class Section(NamedTuple):
    """A heading and the text up to the next one. The preamble has no heading."""

    key: str
    title: str
    head: str
    """The heading as written, with its line end and its underline, if it has one."""
    body: str
    start: int
    """Where `head` starts in the soul's text."""
    in_comment: bool = False

    @property
    def text(self) -> str:
        return self.head + self.body

    @property
    def body_start(self) -> int:
        return self.start + len(self.head)

    @property
    def end(self) -> int:
        return self.body_start + len(self.body)

    @property
    def parts(self) -> tuple[Part, ...]:
        return split_parts(self.body, self.key, self.in_comment)

    @property
    def rules(self) -> tuple[Part, ...]:
        return tuple(part for part in self.parts if part.is_rule)


@dataclass(frozen=True)
class Soul:
    """An immutable soul. `text` has LF line ends; `form` remembers how the file was saved."""

    text: str
    form: Form = Form()  # noqa: RUF009 (a tuple)

    @classmethod
    def parse(cls, data: bytes | str) -> Self:
        return cls(*_decoded(data, "the soul"))

    def to_bytes(self) -> bytes:
        return self.form.encode(self.text)

    def splice(self, start: int, end: int, text: str) -> Self:
        """A copy with `self.text[start:end]` replaced."""
        return type(self)(self.text[:start] + text + self.text[end:], self.form)

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    @cached_property
    def frontmatter(self) -> str:
        """The frontmatter block as written, with its `---` lines; empty if there is none."""
        return self.text[: frontmatter_end(self.text)]

    @cached_property
    def field_lines(self) -> tuple[Field, ...]:
        return read_fields(self.frontmatter)

    @cached_property
    def fields(self) -> Mapping[str, str]:
        """Frontmatter values as typed. Of a repeated key the first counts, as it does for automaton."""
        values: dict[str, str] = {}
        for field in self.field_lines:
            values.setdefault(field.key, field.value)
        return MappingProxyType(values)

    @cached_property
    def is_v1(self) -> bool:
        return self.fields.get("format", "").strip("\"'").lower() == FORMAT

    @cached_property
    def unstamped(self) -> str:
        """The text without its stamps."""
        return self.unstamped_frontmatter + self.text[len(self.frontmatter) :]

    @cached_property
    def unstamped_frontmatter(self) -> str:
        """Outside soul/v1 a field such as `version` is the author's own, and stays."""
        text = self.frontmatter
        if not self.is_v1:
            return text
        stamps = {field.key: field for field in reversed(self.field_lines) if is_stamp(field)}
        for field in sorted(stamps.values(), key=lambda field: -field.start):
            text = text[: field.start] + text[field.end :]
        return text

    def same_content(self, other: "Soul") -> bool:
        """Whether the two differ in stamps at most."""
        return self.form == other.form and self.unstamped == other.unstamped

    @cached_property
    def heading_level(self) -> int:
        """2, or 1 in a file that is organised by H1s."""
        tops = [title for level, title, _, _ in self._headings if level == 1]
        seconds = len(self._headings) - len(tops)
        standard = sum(section_key(title) in STANDARD_SECTIONS for title in tops)
        if not seconds:
            return 1 if len(tops) > 1 or standard else 2
        return 1 if standard > 1 or len(tops) > seconds + 1 else 2

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """The preamble, which may be empty, then each headed section in file order."""
        text, start = self.text, len(self.frontmatter)
        headings = [heading for heading in self._headings if heading[0] == self.heading_level]
        ends = [heading[2] for heading in headings] + [len(text)]
        sections = [Section(PREAMBLE, "", "", text[start : ends[0]], start)]
        keys = _keys(tuple(title for _, title, _, _ in headings))
        in_comment = False
        for key, (_, title, start, body_start), end in zip(keys, headings, ends[1:], strict=True):
            above = sections[-1].body
            if in_comment or "<!--" in above:
                spans = comment_spans(above, in_comment)
                in_comment = spans[-1][1] > len(above)
            sections.append(Section(key, title, text[start:body_start], text[body_start:end], start, in_comment))
        return tuple(sections)

    @cached_property
    def by_key(self) -> Mapping[str, Section]:
        return MappingProxyType({section.key: section for section in self.sections})

    def section(self, name: str) -> Section | None:
        """Find a section by its key or by any spelling of its heading."""
        if found := self.by_key.get(name):
            return found
        key = section_key(name)
        return self.by_key.get(key) or next((found for found in self.sections if same_section(found.key, key)), None)

    def body(self, key: str) -> str:
        """A section's text without its heading or surrounding blank lines; empty if the section is absent."""
        section = self.by_key.get(key)
        return section.body.strip() if section else ""

    def rules(self) -> Iterator[tuple[Section, Part]]:
        for section in self.sections:
            for rule in section.rules:
                yield section, rule

    @cached_property
    def _headings(self) -> list[tuple[int, str, int, int]]:
        headings = []
        fence = ""
        # With a line end in front, a match spans a line of the text together with the line end after it.
        for found in _LANDMARK.finditer(f"\n{self.text}", len(self.frontmatter)):
            if fence:
                fence = "" if closes_fence(found[0], fence) else fence
            elif found[3]:
                fence = found[3]
            elif found[4]:
                if underlined := _underlined(self.text, found, len(self.frontmatter)):
                    headings.append(underlined)
            elif title := _without_closing_hashes(found[2].strip()):
                headings.append((len(found[1]), title, found.start(), min(found.end(), len(self.text))))
        return headings


@lru_cache(maxsize=8)
def _keys(titles: tuple[str, ...]) -> tuple[str, ...]:
    """A key of its own for each section. One version mostly has the same headings as the next."""
    seen: dict[str, int] = {}
    keys: dict[str, None] = {}
    for title in titles:
        key = base = section_key(title)
        name = base.replace("_", "")
        while name in seen and (key == base or key in keys):
            seen[name] += 1
            key = f"{base}_{seen[name]}"
        while key in keys or key == PREAMBLE:
            key += "_2"
        seen.setdefault(name, 1)
        keys[key] = None
    return tuple(keys)


def checked_text(data: bytes | str, name: str) -> str:
    """Any text that goes into a soul or beside it, held to a soul's size and encodings."""
    return _decoded(data, name)[0]


def _decoded(data: bytes | str, name: str) -> tuple[str, Form]:
    if isinstance(data, str):
        data = Form().encode(data)
    if len(data) > MAX_SOUL_BYTES:
        raise SoulgitError(
            "too_large",
            f"{name} is over the limit of 1 MiB ({MAX_SOUL_BYTES:,} bytes)",
            "move reference material into skills or memory files",
        )
    return decode(data, name)


_STAMP_VALUE = re.compile(r"""["']?[\d.:+TZ -]{0,40}["']?""")


def is_stamp(field: Field) -> bool:
    """A stamp holds a number or a time. Words under a stamp's key reach the model, so they count as content."""
    return field.key in STAMPS and _STAMP_VALUE.fullmatch(field.value) is not None


def _underlined(text: str, underline: re.Match[str], top: int) -> tuple[int, str, int, int] | None:
    """A setext heading. People also type `---` straight below a line as a divider, so it must look like a title."""
    end = underline.start() - 1
    if end <= top:
        return None
    start = max(text.rfind("\n", top, end) + 1, top)
    title = text[start:end].rstrip()
    is_alone = start == top or not text[max(text.rfind("\n", top, start - 1), top) : start].strip()
    if not (is_alone and re.fullmatch(_PLAIN_TITLE, title)):
        return None
    if underline[4] == "---" and len(title) > 3 and section_key(title) not in STANDARD_SECTIONS:
        return None
    return 1 if underline[4][0] == "=" else 2, title, start, min(underline.end(), len(text))


def _without_closing_hashes(title: str) -> str:
    bare = title.rstrip("#")
    return bare.rstrip() if bare[-1:] in (" ", "\t") else title
