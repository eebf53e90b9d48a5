"""Making a workspace, in a new repository or one that is already there."""

import hashlib
import os
import shlex
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath, default_folder
from soulgit.soul.document import Soul, checked_text
from soulgit.soul.merge import changed_sections
from soulgit.soul.names import soul_name
from soulgit.soul.policy import GENESIS
from soulgit.soul.starter import DEFAULT_GENESIS, starter
from soulgit.soul.validate import introduced
from soulgit.store import layout
from soulgit.store.config import new_config, parse_config
from soulgit.store.files import read_file, writing_to
from soulgit.store.git import Git
from soulgit.store.hooks import install_if_private
from soulgit.store.locks import WorkspaceLock
from soulgit.store.metadata import new_metadata
from soulgit.store.repository import Store
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import refusal
from soulgit.workspace.core.context import Context, require_creator, role_of
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.personalities.first_version import check_beside, check_first_version
from soulgit.workspace.review.validation import read_soul

Files = dict[str, bytes]
_UNFINISHED = "soulgit/unfinished"


def init(
    path: StrPath = ".",
    *,
    genesis: str | None = None,
    name: str | None = None,
    address: str | None = None,
    creator: str | None = None,
    constitution: StrPath | None = None,
) -> Context:
    root = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (never raises)
    if is_workspace(root):
        return open_context(root)
    fields = {"name": name, "address": address, "creator": creator, "constitution_hash": _hash_of(constitution)}
    given = {key: value for key, value in fields.items() if value}
    now = datetime.now(UTC)
    purpose = checked_text(genesis or "", "the genesis").strip()
    return create(root, lambda: _first_files(root, purpose, given, now), now)


def is_workspace(root: Path) -> bool:
    config = read_file(root / layout.CONFIG)
    if config is None or _lacks_repository(root):
        return False
    git = Git(root)
    tip = git.ref(f"refs/heads/{parse_config(config).branch}")
    return bool(tip and git.blob_id(tip, layout.CONFIG))


def create(root: Path, first_files: Callable[[], Files], when: datetime, demo: bool = False) -> Context:
    """Check everything, then make the repository if there is none and commit the files with `soulgit.toml`."""
    require_creator(role_of(None), "create a workspace")
    is_new = _lacks_repository(root)
    _check_place(root, is_new)
    if not is_new:
        # An interrupted `init` may have left files that would now pass for the user's own.
        Store(Git(root), "main").writer.recover()
    files = first_files()
    existing = read_file(root / layout.CONFIG)
    branch = parse_config(existing).branch if existing else "main"
    try:
        git = _make_repository(root, branch) if is_new else Git(root)
        git.staged(git.git_dir / "index")  # an index that pygit2 cannot read is named before any write
        branch = branch if existing else git.head_branch() or branch
        ctx = Context(Store(git, branch))
        files[layout.CONFIG] = existing or new_config(branch, demo)
        _commit_first(ctx, files, when)
    except SoulgitError as error:
        if is_new and error.code != "busy" and not any((root / ".git" / "refs" / "heads").rglob("*")):
            shutil.rmtree(root / ".git", ignore_errors=True)
        raise
    return ctx


def _lacks_repository(root: Path) -> bool:
    """True too for what an interrupted `_make_repository` leaves."""
    folder = root / ".git"
    if not folder.is_dir():
        return not os.path.lexists(folder)
    return (folder / _UNFINISHED).exists() or {file.name for file in folder.iterdir()} <= {"soulgit"}


def _make_repository(root: Path, branch: str) -> Git:
    marker = root / ".git" / _UNFINISHED
    with WorkspaceLock(marker.parent).held(), writing_to(root):
        if not _lacks_repository(root):
            return Git(root)
        marker.touch()
        for name in ("config.lock", "HEAD.lock"):
            (root / ".git" / name).unlink(missing_ok=True)
        git = Git.create(root, branch)
        install_if_private(git)
        marker.unlink()
    return git


@transaction
def _commit_first(tx: Transaction, files: Files, when: datetime) -> None:
    ctx = tx.context
    store, git = ctx.store, ctx.store.git
    tip = git.ref(f"refs/heads/{store.branch}")
    if tip and git.blob_id(tip, layout.CONFIG):
        if store.writer.read_work_tree(layout.CONFIG) is not None:
            return  # another `init` was quicker
        cause = f"{git.root} is a workspace whose {layout.CONFIG} was deleted"
        raise SoulgitError("bad_config", cause, f"run `git restore --source=HEAD {layout.CONFIG}`")
    new: Files = {}
    for path, data in files.items():
        found = store.writer.read_work_tree(path)
        if found and b"\r\n" in data:
            data = found  # where git converts line ends, the file as git reads it is the one to commit
        if not tip or git.read(tip, path) != data:
            new[path] = data
    tx.commit(tip, new, _first_message(store, tip, new), when=when)


