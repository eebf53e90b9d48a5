"""Frontmatter, read as the strings that were typed."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

from soulgit.soul.schema import FIELDS

_BLOCK = re.compile(r"(?:[ \t\r]*\n)*---[ \t\r]*\n((?:[^\n]*\n)*?)---[ \t\r]*(?:\n|\Z)")
_KEY = r"([^\W\d][\w.-]*)[ \t]*:"
_HAS_FIELD = re.compile(rf"^{_KEY}", re.M)
# A field runs on over indented lines and the items of a YAML list.
_FIELD = re.compile(rf"^{_KEY}([^\n]*\n(?:(?:[ \t]+[^\s#]|- )[^\n]*\n)*)", re.M)
_SPELLINGS = {key.replace("_", ""): key for key in FIELDS}


class Field(NamedTuple):
    """One `key: value` entry. `start` and `end` span its whole lines in the soul's text."""

    key: str
    """As typed, but for those of soul/v1: `Creator` and `bornAt` are `creator` and `born_at`."""
    value: str
    start: int
    end: int


def frontmatter_end(text: str) -> int:
    """Where the frontmatter ends, or 0. A block of prose between two `---` lines is not frontmatter."""
    block = _BLOCK.match(text)
    if not block or not _HAS_FIELD.search(block[1]):
        return 0
    first = next(line for line in block[1].split("\n") if line.strip() and not line.lstrip().startswith("#"))
    is_markdown = not _HAS_FIELD.match(first) or block[1].startswith("## ") or "\n\n## " in f"\n{block[1]}"
    return 0 if is_markdown else block.end()


def read_fields(block: str) -> tuple[Field, ...]:
    """Every field of a frontmatter block in file order, repeats included."""
    return _reader()(block) if block else ()


@lru_cache(maxsize=64)
def _key(typed: str) -> str:
    return _SPELLINGS.get(typed.lower().replace("_", "").replace("-", ""), typed)


@cache
def _reader() -> Callable[[str], tuple[Field, ...]]:
    # python-frontmatter brings in PyYAML, which a soul without frontmatter should not pay for.
    from frontmatter.default_handlers import BaseHandler

    class AsTyped(BaseHandler):
        """YAML would turn `0x1F` into 31 and `No` into False, and fail on `name: Ada: helper`."""

        FM_BOUNDARY = re.compile(r"^---[ \t\r]*$", re.M)
        START_DELIMITER = END_DELIMITER = "---"

        def load(self, fm: str, **kwargs: object) -> Any:
            offset = cast(int, kwargs["offset"])
            return tuple(
                Field(_key(found[1]), found[2].strip(), offset + found.start(), offset + found.end())
                for found in _FIELD.finditer(fm)
            )

    handler = AsTyped()

    def read(block: str) -> tuple[Field, ...]:
        inner, _ = handler.split(block)
        return cast("tuple[Field, ...]", handler.load(inner, offset=block.index(inner, block.index("---") + 3)))

    return read
