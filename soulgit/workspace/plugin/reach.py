"""Which guarded files a tool call names. Most calls name none, and finding that out must take next to no time."""

import os
from collections.abc import Iterator
from pathlib import Path

from soulgit.policy.paths import ANY_DEPTH, Files
from soulgit.policy.tools import effect_of
from soulgit.policy.turns import Call
from soulgit.store import layout
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.listing import is_passed_over
from soulgit.workspace.core.trust import files_in_force


def folder_of(ctx: Context, personality: str) -> Folder:
    return Folder(ctx, personality, files_in_force(ctx, approved(ctx.store, personality)))


def guarded_paths(folder: Folder) -> list[str]:
    return [str(folder.agent.soul), *(str(folder.place(pattern).file) for pattern, _ in folder.in_force.policy.files)]


def targets_of(call: Call) -> list[str]:
    return [write.path for write in effect_of(call.tool, call.arguments, call.place).writes]


class Reach:
    """Every linked agent's guarded paths. They are worked out again when the policy or a link changes."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._made_from: object = None
        self._paths: dict[str, list[str]] = {}

    def personalities(self, call: Call) -> list[str]:
        """Those with a guarded file that the call may write. One agent can name another's."""
        targets = targets_of(call)
        if not targets:
            return []
        self.refresh()
        return [name for name, paths in self._paths.items() if any(_may_name(target, paths) for target in targets)]

    def refresh(self) -> None:
        ctx = self._ctx
        made_from = ctx.machine.state.read(), ctx.store.git.blob_id(ctx.store.tip(), layout.CONFIG)
        if made_from != self._made_from:
            folders = [folder_of(ctx, name) for name in ctx.machine.linked() if ctx.has(name)]
            self._paths = {each.personality: list(map(os.path.realpath, guarded_paths(each))) for each in folders}
            self._made_from = made_from


def _may_name(target: str, real_paths: list[str]) -> bool:
    if not target.isprintable():
        return False
    start, anywhere, _ = target.partition(ANY_DEPTH)
    real = os.path.realpath(start)
    if anywhere:
        return any(path.startswith(f"{real}/") for path in real_paths)
    return Files(real_paths, str).guards(real)


def candidates(folder: Folder, call: Call) -> Iterator[str]:
    """The guarded files that the call names, present or not; and all the files of a skill that it looks up by name."""
    for target in targets_of(call):
        _, anywhere, tail = target.partition(ANY_DEPTH)
        if anywhere:
            yield from (name for name in folder.listing().files if tail.partition("/")[0] in name.split("/"))
        elif name := name_of(folder, target):
            yield name


def name_of(folder: Folder, path: str) -> str | None:
    """The name that the file at this path is guarded under, if it is."""
    if not path.isprintable():
        return None
    real = Path(os.path.realpath(path))
    if real == Path(os.path.realpath(folder.agent.soul)):
        return layout.SOUL
    for start, place in {**folder.places, "": folder.root}.items():
        if not real.is_relative_to(os.path.realpath(place)):
            continue
        name = Path(start, real.relative_to(os.path.realpath(place))).as_posix()
        if name != layout.SOUL and folder.in_force.policy.tier(name) and not is_passed_over(name):
            return name
    return None
