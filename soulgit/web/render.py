"""Templates, and the filters that keep a user's text as text."""

import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from soulgit.judge.change import Change
from soulgit.judge.files import is_markdown
from soulgit.judge.summary import gravest_first
from soulgit.results import Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.schema import section_title
from soulgit.store.layout import SOUL
from soulgit.web.agent import path_query
from soulgit.web.chart import height
from soulgit.web.wording import rule_html, sides

# Past this, Markdown is shown as written: rendering it would keep the page waiting.
_MAX_RENDERED = 200_000
_FLAG_STYLES = {"weakens": "bad", "changed": "warn"}
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


def render(template: str, **values: object) -> str:
    """Characters that would hide or reorder text come out as their code points."""
    html = _environment().get_template(template).render(values)
    return _HIDDEN.sub(lambda found: _spelt_out(found[0]), html)


def with_hidden_characters(text: str, original: str) -> str:
    """A text that a page showed for editing, with those of the `original`'s characters that it had spelt out."""
    for character in set(_HIDDEN.findall(original)):
        text = text.replace(_spelt_out(character), character)
    return text


def _spelt_out(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def anchor(version: Version) -> str:
    """The id of a version's entry in a timeline."""
    if version.path == SOUL:
        return f"{version.personality}.v{version.version}"
    return f"{version.personality}.{version.commit[:12]}"


@cache
def content_policy() -> str:
    """Our one style sheet may apply. No script runs, and nothing is fetched."""
    digest = b64encode(sha256(_style().encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'"


@cache
def _style() -> str:
    return files(__package__).joinpath("style.css").read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        style=Markup(_style()),
        anchor=anchor,
        height=height,
        rule_html=rule_html,
        section_title=section_title,
        sides=sides,
    )
    environment.tests.update(markdown=is_markdown)
    environment.filters.update(
        by_change=lambda marks: {mark.change: mark for mark in marks},
        by_section=_by_section,
        counted=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        day=_day,
        document=_document,
        gravest_first=gravest_first,
        mask=mask,
        message=_message,
        moment=_moment,
        path_query=path_query,
        person=lambda who: who.partition(" <")[0],
        score=lambda value: f"{value:.2f}",
        summary_line=_summary_line,
    )
    return environment


@cache
def _parser() -> MarkdownIt:
    # The model reads a link's address and an image's too, so a reviewer must see them as written.
    hiding = ["image", "link", "autolink", "reference", "entity"]
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable(hiding)


def _document(text: str, path: str) -> Markup:
    """A whole file. Markdown is rendered, with its frontmatter as written."""
    text, parser = mask(text), _parser()
    if len(text) > _MAX_RENDERED or not is_markdown(path):
        return Markup("<pre>{}</pre>").format(text)
    frontmatter = Soul(text).frontmatter
    tokens = parser.parse(text.removeprefix(frontmatter))
    for token in tokens:
        token.attrs.pop("style", None)
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    fields = Markup("<pre>{}</pre>").format(frontmatter.strip()) if frontmatter else Markup()
    return fields + Markup(parser.renderer.render(tokens, parser.options, {}))


def _summary_line(line: str) -> Markup:
    """A line of a summary, which may begin with a file's name and a flag. The flag becomes a tag."""
    found = re.match(r'((?:[^":]+: )??)(weakens|changed): ', line)
    if found is None:
        return rule_html(_capitalised(line))
    tag = Markup('<span class="tag {}">{}</span> ').format(_FLAG_STYLES[found[2]], found[2].capitalize())
    return tag + rule_html(_capitalised(found[1] + line[found.end() :]))


def _capitalised(text: str) -> str:
    """Unless it starts with a name, such as a file's."""
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+:? ", text) else text


def _message(text: str) -> Markup:
    """One of soulgit's own messages as a sentence, with its commands as code."""
    pieces = (text[:1].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text).split("`")
    marked = (Markup("<code>{}</code>").format(piece) if at % 2 else piece for at, piece in enumerate(pieces))
    return Markup().join(marked) + ("" if text.endswith((".", "?", "!", "”")) else ".")


def _by_section(changes: Sequence[Change], most: int | None) -> list[tuple[tuple[str, str], list[tuple[int, Change]]]]:
    """The `most` gravest, by file and section. Each has its index, by which `approve` knows it."""
    kept = {id(change) for change in gravest_first(changes)[:most]}
    numbered = [(index, change) for index, change in enumerate(changes) if id(change) in kept]
    return [(key, list(group)) for key, group in groupby(numbered, lambda entry: _place(entry[1]))]


def _place(change: Change) -> tuple[str, str]:
    """Beside the soul, what stands under no heading goes by the file's name alone."""
    if change.path != SOUL and change.section.startswith("_"):
        return change.path, ""
    return change.path, change.section


def _day(time: str) -> str:
    moment = datetime.fromisoformat(time).astimezone(UTC)
    return f"{moment.day} {moment:%b %Y}"


def _moment(time: str) -> str:
    return f"{_day(time)}, {datetime.fromisoformat(time).astimezone(UTC):%H:%M} UTC"
