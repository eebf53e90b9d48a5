"""`verify`: whether history keeps to the policy, carries the signatures it needs, and is the one last seen here."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from soulgit.audit.checkpoints import starting_commit
from soulgit.audit.claims import OUTSIDE
from soulgit.audit.commits import Fault
from soulgit.audit.files import REJUDGED
from soulgit.audit.replay import audit
from soulgit.audit.signatures import founding_commit, vouching
from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.soul.credentials import mask
from soulgit.soul.finding import Finding
from soulgit.store.graph import contains
from soulgit.store.history import History
from soulgit.store.signers import Signers
from soulgit.store.witness import dropped, is_whole, was_cut, witness
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.trust import REWRITE_HINT


@dataclass(frozen=True)
class CommitFinding(Finding):
    commit: str
    corrected: bool
    """A later commit undid it. It is still in history, so it still counts."""


@dataclass(frozen=True)
class Verification:
    valid: bool
    findings: list[CommitFinding]
    signed_since: str | None
    """The commit after which signatures were required, if they were."""


def verify(
    ctx: Context,
    *,
    strict: bool = False,
    signers: StrPath | None = None,
    since: str | None = None,
    accept_rewrite: bool = False,
) -> Verification:

    store, git, tip = ctx.store, ctx.store.git, ctx.store.tip()
    start = None if since is None else _commit_before(ctx, since, tip)
    if accept_rewrite:
        require_creator(ctx.role, "accept a rewritten history")
        with store.writer.locked():
            witness(store, afresh=True)
    faults = audit(git, tip, start, store.history.progress).faults
    signed_since = None
    if file := ctx.machine.setting("signers") if signers is None else signers:
        stated = ctx.machine.setting("signers-since")
        signed_since = start or (starting_commit(git, stated) if stated else founding_commit(git, tip))
        faults += vouching(git, Signers(Path(file)), tip, signed_since).faults
    findings = _continuity(ctx, tip) + [_finding(f, strict and f.finding.rule in (OUTSIDE, REJUDGED)) for f in faults]
    # It is only a note for next time, and a reader may not be allowed to write it.
    with suppress(SoulgitError), store.writer.locked(wait=0):
        witness(store)
    return Verification(all(finding.severity != "error" for finding in findings), findings, signed_since)


def _commit_before(ctx: Context, rev: str, tip: str) -> str:
    git = ctx.store.git
    if number := re.fullmatch(r"[vV]([0-9]{1,9})", rev):
        node = History(git, None).version(ctx.personality, tip, int(number[1]))
        commit = node.commit if node else None
    else:
        commit = git.revision(rev)
    if commit and contains(git, tip, commit):
        return commit
    raise SoulgitError("no_revision", f"{rev!r} is not in the approved branch's history", "see `soulgit log`")


def _continuity(ctx: Context, tip: str) -> list[CommitFinding]:
    store, findings = ctx.store, []
    if seen := dropped(store):
        accept = "if you meant that, run `soulgit verify --accept-rewrite`"
        hint = REWRITE_HINT if store.git.revision(seen) else accept
        message = f"history was rewritten or cut: this machine saw this commit on {store.branch}; {hint}"
        findings.append(CommitFinding("", "rewritten", "error", None, None, message, seen, False))
    if not is_whole(store):
        cure = "run `git fetch --unshallow`" if store.git.is_shallow else "remove .git/info/grafts"
        if was_cut(store):
            message = f"history was cut: it has become shallow since this machine last saw it; {cure}"
            findings.append(CommitFinding("", "rewritten", "error", None, None, message, tip, False))
        else:
            message = f"this is a shallow clone, so older commits were not checked; {cure}"
            findings.append(CommitFinding("", "shallow", "warning", None, None, message, tip, False))
    return findings


def _finding(fault: Fault, is_error: bool) -> CommitFinding:
    found = fault.finding
    message = mask(found.message) + (" (corrected since)" if fault.corrected else "")
    severity = "error" if is_error else found.severity
    return CommitFinding(
        found.path, found.rule, severity, found.line, found.section, message, fault.commit, fault.corrected
    )
