"""The versions of the guarded files beside a soul, alone or in one line with the soul's."""

from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import groupby
from typing import NamedTuple

from soulgit.store.file_history import FileVersion
from soulgit.store.numbering import Node
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context


class Moment(NamedTuple):
    """What one commit made of the soul, and of the other files."""

    node: Node | None
    files: tuple[FileVersion, ...] = ()

    @property
    def commit(self) -> str:
        return self.node.commit if self.node else self.files[0].commit


def of_file(ctx: Context, head: Approved, name: str, before: int | None) -> Iterator[Moment]:
    for version in ctx.store.files.versions(head.personality, head.commit, name):
        if before is None or version.number < before:
            yield Moment(None, (version,))


def of_all_files(ctx: Context, head: Approved, nodes: Iterable[Node]) -> Iterator[Moment]:
    """Newest first, a commit at a time. `nodes` are the soul's versions."""
    if head.config.format < 2:
        yield from map(Moment, nodes)
        return
    files = ctx.store.files
    souls = ((files.place(head.commit, node.commit), node.commit, node) for node in nodes)
    others = ((file.place, file.commit, file) for file in files.versions(head.personality, head.commit))
    line: Iterable[tuple[int, str, Node | FileVersion]] = merge(souls, others, key=lambda item: -item[0])
    for _, group in groupby(line, key=lambda item: item[1]):
        made = [item[2] for item in group]
        node = next((item for item in made if isinstance(item, Node)), None)
        yield Moment(node, tuple(item for item in made if isinstance(item, FileVersion)))
