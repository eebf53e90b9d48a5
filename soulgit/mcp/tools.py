"""What an agent may ask for. Each docstring is the description that the model reads."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from soulgit.errors import SoulgitError
from soulgit.soul.policy import Source
from soulgit.workspace.api import Workspace

Rev = Annotated[str | None, Field(description="A version such as v3, or the id of one of your proposals.")]
Limit = Annotated[int, Field(ge=1, le=1000, description="At most this many, counted from the newest.")]
Section = Annotated[str | None, Field(description="A section's heading or key, such as Boundaries or core_purpose.")]

File = Annotated[str | None, Field(description="Another guarded file than the soul, such as AGENTS.md.")]

READING = ("view_soul", "soul_history", "soul_diff", "soul_alignment", "soul_evidence", "list_proposals")
WRITING = ("reflect_on_soul", "propose_change")


@dataclass(frozen=True)
class Tools:
    """No tool takes a personality, a source or an address: whoever started the server chose those."""

    workspace: Path
    personality: str
    evidence: Path | None

    def view_soul(self, rev: Rev = None, path: File = None) -> object:
        """Read your approved soul, or an earlier or proposed one. `raw_content` is the whole file."""
        ws = self._open()
        return ws.show(_own(ws, rev), path=path)

    def soul_history(
        self,
        limit: Limit = 20,
        section: Section = None,
        source: Source | None = None,
        before: Annotated[int | None, Field(ge=1, description="Only versions numbered below this.")] = None,
        path: File = None,
        all_files: Annotated[bool, Field(description="One line across all your guarded files.")] = False,
    ) -> object:
        """List your soul's versions, newest first: what changed, who asked, and why."""
        ws = self._open()
        return {
            "versions": ws.log(limit, section=section, source=source, before=before, path=path, all_files=all_files)
        }

    def soul_diff(self, rev: Rev = None, other: Rev = None, path: File = None) -> object:
        """Compare rule by rule. A version: what it changed. A proposal: what approving it would do. Two: from `rev`
        to `other`. Neither: your approved soul against the file that you run on."""
        ws = self._open()
        if other and not rev:
            raise SoulgitError("usage", "`other` is compared with `rev`", "give both, or only `rev`")
        return ws.diff(_own(ws, rev), _own(ws, other), path=path).without_chat()

    def soul_alignment(self, limit: Limit = 20) -> object:
        """See how far you have moved, oldest first. Both scores run from 0 to 1: alignment is the overlap in words of
        your purpose and your genesis, and retention is the share of your first rules that still stand."""
        ws = self._open()
        return {"history": ws.alignment_history(f"v{ws.log(limit)[-1].version}")}

    def soul_evidence(self) -> object:
        """See what your runtime has recorded of you: tool calls, failures, contacts and recent payments."""
        return self._open().activity(self.evidence)

    def list_proposals(
        self,
        all: Annotated[bool, Field(description="False leaves out those that are decided.")] = True,
        limit: Limit = 100,
    ) -> object:
        """List your proposals, oldest first, each with its state. Read `rejection_reason` before you propose again."""
        return {"proposals": self._open().proposals(all)[-limit:]}

    def reflect_on_soul(
        self, dry_run: Annotated[bool, Field(description="Only show what would happen.")] = False
    ) -> object:
        """Bring your soul's lines on tools, contacts and money up to date from the evidence. Any rule that the
        evidence suggests becomes a proposal."""
        return self._open().reflect(self.evidence, dry_run=dry_run)

    def propose_change(
        self,
        reason: Annotated[str, Field(description="Why, in a sentence that your creator will read.")],
        section: Section = None,
        add: Annotated[str | None, Field(description="One rule to add to the section.")] = None,
        remove: Annotated[
            str | None, Field(description="The text of a rule to remove. With `add`, replace it.")
        ] = None,
        set: Annotated[str | None, Field(description="The section's whole new text, without its heading.")] = None,
        text: Annotated[str | None, Field(description="The whole new soul, instead of a section.")] = None,
        create: Annotated[bool, Field(description="Add the section even though it is not a standard one.")] = False,
        path: File = None,
    ) -> object:
        """Ask your creator for a change to your soul or another guarded file. Nothing changes until they approve it.
        Give `section` with `add`, `remove` or `set`; or give `text`. `duplicate` means that it is already waiting or
        was rejected."""
        ws = self._open()
        return ws.propose(section, set=set, add=add, remove=remove, text=text, reason=reason, create=create, path=path)

    def _open(self) -> Workspace:
        """Afresh for each call: calls run in threads, and the creator decides in between."""
        ws = Workspace.open(self.workspace, self.personality, role="agent")
        try:
            ws.covered()
        except SoulgitError as error:
            if error.code != "no_personality":
                raise
            # The usual hint lists the other personalities.
            raise SoulgitError(error.code, error.message, "it was renamed or deleted; tell your creator") from None
        return ws


def _own(ws: Workspace, rev: str | None) -> str | None:
    """The library would take any git revision, and those can search the whole repository."""
    if not rev or re.fullmatch(r"[vV][0-9]{1,12}", rev):
        return rev or None
    ids = [proposal.id for proposal in ws.proposals(all=True) if proposal.id.startswith(rev.lower())]
    if len(set(ids)) == 1:
        return ids[0]
    cause = f"{rev[:80]!r} is neither a version nor the id of exactly one of your proposals"
    raise SoulgitError("no_revision", cause, "name a version as `v3`; see `soul_history` and `list_proposals`")
