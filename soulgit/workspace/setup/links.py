"""Linking the souls of agents that already run, and letting them go."""

from dataclasses import dataclass, field
from typing import Literal

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath, locate
from soulgit.results import Proposal
from soulgit.soul.finding import Finding
from soulgit.store.history import Progress
from soulgit.workspace.core import live
from soulgit.workspace.core.context import Base, require_creator, role_of, writes


@dataclass(frozen=True)
class Adopted:
    id: str
    runtime: str
    live_file: str
    result: Literal["adopted", "relinked", "unchanged"]
    version: int | None
    """None for a new personality in a dry run."""
    imported: int
    """How many recorded versions of its past came along."""
    genesis: str
    genesis_origin: str
    """`genesis_prompt`, `genesis_file`, `purpose` or `whole_text`."""
    proposal: Proposal | None = None
    """The local text, where the personality existed with another."""
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Adoption:
    workspace: str
    created: bool
    dry_run: bool
    personalities: list[Adopted]
    notes: list[str]
    problems: list[str]
    """Why an agent was left out. One agent's problem never stops the others."""


@dataclass(frozen=True)
class Unlinked:
    personality: str
    file: str


class Adopting(Base):
    def adopt(
        self, path: StrPath | None = None, *, id: str | None = None, genesis: str | None = None, dry_run: bool = False
    ) -> Adoption:
        """Link a runtime's home or a soul file; with no path, every agent found. No file of theirs is changed."""
        from soulgit.workspace.setup.adopt import Request, adopt

        require_creator(self._role, "adopt an agent")
        return adopt(self.using(None), Request.of(path, self._chosen if id is None else id, genesis), dry_run)

    @classmethod
    def adopt_into(
        cls,
        workspace: StrPath | None = None,
        path: StrPath | None = None,
        *,
        id: str | None = None,
        genesis: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Adoption:
        """`adopt`, in the workspace that `open` would find. One is made there if there is none."""
        from soulgit.workspace.setup.adopt import Request, adopt_into_new
        from soulgit.workspace.setup.init import is_workspace

        require_creator(role_of(None), "adopt an agent")
        root = locate(workspace)
        if is_workspace(root):
            return cls.open(root, progress=progress).adopt(path, id=id, genesis=genesis, dry_run=dry_run)
        return adopt_into_new(root, Request.of(path, id, genesis), dry_run, progress)

    @writes
    def unlink(self) -> Unlinked:
        """Stop guarding the runtime's file, and leave it as it is. The personality and its history stay."""
        require_creator(self._role, "unlink an agent")
        # A link must be removable even when its personality is gone.
        name = self._chosen or self.personality
        link = self._machine.link(name)
        if link is None:
            linked = ", ".join(self._machine.linked())
            hint = f"choose from {linked}" if linked else "`soulgit adopt` makes a link"
            raise SoulgitError("not_linked", f"{name} is not linked to a file", hint)
        self._machine.set_link(name, None)
        live.forget_link(self, name)
        return Unlinked(name, str(link.file))
