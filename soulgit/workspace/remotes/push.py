"""Sending the approved branch and the inbox, all or nothing, and never over anyone's work."""

from contextlib import suppress
from itertools import count

from soulgit.errors import SoulgitError
from soulgit.store.graph import contains
from soulgit.store.transport import checked_url, run_git
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.remotes.inboxes import outgoing
from soulgit.workspace.remotes.records import require_consent
from soulgit.workspace.remotes.remote import CHOSEN, Remote, url_of
from soulgit.workspace.remotes.results import PushResult


def push(ctx: Context, url: str | None, interactive: bool, with_records: bool = False) -> PushResult:
    store, root = ctx.store, ctx.path
    if url is None:
        return _send(ctx, Remote.usual(store, interactive), with_records)
    names = run_git(root, "remote").split()
    address = url if url in names else checked_url(url)
    name = next((name for name in names if address in (name, url_of(store.git, name))), None)
    is_new = name is None
    if name is None:
        require_creator(ctx.role, "add a remote")
        name = next(new for n in count() if (new := "origin" if n == 0 else f"backup-{n}") not in names)
        run_git(root, "remote", "add", "--", name, address, urls=[address])
    try:
        result = _send(ctx, Remote(store, name, interactive), with_records)
    except BaseException as error:
        # In these cases the remote is the right one, and the command that the hint names needs it.
        if isinstance(error, SoulgitError) and error.code in ("diverged", "records_private"):
            run_git(root, "config", CHOSEN, name)
        elif is_new:
            with suppress(SoulgitError):
                run_git(root, "remote", "remove", name)
        raise
    run_git(root, "config", CHOSEN, name)
    return result


def _send(ctx: Context, remote: Remote, with_records: bool) -> PushResult:
    store, git, branch = ctx.store, ctx.store.git, f"refs/heads/{ctx.store.branch}"
    with remote.fetched() as theirs:
        with store.writer.locked():
            ours = store.tip()
            if theirs and not git.merge_base(theirs, ours):
                cause = f"{remote.name} holds another history on {store.branch}"
                raise SoulgitError("unrelated", cause, "push to an empty repository, or `soulgit clone` that one")
            if theirs:
                remote.require_continuous(theirs, ours)
            require_consent(ctx, remote, theirs, with_records)
            behind = bool(theirs and contains(git, theirs, ours))
            diverged = bool(theirs and not behind and not contains(git, ours, theirs))
            # An emptied remote has decided nothing.
            known = set(remote.recall("shared") or ()) if theirs else set()
            updates, shared = outgoing(ctx, remote, known, approvals=not diverged)
        # The lease makes a proposal's ref change only from the value that was fetched. The branch has none.
        fetched = remote.proposal_refs()
        leases = [f"--force-with-lease={ref}:{fetched.get(ref, '')}" for ref in updates]
        updates |= {} if behind or diverged else {branch: ours}
        if updates:
            specs = [f"{target or ''}:{ref}" for ref, target in updates.items()]
            remote.git("push", "--quiet", "--atomic", "--no-follow-tags", *leases, "--", remote.name, *specs)
        remote.remember(shared=sorted(shared), **({} if diverged else {"tip": ours}))
        if with_records:
            remote.remember(records=True)
        remote.track(updates)
    if diverged:
        sent = "; only proposals were sent" if updates else ""
        cause = f"{remote.name} and this machine both have new versions{sent}"
        raise SoulgitError("diverged", cause, "run `soulgit pull`, then push again")
    return PushResult(
        "pushed" if updates else "current",
        remote.name,
        remote.shown_url,
        [ref for ref, target in updates.items() if target],
        [ref for ref, target in updates.items() if not target],
        [f"{remote.name} has newer commits; run `soulgit pull`"] if behind and theirs != ours else [],
    )
