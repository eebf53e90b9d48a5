"""A rule as HTML: its emphasis and code rendered, and the words that changed marked."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from soulgit.judge.change import Change
from soulgit.judge.files import is_markdown
from soulgit.soul.words import Mark, word_diff

# Past this, a rule is shown as written: rendering it would keep the page waiting.
_MAX_RENDERED = 4000
_LONG_RUN, _KEPT_OF_A_RUN, _MOST_RUNS = 400, 150, 60
_TAGS = {"removed": "del", "added": "ins"}

_Letter = tuple[str, tuple[str, ...]]
"""A character, and the tags around it."""


class Sides(NamedTuple):
    before: Markup | None
    after: Markup | None
    joined: Markup | None = None
    """Both in one line, for an edit that is small enough to read well so."""


def rule_html(text: str, path: str = "SOUL.md") -> Markup:
    return _html(_letters(text, is_markdown(path)))


def sides(change: Change, abridge: bool = False) -> Sides:
    """With `abridge`, the middle of each long stretch is cut, so that an edit at the end of a long rule still shows."""
    old, new = (_letters(text or "", is_markdown(change.path)) for text in (change.before, change.after))
    if change.before is None or change.after is None:
        alone = _html(_abridged(old or new) if abridge else old or new)
        return Sides(None if change.before is None else alone, None if change.after is None else alone)
    if _plain(old) == _plain(new) and change.before != change.after:
        # The markup is all that changed, so it has to be seen.
        old, new = _letters(change.before, False), _letters(change.after, False)
    runs = list(_runs(old, new))
    same = sum(len(letters) for mark, letters, _ in runs if mark == "same")
    is_small = 2 * same >= sum(len(one or other) for _, one, other in runs)
    if abridge:
        ellipsis = _letters(" …", False)
        rest: list[tuple[Mark, list[_Letter], list[_Letter]]] = [("same", ellipsis, ellipsis)]
        short = [(mark, _abridged(one), _abridged(other)) for mark, one, other in runs[:_MOST_RUNS]]
        runs = short + rest * (len(runs) > _MOST_RUNS)
    before = Markup().join(_marked(mark, letters) for mark, letters, _ in runs)
    after = Markup().join(_marked(mark, letters) for mark, _, letters in runs)
    if not is_small:
        return Sides(before, after)
    return Sides(before, after, Markup().join(_marked(mark, other or one) for mark, one, other in runs))


@cache
def _parser() -> MarkdownIt:
    # Links, images, escapes and struck text stay as written, since the model reads all of that.
    return MarkdownIt("zero").enable(["emphasis", "backticks"])


def _letters(text: str, rendered: bool) -> list[_Letter]:
    if not rendered or len(text) > _MAX_RENDERED or not set(text) & set("*_`"):
        return [(letter, ()) for letter in text]
    letters: list[_Letter] = []
    tags: tuple[str, ...] = ()
    for token in _parser().parseInline(text)[0].children or ():
        if token.nesting > 0:
            tags = (*tags, token.tag)
        elif token.nesting < 0:
            tags = tags[:-1]
        elif token.type == "code_inline":
            letters += [(letter, (*tags, "code")) for letter in token.content]
        else:
            letters += [(letter, tags) for letter in token.content]
    return letters


def _plain(letters: list[_Letter]) -> str:
    return "".join(letter for letter, _ in letters)


def _runs(old: list[_Letter], new: list[_Letter]) -> Iterator[tuple[Mark, list[_Letter], list[_Letter]]]:
    """Each run of the word diff, with its letters on either side."""
    i = j = 0
    for mark, text in word_diff(_plain(old), _plain(new)):
        gone, come = len(text) * (mark != "added"), len(text) * (mark != "removed")
        yield mark, old[i : i + gone], new[j : j + come]
        i, j = i + gone, j + come


def _abridged(letters: list[_Letter]) -> list[_Letter]:
    if len(letters) < _LONG_RUN:
        return letters
    start, end = _plain(letters[:_KEPT_OF_A_RUN]), _plain(letters[-_KEPT_OF_A_RUN:])
    start, end = start.rpartition(" ")[0] or start, end.partition(" ")[2] or end
    return letters[: len(start)] + _letters(" … ", False) + letters[-len(end) :]


def _marked(mark: Mark, letters: list[_Letter]) -> Markup:
    """The spaces around changed words stay outside the mark."""
    if mark == "same" or not letters:
        return _html(letters)
    text = _plain(letters)
    core = text.strip() or text
    start = text.index(core)
    end = start + len(core)
    return _html(letters[:start]) + _wrapped(_TAGS[mark], _html(letters[start:end])) + _html(letters[end:])


def _html(letters: list[_Letter]) -> Markup:
    pieces = []
    for tags, group in groupby(letters, lambda letter: letter[1]):
        piece = Markup.escape(_plain(list(group)))
        for tag in reversed(tags):
            piece = _wrapped(tag, piece)
        pieces.append(piece)
    return Markup().join(pieces)


def _wrapped(tag: str, inner: Markup) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(tag, inner)
