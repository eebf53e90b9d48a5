"""The write path that every change to a soul takes: check, keep unrecorded edits, commit, update the live file."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.results import Result
from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections
from soulgit.soul.policy import GENESIS
from soulgit.soul.scores import genesis_of
from soulgit.soul.stamps import stamp
from soulgit.store import layout
from soulgit.store.git import Signer, person
from soulgit.store.locks import signals_deferred
from soulgit.store.signing import ssh_signer
from soulgit.store.trailers import Trailers, describe
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import Approved, approved, new_warnings, refusal, version_of
from soulgit.workspace.core.context import Base
from soulgit.workspace.core.proposals import checked_reason
from soulgit.workspace.core.trust import trusted


def record(
    ws: Base,
    head: Approved,
    soul: Soul,
    trailers: Trailers,
    *,
    verb: str = "change",
    genesis_file: str | None = None,
    unlock: bool = False,
    merged: str | None = None,
    taken: tuple[live.Copy, ...] = (),
    sign: bool | None = None,
) -> Result:
    """Make `soul` the next version. The caller holds the lock, and has decided that its source may commit.

    `merged` is the proposal that becomes the second parent. `taken` are the copies whose edit this records.
    """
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
    soul = stamp(soul, head.node.number + 1, genesis.alignment(soul), ws._clock(), reflected)
    message = trailers._replace(section=sections, unlock=unlocked).message(describe(head.personality, sections, verb))
    # Reflection runs unattended on the agent's machine, where the creator's key should never be.
    signer = None if reflected else signer_for(ws, sign, rules=True)
    now, notes = commit_soul(ws, head, soul, message, files, merged=merged, taken=taken, signer=signer)
    version = version_of(now.node, head.personality)
    return Result("committed", version, None, head.changes(soul), new_warnings(ws, head, soul), notes)


def commit_soul(
    ws: Base,
    head: Approved,
    soul: Soul,
    message: str,
    files: Mapping[str, bytes | None],
    *,
    merged: str | None = None,
    taken: tuple[live.Copy, ...] = (),
    signer: Signer | None = None,
    after_merge: bool = False,
) -> tuple[Approved, list[str]]:
    """Commit checked text and bring it to the live file. Returns the new state, and notes on files left or kept."""
    store = ws._store
    if obstacle := store.writer.obstacle(after_merge):
        raise obstacle
    before = trusted(ws, head)[0]
    notes = []
    due: list[tuple[live.Copy, live.Capture | None]] = []
    tree, *linked = live.copies(ws, head, before)
    for copy in (tree, *linked):
        if copy.link and copy.state == "approved":
            live.confirm(ws, before, copy)  # a crash may have come between the last write and its note
        kept = live.capture(ws, head, copy) if copy.state == "edited" and copy not in taken else None
        if copy.state == "broken":
            notes.append(f"{copy.file} was not updated: its folder is gone")
        elif kept and kept.leave:
            notes.append(f"{kept.note}, and the file is left as it is")
        else:
            notes += [kept.note] if kept else []
            due.append((copy, kept))

    data = soul.to_bytes()
    seen = {path: store.writer.read_work_tree(path) for path in files if taken}
    if tree.data is not None:
        seen[head.path] = tree.data
    elif tree.state == "edited":
        seen[head.path] = store.writer.read_work_tree(head.path)
    with signals_deferred(), ExitStack() as stack:
        # Staging first finds a full disk or a read-only folder while nothing has changed.
        staged = {copy: stack.enter_context(live.stage(ws, copy, copy.link, data)) for copy, _ in due if copy.link}
        keep = () if any(copy is tree for copy, _ in due) else (head.path,)
        commit = store.writer.commit(
            head.commit,
            {head.path: data, **files},
            message,
            ws._clock(),
            merged=merged,
            seen=seen,
            keep=keep,
            signer=signer,
            after_merge=after_merge,
        )
        now = approved(store, head.personality, commit)
        wanted, warning = trusted(ws, now)
        notes += [warning] if warning else []
        for copy, kept in due:
            try:
                if warning:
                    live.put_back(ws, wanted, copy if copy.link else copy._replace(data=data))
                elif copy.link and live.is_untouched(copy):
                    live.publish(staged[copy], copy.link)
                elif copy.link:
                    notes.append(f"{copy.file} was edited during the write; run `soulgit sync`")
                    continue
                live.mark_placed(ws, copy, wanted.commit)
                if kept and not (kept.proposal and kept.proposal.id in message):
                    live.report_restore(ws, wanted, copy, kept, ws._machine.last_check())
            except SoulgitError as error:
                notes.append(f"the version is recorded, but {error.message}; correct that and run `soulgit sync`")
    return now, notes


def signer_for(ws: Base, sign: bool | None, rules: bool = False) -> Signer | None:
    """None follows this machine's `sign` setting. If that is not set, the creator signs wherever `signers` is.

    `rules` says that the change would then never go live unsigned, so that it is refused if there is no key.
    """
    machine, git = ws._machine, ws._store.git
    sign = machine.setting("sign") if sign is None else sign
    if not (sign or (sign is None and ws._role == "creator" and machine.setting("signers"))):
        return None
    key = machine.setting("signing-key") or (git.setting("gpg.format") == "ssh" and git.setting("user.signingkey"))
    if key:
        return ssh_signer(Path(key).expanduser())
    hint = "run `soulgit config signing-key PATH`"
    if sign:
        raise SoulgitError("no_signing_key", "no SSH key is set for signing", hint)
    if rules:
        cause = "`signers` is set, so an unsigned change would not go live, and no SSH key is set for signing"
        raise SoulgitError("no_signing_key", cause, f"{hint}, or make the change where the key is")
    return None


def creator_name(ws: Base) -> str:
    return person(*ws._store.git.identity())
