"""What a server's `pre-receive` hook refuses."""

import os
import subprocess
from pathlib import Path

from soulgit.audit.commits import credentials
from soulgit.audit.replay import audit
from soulgit.audit.signatures import vouching
from soulgit.errors import SoulgitError
from soulgit.store import layout
from soulgit.store.git import Git
from soulgit.store.graph import contains
from soulgit.store.hooks import SERVER_SIGNERS
from soulgit.store.numbering import Blobs
from soulgit.store.repository import named_branch
from soulgit.store.signers import Signers
from soulgit.store.transport import run_git

_HEADS = "refs/heads/"
_SINCE = "soulgit.signersSince"


def check_push(folder: Path, lines: str) -> list[str]:
    """Raise if the push must be refused; else return notes. Each line is git's `OLD NEW REF`."""
    git = Git(folder)
    if quarantine := os.environ.get("GIT_QUARANTINE_PATH"):
        git.add_object_folder(quarantine)
    rows = (line.split(" ", 2) for line in lines.split("\n") if line)
    updates = {ref: git.revision(new) if new.strip("0") else None for _, new, ref in rows}
    _refuse_credentials(git, folder, [tip for tip in updates.values() if tip])
    approved, notes = _approved(git, git.refs(_HEADS)), []
    for ref, old in approved.items():
        if ref in updates:
            _check_update(git, ref.removeprefix(_HEADS), old, updates[ref])
    arriving = _approved(git, {ref: tip for ref, tip in updates.items() if tip and ref not in approved})
    for ref, tip in arriving.items():
        if len(approved) + len(arriving) > 1:
            cause = f"{ref} calls itself the approved branch, and there can be only one"
            raise SoulgitError("refused", cause, f"correct `branch` in its {layout.CONFIG}")
        _refuse([str(fault) for fault in audit(git, tip).faults if fault.stands], "correct it with `soulgit restore`")
        if git.setting(SERVER_SIGNERS):
            notes.append(f"after {tip[:12]}, every change to rules or policy needs a trusted signature")
    return notes


def _approved(git: Git, refs: dict[str, str]) -> dict[str, str]:
    return {ref: tip for ref, tip in refs.items() if ref == f"{_HEADS}{named_branch(git, tip)}"}


def _check_update(git: Git, branch: str, old: str, new: str | None) -> None:
    """The branch as it stands passed this same check, so only what is added to it is judged."""
    if new is None or not contains(git, new, old):
        cause = f"the approved branch {branch} cannot be {'deleted' if new is None else 'rewritten'}"
        raise SoulgitError("refused", cause, "run `soulgit pull`; undo a version with `soulgit revert`")
    causes = [str(fault) for fault in audit(git, new, old).faults if fault.stands]
    if not causes and named_branch(git, new) != branch:
        causes.append(f"{layout.CONFIG} names another approved branch")
    hint = "undo it with `soulgit restore`, and push again"
    if file := git.setting(SERVER_SIGNERS):
        stale, faults = vouching(git, Signers(Path(file)), new, _signed_since(git, old), old)
        if stale:
            causes += [str(fault) for fault in faults if fault.stands] or [f"{path} is not signed" for path in stale]
            hint = "undo it with `soulgit restore`, then propose it or make it again with `--sign`"
    _refuse(causes, hint)


def _signed_since(git: Git, tip: str) -> str:
    """The tip when signatures were first asked for."""
    since = git.setting(_SINCE)
    if since and contains(git, tip, since):
        return since
    run_git(git.root, "--git-dir=.", "config", _SINCE, tip, hint="check the repository's permissions")
    return tip


def _refuse_credentials(git: Git, folder: Path, tips: list[str]) -> None:
    """Even one that a later commit removes, since it would stay in history."""
    command = ["git", "rev-list", "--stdin", "--not", "--all"]
    listed = subprocess.run(command, input="\n".join(tips), cwd=folder, capture_output=True, text=True, check=True)
    blobs, faults = Blobs(git), []
    for commit in map(git.commit, listed.stdout.split()):
        faults += credentials(git, blobs, commit, git.changed_paths(next(iter(commit.parents), None), commit.id))
    _refuse([*map(str, faults)], "remove it from the commits that you are pushing")


def _refuse(causes: list[str], hint: str) -> None:
    if causes:
        more = f"; and {len(causes) - 5} more" if len(causes) > 5 else ""
        raise SoulgitError("refused", "; ".join(causes[:5]) + more, hint)
