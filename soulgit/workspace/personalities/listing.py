"""The named souls of a workspace: listing, creating, describing, renaming, deleting and choosing them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.store import layout
from soulgit.workspace.core.context import Base, require_creator, writes
from soulgit.workspace.core.versions import signer_for

_RESERVED = ("hermes", "default", "test", "tmp", "root", "sudo")


@dataclass(frozen=True)
class Personality:
    id: str
    name: str
    active: bool
    """It is the one meant when none is named."""
    live_file: str
    metadata: dict[str, Any]
    """The committed `personality.json`."""


@dataclass(frozen=True)
class Deletion:
    id: str
    commit: str
    backup: str
    """The folder that holds its files as they were, uncommitted ones too, and its sessions."""
    unlinked: str | None
    """The agent's file, which is left as it is and no longer guarded."""
    proposals: list[str]
    """The ids of those that were waiting. They are now rejected."""
    sessions: list[str]


class Personalities(Base):
    def personalities(self) -> list[Personality]:
        """`main` first, then by id."""
        ids = sorted(self._ids(), key=lambda id: (id != layout.MAIN, id))
        active = next((id for id in (self._machine.active(), layout.MAIN) if id in ids), None)
        return [self._personality(id, id == active or len(ids) == 1) for id in ids]

    @writes
    def create_personality(
        self,
        id: str,
        *,
        name: str | None = None,
        copy_from: str | None = None,
        text: bytes | str | None = None,
        genesis: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        reason: str | None = None,
    ) -> Personality:
        """Start from `text`, a copy of another, the SOUL.md already in its folder, or else the soul/v1 starter."""
        from soulgit.workspace.personalities.create import create

        require_creator(self._role, "create a personality")
        if copy_from is not None and text is not None:
            raise SoulgitError("usage", "a personality starts from a copy or from a text", "give one of the two")
        id = new_id_for(self, id)
        source = None if copy_from is None else self.using(copy_from).personality
        signer_for(self, None, rules=True)  # refuses before anything is written
        create(self, id, name, source, text, (genesis or "").strip(), metadata or {}, reason)
        return self._listed(id)

    @writes
    def patch_personality(self, id: str, metadata: Mapping[str, Any]) -> Personality:
        """Merge into `personality.json` as a JSON merge patch does: objects merge, and None removes a key."""
        from soulgit.workspace.personalities.metadata import patch

        require_creator(self._role, "change a personality's metadata")
        id = self.using(id).personality
        patch(self, id, metadata)
        return self._listed(id)

    @writes
    def rename_personality(self, id: str, new_id: str) -> Personality:
        """Its versions, folder, proposals, link and mode go with it."""
        from soulgit.workspace.personalities.move import rename

        id = self._movable(id, "rename")
        if layout.checked_id(new_id) != id:
            new_id = new_id_for(self, new_id)
            if new_id == layout.MAIN:
                hint = f"copy it there with `soulgit personality create main --from {id}`"
                raise SoulgitError("forbidden", "`main` is the workspace's root, so no folder can move there", hint)
            rename(self, id, new_id)
            self._chosen = new_id if self._chosen == id else self._chosen
        return self._listed(layout.checked_id(new_id))

    @writes
    def delete_personality(self, id: str, *, sessions: StrPath | None = None) -> Deletion:
        """One commit, which `restore_personality` undoes. Its conversations in `sessions` move to the backup."""
        from soulgit.workspace.personalities.move import delete

        id = self._movable(id, "delete")
        link = self._machine.link(id)
        commit, backup, proposals, moved = delete(self, id, None if sessions is None else Path(sessions).expanduser())
        return Deletion(id, commit, str(backup), str(link.file) if link else None, proposals, [*map(str, moved)])

    @writes
    def restore_personality(self, id: str) -> Personality:
        """Undo its latest deletion: versions, files, proposals and sessions come back. A link does not."""
        from soulgit.workspace.personalities.move import restore

        require_creator(self._role, "restore a personality")
        self._recover()
        id = layout.checked_id(id)
        _require_free(self, id)
        restore(self, id)
        return self._listed(id)

    @writes
    def use(self, id: str) -> Personality:
        """Make it the one meant, on this machine, when none is named."""
        require_creator(self._role, "choose the active personality")
        id = self.using(id).personality
        with self._machine.state.edit() as state:
            state["active"] = id
        return self._listed(id)

    def _movable(self, id: str, verb: str) -> str:
        require_creator(self._role, f"{verb} a personality")
        self._recover()
        if layout.checked_id(id) == layout.MAIN:
            hint = "change it with `soulgit edit`, or copy it with `soulgit personality create ID --from main`"
            raise SoulgitError("forbidden", f"`main` is the workspace's own soul, and cannot be {verb}d", hint)
        return self.using(id).personality

    def _listed(self, id: str) -> Personality:
        return next(personality for personality in self.personalities() if personality.id == id)

    def _personality(self, id: str, active: bool) -> Personality:
        from soulgit.workspace.personalities.metadata import committed, name_in

        values, link = committed(self, id), self._machine.link(id)
        file = link.file if link else self.path / layout.path_of(id)
        return Personality(id, name_in(values) or id, active, str(file), values)


def new_id_for(ws: Base, id: str) -> str:
    """An id that a new personality may take. A reserved one that already exists stays usable everywhere else."""
    id = layout.checked_id(id)
    _require_free(ws, id)
    if id in _RESERVED:
        raise SoulgitError("bad_id", f"{id!r} is reserved", f"choose an id other than {', '.join(_RESERVED)}")
    return id


def _require_free(ws: Base, id: str) -> None:
    if ws._has(id):
        hint = "choose another id, or move that one away with `soulgit personality rename`"
        raise SoulgitError("personality_exists", f"there is already a personality {id!r}", hint)
