"""Checking a change to a personality's files, and making it their next version."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.judge.compare import Change, compare
from soulgit.results import Result
from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.merge import changed_sections
from soulgit.soul.policy import GENESIS
from soulgit.soul.scores import genesis_of
from soulgit.soul.stamps import stamp
from soulgit.store import layout
from soulgit.store.contents import Content, Contents, content_at
from soulgit.store.trailers import Trailers, describe
from soulgit.workspace.core.approved import Approved, knowing_genesis, masked, new_warnings, refusal
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.describing import newest_version
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.proposals import checked_files, checked_reason
from soulgit.workspace.core.signing import signer_for
from soulgit.workspace.core.summaries import file_changes
from soulgit.workspace.core.trust import FilesInForce

if TYPE_CHECKING:
    from soulgit.workspace.core.transaction import Transaction


def record(
    tx: "Transaction",
    head: Approved,
    soul: Soul,
    trailers: Trailers,
    *,
    files: Contents | None = None,
    verb: str = "change",
    genesis_file: str | None = None,
    unlock: bool = False,
    merged: str | None = None,
    taken: Collection[GuardedFile] = (),
    from_live: bool = False,
    sign: bool | None = None,
) -> Result:
    """Commit `soul` and the other `files`. The caller has decided that their source may.

    `merged` is the proposal that becomes the second parent. `taken` are the files whose edit this records.
    With `from_live` the texts come from the live files, which are the caller's to deal with.
    """
    ctx = tx.context
    trailers = trailers._replace(reason=checked_reason(trailers.reason), personality=(head.personality,))
    soul = Soul.parse(soul.to_bytes())
    files = checked_files(ctx, head, files or {})
    beside: dict[str, bytes | None] = {}
    sections = changed_sections(head.soul, soul)
    if genesis_file is not None and genesis_file != head.genesis_file:
        if find_credentials(genesis_file):
            raise SoulgitError("credential", "the genesis holds a credential", "take it out and try again")
        beside[layout.path_of(head.personality, layout.GENESIS)] = genesis_file.encode() or None
        sections = (*(key for key in sections if key != "genesis_prompt"), "genesis_prompt")
    if not sections:
        return _record_files(tx, head, files, trailers, verb, merged, from_live, sign) if files else Result("unchanged")
    if errors := head.errors(soul, genesis_file, unlock):
        raise refusal(errors)

    unlocked = tuple(dict.fromkeys([*trailers.unlock, *head.broken_locks(soul, genesis_file)]))
    genesis_file = head.genesis_file if genesis_file is None else genesis_file
    genesis = genesis_of(soul, genesis_file) if GENESIS in unlocked else head.genesis
    reflected = trailers.source == "reflection" and not trailers.proposal
    soul = stamp(soul, head.node.number + 1, genesis.alignment(soul), ctx.now(), reflected)
    message = trailers._replace(section=sections, unlock=unlocked).message(
        describe(head.personality, sections, verb, files)
    )
    # Reflection runs unattended on the agent's machine, where the creator's key should never be.
    signer = None if reflected else signer_for(ctx, sign, rules=True)
    if from_live:
        texts = {layout.SOUL: Content(soul.to_bytes()), **files}
        now, notes = tx.commit_files(head, texts, message, signer=signer, put_live=False)
    else:
        now, notes = tx.commit_soul(
            head, soul, message, beside, others=files, merged=merged, taken=taken, signer=signer
        )
    compared = compare(masked(head.soul), soul)
    changes = knowing_genesis(compared, head.genesis, soul) + changes_beside(ctx, head, files)
    warnings = new_warnings(ctx, head, soul) + file_warnings(ctx, head, files)
    return Result("committed", newest_version(ctx, now, compared), None, changes, warnings, notes)


def _record_files(
    tx: "Transaction",
    head: Approved,
    files: Contents,
    trailers: Trailers,
    verb: str,
    merged: str | None,
    from_live: bool,
    sign: bool | None,
) -> Result:
    ctx = tx.context
    signer = signer_for(ctx, sign, rules=any(head.policy.tier(name) == "review" for name in files))
    message = trailers.message(describe(head.personality, (), verb, files))
    now, notes = tx.commit_files(head, files, message, merged=merged, signer=signer, put_live=not from_live)
    if from_live:
        return Result("committed", newest_version(ctx, now))
    changes, warnings = changes_beside(ctx, head, files), file_warnings(ctx, head, files)
    return Result("committed", newest_version(ctx, now), None, changes, warnings, notes)


def changes_beside(ctx: Context, head: Approved, files: Contents, soul: Soul | None = None) -> list[Change]:
    """What giving these texts to the files beside the soul would do, if the soul became `soul` with them."""
    if not files:
        return []
    from soulgit.audit.files import standing_texts

    git, name = ctx.store.git, head.personality
    standing = standing_texts(git, head.commit, name, head.policy)
    if soul:
        standing[layout.SOUL] = Content(soul.to_bytes())
    edits = {file: (content_at(git, head.commit, layout.path_of(name, file)), text) for file, text in files.items()}
    return file_changes(head.policy, edits, standing)


def file_warnings(ctx: Context, head: Approved, files: Contents) -> list[Finding]:
    """What the linked runtime would cut, refuse or drop of these texts."""
    if not files:
        return []
    folder = Folder(ctx, head.personality, FilesInForce(head.policy, head.commit, {}))
    return [
        replace(finding, path=name)
        for name, text in files.items()
        if text
        for finding in runtimes.check_file(folder.agent, folder.place(name).file, text.data)
    ]
