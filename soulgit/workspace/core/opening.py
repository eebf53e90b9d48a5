"""Finding a workspace and its approved branch, and finishing whatever a crash left half done there."""

from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath, default_folder, locate
from soulgit.store import layout
from soulgit.store.config import parse_config
from soulgit.store.files import read_file
from soulgit.store.git import Git, is_branch_name
from soulgit.store.history import Progress
from soulgit.store.repository import Store, named_branch
from soulgit.store.witness import last_seen
from soulgit.workspace.core import relocation
from soulgit.workspace.core.context import Context, Role


def open_context(
    path: StrPath | None = None,
    personality: str | None = None,
    role: Role | None = None,
    progress: Progress | None = None,
    committed: bool = False,
    approver: str | None = None,
) -> Context:
    """A missing or spoilt `soulgit.toml` in the work tree is refused, unless only the `committed` one is asked for."""
    root = locate(path)
    data = _committed_config(root) if committed else read_file(root / layout.CONFIG)
    if data is None:
        where = "here or above" if root == default_folder() and path is None else f"at {root}"
        hint = "run `soulgit setup` for your agents, `soulgit init` for this folder, or `soulgit demo` to look around"
        raise SoulgitError("no_workspace", f"there is no soulgit workspace {where}", hint)
    written = "main" if committed else parse_config(data).branch
    git = Git(root)
    store = Store(git, approved_branch(git) or written)
    store.history.progress = progress
    store.writer.recover()
    ctx = Context(store, personality, role, approver)
    relocation.recover(ctx)
    return ctx


def approved_branch(git: Git) -> str | None:
    """As commits have it. None if no commit names one yet.

    The branch that this machine knows has the first say. So neither an edit of `soulgit.toml` nor checking out a
    branch that calls itself approved can put that branch's text live.
    """
    seen = last_seen(git.common_dir / "soulgit")
    known = seen.branch if seen else ""
    tip = git.ref(f"refs/heads/{known}") if is_branch_name(known) else None
    if tip:
        return named_branch(git, tip) or known
    head = git.revision("HEAD")
    return named_branch(git, head) if head else None


def _committed_config(root: Path) -> bytes | None:
    if not (root / ".git").exists():
        return None
    git = Git(root)
    commit = git.ref(f"refs/heads/{approved_branch(git)}") or git.revision("HEAD")
    return git.read(commit, layout.CONFIG) if commit else None