def _check_place(root: Path, is_new: bool) -> None:
    adopt = f"run `soulgit adopt {shlex.quote(str(root))}`, which keeps the history elsewhere"
    if root.exists() and not root.is_dir():
        raise SoulgitError("bad_path", f"{root} is a file, not a folder", f"name a folder, or {adopt}")
    if runtime := runtimes.runtime_of(root):
        raise SoulgitError(
            "runtime_folder", f"{root} belongs to {runtime}, whose folder soulgit never makes a repository of", adopt
        )
    if is_new and (root / "HEAD").is_file() and (root / "objects").is_dir():
        raise SoulgitError("bad_path", f"{root} is a bare repository", "clone it, and run `soulgit init` in the clone")
    if root in (adopted := default_folder()).parents and (adopted / layout.CONFIG).exists():
        cause = f"a workspace at {root} would hide the one at {adopted} from every command run below it"
        raise SoulgitError("bad_path", cause, "give it a folder of its own: `soulgit init DIR`")
    if (root / layout.SOUL).is_symlink():
        raise SoulgitError("bad_path", f"{root / layout.SOUL} is a symlink", adopt)
    outer = next((folder for folder in root.parents if (folder / ".git").exists()), None)
    if is_new and outer and (root / layout.SOUL).exists():
        git = Git(outer)
        if (root / layout.SOUL).relative_to(outer).as_posix() in git.staged(git.git_dir / "index"):
            raise SoulgitError("tracked_elsewhere", f"the repository at {outer} already tracks this soul", adopt)


def _first_files(root: Path, genesis: str, fields: dict[str, str], now: datetime) -> Files:
    others = [file.parent.name for file in sorted(root.glob(f"{layout.PERSONALITIES}/*/{layout.SOUL}"))]
    for name in others:
        if not layout.is_id(name) or name == layout.MAIN:
            hint = "rename the folder to 1 to 64 of a-z, 0-9, _ and -, other than `main`"
            raise SoulgitError("bad_id", f"{layout.PERSONALITIES}/{name} is not a personality's folder name", hint)
    if (root / layout.SOUL).exists():
        soul = _existing_soul(root, layout.MAIN)
        name = fields.get("name") or soul_name(soul)
        files = _files_of(root, layout.MAIN, soul, name, _genesis_file(root, soul, genesis, fields))
    else:
        soul = _starter(root, genesis, fields, now)
        files = _files_of(root, layout.MAIN, soul, soul_name(soul))
    for personality in others:
        soul = _existing_soul(root, personality)
        files |= _files_of(root, personality, soul, soul_name(soul))
    return files


def _existing_soul(root: Path, personality: str) -> Soul:
    path = layout.path_of(personality)
    soul = read_soul(root / path)
    check_first_version(soul, path)
    return soul


def _files_of(root: Path, personality: str, soul: Soul, name: str, genesis_file: bytes | None = None) -> Files:
    """The soul, its metadata and its genesis. Of the last two, one that is already in the folder is kept."""
    files = {layout.path_of(personality): soul.to_bytes()}
    for file, default in ((layout.METADATA, new_metadata(personality, name)), (layout.GENESIS, genesis_file)):
        path = layout.path_of(personality, file)
        if data := read_file(root / path) or default:
            check_beside(path, checked_text(data, path))
            files[path] = data
    return files


def _starter(root: Path, genesis: str, fields: dict[str, str], now: datetime) -> Soul:
    for file in root.iterdir() if root.is_dir() else ():
        if file.name.casefold() == layout.SOUL.casefold():
            raise SoulgitError("bad_path", f"{file} is not spelled {layout.SOUL}", "rename it, or `soulgit adopt` it")
    stated = checked_text(read_file(root / layout.GENESIS) or b"", layout.GENESIS).strip()
    soul = starter(genesis or stated or DEFAULT_GENESIS, now, fields)
    if errors := introduced(None, soul):
        raise refusal(errors)
    return soul


def _genesis_file(root: Path, soul: Soul, genesis: str, fields: dict[str, str]) -> bytes | None:
    """For a soul that was already there, which `init` never edits."""
    if set(fields) - {"name"}:
        cause = f"{layout.SOUL} exists, so it cannot be given an address, creator or constitution"
        raise SoulgitError("soul_exists", cause, "run `init` without them, then add them with `soulgit edit`")
    stated = soul.body("genesis_prompt") or checked_text(read_file(root / layout.GENESIS) or b"", layout.GENESIS)
    if genesis and stated.strip() and stated.split() != genesis.split():
        hint = "run `init` without it, then `soulgit genesis --set TEXT`"
        raise SoulgitError("soul_exists", "this soul already states another genesis", hint)
    return f"{genesis}\n".encode() if genesis and not stated.strip() else None


def _first_message(store: Store, tip: str | None, files: Files) -> str:
    souls = {owner: Soul.parse(data) for path, data in files.items() if (owner := layout.owner_of(path))}
    # A repository that was there before may already have versions of these souls.
    olds: dict[str, Soul] = {}
    for name in (layout.MAIN, *souls):
        if tip and (node := store.history.latest(name, tip)):
            olds[name] = store.history.blobs.soul(node.blob)
    if olds:
        trailers = Trailers("human", "taken under soulgit as it was")
    elif souls:
        trailers = Trailers("genesis", "first version")
    else:
        trailers = Trailers("system", "new workspace")
    sections = [key for name, soul in souls.items() for key in changed_sections(olds.get(name), soul)]
    trailers = trailers._replace(personality=tuple(souls), section=tuple(dict.fromkeys(sections)))
    if layout.GENESIS in files and layout.MAIN in olds:
        trailers = trailers._replace(personality=tuple(dict.fromkeys([*souls, layout.MAIN])), unlock=(GENESIS,))
    return trailers.message(f"{', '.join(list(souls)[:3])}: start with soulgit" if souls else "Start with soulgit")


def _hash_of(constitution: StrPath | None) -> str | None:
    if constitution is None:
        return None
    data = read_file(Path(constitution))
    if data is None:
        raise SoulgitError("no_file", f"there is no constitution at {constitution}", "check the path")
    return f"sha256:{hashlib.sha256(data).hexdigest()}"
