"""Making a soul's next version, and describing the ones that it has."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from soulgit.errors import SoulgitError
from soulgit.results import Result, Version
from soulgit.soul.credentials import find_credentials, mask
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections
from soulgit.soul.policy import GENESIS
from soulgit.soul.scores import genesis_of
from soulgit.soul.stamps import stamp
from soulgit.store import layout
from soulgit.store.numbering import Node
from soulgit.store.trailers import Trailers, describe
from soulgit.workspace.core.approved import Approved, new_warnings, refusal, version_of
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.proposals import checked_reason, standings
from soulgit.workspace.core.signing import signer_for
from soulgit.workspace.core.transaction import Transaction


def record(
    tx: Transaction,
    head: Approved,
    soul: Soul,
    trailers: Trailers,
    *,
    verb: str = "change",
    genesis_file: str | None = None,
    unlock: bool = False,
    merged: str | None = None,
    taken: Collection[GuardedFile] = (),
    sign: bool | None = None,
) -> Result:
    """Make `soul` the next version. The caller has decided that its source may commit.

    `merged` is the proposal that becomes the second parent. `taken` are the files whose edit this records.
    """
    ctx = tx.context
    trailers = trailers._replace(reason=checked_reason(trailers.reason), personality=(head.personality,))
    soul = Soul.parse(soul.to_bytes())
    files: dict[str, bytes | None] = {}
    sections = changed_sections(head.soul, soul)
    if genesis_file is not None and genesis_file != head.genesis_file:
        if find_credentials(genesis_file):
            raise SoulgitError("credential", "the genesis holds a credential", "take it out and try again")
        files[layout.path_of(head.personality, layout.GENESIS)] = genesis_file.encode() or None
        sections = (*(key for key in sections if key != "genesis_prompt"), "genesis_prompt")
    if not sections:
        return Result("unchanged")
    if errors := head.errors(soul, genesis_file, unlock):
        raise refusal(errors)

    unlocked = tuple(dict.fromkeys([*trailers.unlock, *head.broken_locks(soul, genesis_file)]))
    genesis_file = head.genesis_file if genesis_file is None else genesis_file
    genesis = genesis_of(soul, genesis_file) if GENESIS in unlocked else head.genesis
    reflected = trailers.source == "reflection" and not trailers.proposal
    soul = stamp(soul, head.node.number + 1, genesis.alignment(soul), ctx.now(), reflected)
    message = trailers._replace(section=sections, unlock=unlocked).message(describe(head.personality, sections, verb))
    # Reflection runs unattended on the agent's machine, where the creator's key should never be.
    signer = None if reflected else signer_for(ctx, sign, rules=True)
    now, notes = tx.commit_soul(head, soul, message, files, merged=merged, taken=taken, signer=signer)
    version = version_of(now.node, head.personality)
    return Result("committed", version, None, head.changes(soul), new_warnings(ctx, head, soul), notes)


def describer(ctx: Context, head: Approved) -> Callable[[Node], Version]:
    """Turns a node into the version that users see."""
    squashed = cache(lambda: squashed_versions(ctx, head))

    def describe(node: Node) -> Version:
        if node.source != "external":
            return version_of(node, head.personality)
        # Plain git wrote this subject, so nothing has checked it.
        return squashed().get(node.commit) or version_of(node._replace(reason=mask(node.reason)), head.personality)

    return describe


def squashed_versions(ctx: Context, head: Approved) -> dict[str, Version]:
    """Versions that say nothing of the proposal that they landed, which its branch still tells."""
    return {
        node.commit: replace(
            version_of(node, head.personality),
            source=entry.proposal.source,
            reason=entry.proposal.reason,
            approved_by=ctx.store.git.committer(node.commit),
            proposal=entry.proposal.id,
        )
        for entry in standings(ctx, head.personality)
        if (node := entry.landed) and not node.proposal
    }
