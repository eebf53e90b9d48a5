"""Paths and patterns as text."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import unquote

from soulgit.policy.turns import Place

ANY_DEPTH = "/**/"
Resolver = Callable[[str], str]


def absolute(path: str, place: Place) -> str:
    if place.runtime == "openclaw":  # Its tools also take `@name` and a file's URL.
        path = path.removeprefix("@")
        if path.startswith("file://"):
            path = unquote(re.sub(r"^file://[^/]*|[?#].*", "", path))
    if path == "~" or path.startswith("~/"):
        path = place.user_home + path[1:]
    return posixpath.normpath(posixpath.join(place.cwd, path))


@lru_cache(maxsize=512)
def _expression(pattern: str) -> re.Pattern[str]:
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/?|\*|\?)", pattern)
    return re.compile("".join(wildcards.get(part) or re.escape(part) for part in parts), re.DOTALL)


class Files:
    """The guarded files, given as absolute paths or patterns, and a way to see through links."""

    def __init__(self, guarded: Iterable[str], resolve: Resolver) -> None:
        self._resolve = lru_cache(maxsize=None)(resolve)
        self._patterns = [self.real(pattern) for pattern in guarded]

    def real(self, path: str) -> str:
        if not path.isprintable():
            return path  # A model can spell a path that no system call takes.
        return self._resolve(path)

    def guards(self, path: str) -> bool:
        path = self.real(path.replace(ANY_DEPTH, "/"))
        return any(_expression(pattern).fullmatch(path) for pattern in self._patterns)

    def holds_guarded(self, folder: str) -> bool:
        """Whether guarded files lie directly in this folder."""
        real = self.real(folder)
        return self.guards(f"{folder}/SKILL.md") or any(
            posixpath.dirname(pattern.partition("*")[0]) == real for pattern in self._patterns
        )

    def names(self, target: str, path: str) -> bool:
        """Whether a call's target is this file. A tool that looks a skill up by name has `/**/` in its target."""
        path = self.real(path)
        folder, anywhere, tail = target.partition(ANY_DEPTH)
        if not anywhere:
            return self.real(target) == path
        if not path.startswith(f"{self.real(folder)}/"):
            return False
        if tail.endswith("/**"):
            return f"/{tail.removesuffix('**')}" in path.removeprefix(self.real(folder))
        return path.endswith(f"/{tail}")
