"""A new copy of a workspace."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.store import layout
from soulgit.store.files import writing_to
from soulgit.store.git import Git
from soulgit.store.hooks import install_if_private
from soulgit.store.repository import Store, named_branch
from soulgit.store.transport import checked_url, run_git, without_secrets
from soulgit.store.witness import witness
from soulgit.workspace.core.context import Context
from soulgit.workspace.remotes.inboxes import receive
from soulgit.workspace.remotes.remote import Remote

_FETCHED = "refs/remotes/origin/"


def clone(url: str, path: StrPath | None, interactive: bool) -> Path:
    url = checked_url(url)
    root = Path(_folder_name(url) if path is None else path).expanduser().resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise SoulgitError("not_empty", f"{root} is not an empty folder", "name another: `soulgit clone URL DIR`")
    if runtime := runtimes.runtime_of(root):
        cause = f"{root} belongs to {runtime}, whose folder soulgit never makes a repository of"
        raise SoulgitError("runtime_folder", cause, "clone elsewhere, then run `soulgit adopt` there")
    made = [folder for folder in (root, *root.parents) if not folder.exists()]
    try:
        with writing_to(root):
            root.mkdir(parents=True, exist_ok=True)
        options = ("--quiet", "--no-checkout", "--no-hardlinks", "--origin=origin")
        run_git(root, "clone", *options, "--", url, str(root), interactive=interactive, urls=[url])
        _set_up(root, interactive)
    except BaseException:
        _remove(made[-1:] or list(root.iterdir()))
        raise
    return root


def _remove(entries: list[Path]) -> None:
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry, ignore_errors=True)
        else:
            with suppress(OSError):
                entry.unlink()


def _set_up(root: Path, interactive: bool) -> None:
    git = Git(root)
    branch = _approved_branch(git)
    run_git(root, "checkout", "--quiet", "-B", branch, "--track", _FETCHED + branch, "--")
    store = Store(git, branch)
    remote = Remote(store, "origin", interactive)
    with remote.fetched(), store.writer.locked():
        receive(Context(store), remote)
        remote.remember(tip=store.tip())
        witness(store)
    install_if_private(git)


def _approved_branch(git: Git) -> str:
    """The one whose own policy names it. A new bare repository's HEAD often names a branch that never came."""
    tips = {ref.removeprefix(_FETCHED): tip for ref, tip in git.refs(_FETCHED).items()}
    found = [name for name, tip in tips.items() if named_branch(git, tip) == name]
    head = git.head_branch()
    if head in found or len(found) == 1:
        return head if head in found else found[0]
    if found:
        cause = f"several branches call themselves the approved one: {', '.join(found[:5])}"
        raise SoulgitError("no_branch", cause, "make the right one the remote's default branch")
    hint = "check the address, or run `soulgit push URL` in the workspace first"
    raise SoulgitError("no_workspace", f"the remote has no approved branch with a {layout.CONFIG}", hint)


def _folder_name(url: str) -> str:
    bare = without_secrets(url, [url]).partition("?")[0].rstrip("/").removesuffix(".git").rstrip("/")
    return re.split(r"[/:\\]", bare)[-1].lstrip(".~") or "souls"
