"""Templates, and the filters that keep a user's text as text."""

import re
from base64 import b64encode
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from soulgit.judge.change import Change
from soulgit.results import duration
from soulgit.soul.credentials import mask
from soulgit.soul.schema import section_title
from soulgit.soul.words import Mark, word_diff
from soulgit.web.chart import height

# Past this, Markdown is shown as written: rendering it would keep the page waiting.
_MAX_RENDERED = 200_000
_MAX_INLINE = 2000
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


def render(template: str, **values: object) -> str:
    """Characters that would hide or reorder text come out as their code points."""
    html = _environment().get_template(template).render(values)
    return _HIDDEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", html)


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
    environment.globals.update(style=Markup(_style()), word_diff=word_diff, height=height, section_title=section_title)
    environment.tests.update(mostly_same=_mostly_same)
    environment.filters.update(
        abridged=_abridged,
        ago=_ago,
        by_section=_by_section,
        counted=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        day=_day,
        gravest_first=lambda changes: sorted(
            changes, key=lambda change: ("weakens", "changed", None).index(change.flag)
        ),
        inline_markdown=lambda text: text if len(text) > _MAX_INLINE else Markup(_parser().renderInline(text)),
        markdown=_markdown,
        mask=mask,
        message=_message,
        person=lambda who: who.partition(" <")[0],
        score=lambda value: f"{value:.2f}",
    )
    return environment


@cache
def _parser() -> MarkdownIt:
    # The model reads a link's address and an image's too, so a reviewer must see them as written.
    hiding = ["image", "link", "autolink", "reference", "entity"]
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable(hiding)


def _markdown(text: str) -> Markup:
    text, parser = mask(text), _parser()
    if len(text) > _MAX_RENDERED:
        return Markup("<pre>{}</pre>").format(text)
    tokens = parser.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _message(text: str) -> Markup:
    """One of soulgit's own messages as a sentence, with its commands as code."""
    pieces = (text[:1].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text).split("`")
    marked = (Markup("<code>{}</code>").format(piece) if at % 2 else piece for at, piece in enumerate(pieces))
    return Markup().join(marked) + ("" if text.endswith((".", "?", "!")) else ".")


def _by_section(changes: Iterable[Change]) -> list[tuple[str, list[tuple[int, Change]]]]:
    """With each change its index, by which `approve` knows it."""
    return [(key, list(group)) for key, group in groupby(enumerate(changes), lambda entry: entry[1].section)]


def _mostly_same(runs: list[tuple[Mark, str]]) -> bool:
    """A small edit reads well on one line. A rewrite does not, and gets a line for each side."""
    return 2 * sum(len(text) for mark, text in runs if mark == "same") >= sum(len(text) for _, text in runs)


def _abridged(runs: list[tuple[Mark, str]]) -> list[tuple[Mark, str]]:
    """Shortens the middle of each long run, so that an edit at the end of a long rule still shows."""
    short = [(mark, text if len(text) < 400 else f"{text[:150]} … {text[-150:]}") for mark, text in runs[:60]]
    return short if len(runs) == len(short) else [*short, ("same", " …")]


def _day(time: str) -> str:
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%b %Y}"


def _ago(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    if not -60 < seconds < 14 * 86400:
        return _day(time)
    return f"{duration(seconds)} ago" if seconds >= 60 else "just now"
