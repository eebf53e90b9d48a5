"""The only module that imports pygit2. Ids are hex strings, and its exceptions stop here."""

import getpass
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.store.files import kept_from_removal, read_file
from soulgit.store.trailers import one_line

try:
    import pygit2
    from pygit2.enums import FileMode, ObjectType, RepositoryOpenFlag
    from pygit2.ffi import ffi
except Exception as error:
    raise SoulgitError(
        "no_pygit2",
        f"pygit2 could not be loaded: {error}",
        "unset SSL_CERT_FILE and SSL_CERT_DIR if they name missing paths; otherwise reinstall soulgit",
    ) from error

Signer = Callable[[bytes], str]
NO_EMAIL = "soulgit@localhost"
_ELSEWHERE = "keep the soul in a workspace of its own with `soulgit adopt PATH`"
_SMALL_FOLDER = 32
_MIB = 1024 * 1024
_OBJECT_ID = re.compile("[0-9a-f]{40}")
_READ_ON_OPENING = ("config", "shallow", "packed-refs", "info/grafts", "info/attributes")
_FILES = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)
_UNREADABLE = (KeyError, ValueError, OSError, pygit2.GitError)

pygit2.settings.enable_fsync_gitdir(True)
# A history walk reads each object once, so a large cache, or a whole pack mapped at once, only costs memory.
pygit2.settings.cache_max_size(8 * _MIB)
pygit2.settings.mwindow_size = 2 * _MIB
pygit2.settings.mwindow_mapped_limit = 12 * _MIB
# By default a folder of over a hundred names is read anew for each path that is looked up in it.
pygit2.settings.cache_object_limit(ObjectType.TREE, _MIB)


class Commit(NamedTuple):
    id: str
    tree: str
    parents: tuple[str, ...]
    time: int
    message: str


class Entry(NamedTuple):
    id: str
    mode: int


class Git:
    def __init__(self, path: Path) -> None:
        """Open the repository whose root, or git folder, is exactly `path`."""
        try:
            self._repo = pygit2.Repository(path, RepositoryOpenFlag.NO_SEARCH)
        except (pygit2.GitError, KeyError, ValueError, OSError) as error:
            raise _unusable(path, str(error)) from None
        self.root = Path(self._repo.workdir or self._repo.path)
        self.git_dir = Path(self._repo.path)
        pointer = self.git_dir / "commondir"
        self.common_dir = (self.git_dir / pointer.read_text().strip()).resolve() if pointer.exists() else self.git_dir
        _announce(self.git_dir / "HEAD", *(self.common_dir / name for name in _READ_ON_OPENING))

    @classmethod
    def create(cls, path: Path, branch: str) -> "Git":
        with _writing():
            pygit2.init_repository(path, initial_head=branch)
        return cls(path)

    def add_object_folder(self, folder: str) -> None:
        """Also read objects from here, as a `pre-receive` hook must for git's quarantine."""
        self._repo.odb.add_disk_alternate(folder)

    @property
    def is_shallow(self) -> bool:
        return bool(self._repo.is_shallow)

    def setting(self, name: str) -> str | None:
        config = self._repo.config
        return str(config[name]) if name in config else None

    def identity(self) -> tuple[str, str]:
        """Who is at the keyboard. It never fails for want of `user.name`."""
        name = os.environ.get("GIT_COMMITTER_NAME") or self.setting("user.name") or _login()
        email = os.environ.get("GIT_COMMITTER_EMAIL") or self.setting("user.email") or ""
        return as_git_takes(name, email)

    def head_branch(self) -> str | None:
        with _reading_refs():
            target = self._repo.references["HEAD"].target
        return target.removeprefix("refs/heads/") if isinstance(target, str) else None

    def checked_out(self) -> set[str]:
        """The refs that this work tree and the linked ones are on."""
        heads = [self.common_dir / "HEAD", *self.common_dir.glob("worktrees/*/HEAD")]
        return {os.fsdecode(read_file(head) or b"").strip().removeprefix("ref: ") for head in heads}

    def ref(self, name: str) -> str | None:
        _announce(self.common_dir / name)
        try:
            with _reading_refs():
                return str(self._repo.references[name].resolve().target)
        except (KeyError, ValueError):
            return None

    def refs(self, *prefixes: str) -> dict[str, str]:
        """Read from the files, because libgit2 would read every other ref too. Loose ones first, as git does."""
        found: dict[str, str] = {}
        for folder in {prefix.rpartition("/")[0] for prefix in prefixes}:
            found |= self._loose_refs(folder, prefixes)
        for line in os.fsdecode(read_file(self.common_dir / "packed-refs") or b"").split("\n"):
            target, _, name = line.partition(" ")
            if name.startswith(prefixes):
                found.setdefault(name, target)
        return dict(sorted(found.items()))

    def _loose_refs(self, folder: str, prefixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        try:
            entries = list(os.scandir(self.common_dir / folder))
        except OSError:
            return
        for entry in entries:
            name = f"{folder}/{entry.name}"
            if not name.startswith(prefixes) or name.endswith(".lock") or entry.name.startswith("."):
                continue
            if entry.is_dir():
                yield from self._loose_refs(name, prefixes)
                continue
            # `git pack-refs` may have taken it meanwhile, and then the packed file has it.
            text = _first_bytes(entry.path).decode("latin-1").strip()
            target = self.ref(name) if text.startswith("ref:") else text
            if target and _OBJECT_ID.fullmatch(target):
                yield name, target

    def revision(self, text: str) -> str | None:
        try:
            return str(self._repo.revparse_single(text).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def commit(self, oid: str) -> Commit:
        commit = self._commit(oid)
        message = commit.raw_message.decode(errors="replace")
        return Commit(oid, str(commit.tree_id), tuple(map(str, commit.parent_ids)), commit.commit_time, message)

    def committer(self, oid: str) -> str:
        return _named(self._commit(oid).committer)

    def author(self, oid: str) -> str:
        return _named(self._commit(oid).author)

    def was_replayed(self, oid: str) -> bool:
        """Whether a rebase or cherry-pick made this commit from another."""
        commit = self._commit(oid)
        return (commit.author.raw_name, commit.author.time) != (commit.committer.raw_name, commit.committer.time)

    def signature(self, oid: str) -> tuple[bytes, bytes] | None:
        """A commit's signature and the bytes that it signs."""
        signature, payload = self._commit(oid).gpg_signature
        return (signature, payload) if signature else None

    def blob_id(self, treeish: str, path: str) -> str | None:
        """The id of the regular file at `path` in a commit or tree."""
        return self.blob_ids(treeish, path)[0]

    def blob_ids(self, treeish: str, *paths: str) -> list[str | None]:
        tree = self._tree(treeish)
        entries = (tree[path] if path in tree else None for path in paths)  # noqa: SIM401 (a tree has no `get`)
        return [str(entry.id) if entry is not None and entry.filemode in _FILES else None for entry in entries]

    def entry(self, treeish: str, path: str) -> Entry | None:
        """The regular file at `path`."""
        found = self._entry(treeish, path)
        return (
            Entry(str(found.id), int(found.filemode or 0)) if found is not None and found.filemode in _FILES else None
        )

    def tree_id(self, treeish: str, folder: str) -> str | None:
        found = self._entry(treeish, folder) if folder else self._tree(treeish)
        return str(found.id) if isinstance(found, pygit2.Tree) else None

    def blob(self, oid: str) -> bytes:
        # Looking it up as an object first would unpack it twice.
        try:
            return bytes(self._repo.odb.read(oid)[1])
        except _UNREADABLE:
            raise _missing(oid) from None

    def read(self, treeish: str, path: str) -> bytes | None:
        oid = self.blob_id(treeish, path)
        return self.blob(oid) if oid else None

    def mode(self, treeish: str, path: str) -> int | None:
        entry = self._entry(treeish, path)
        return None if entry is None else int(entry.filemode or 0)

    def attribute(self, path: str, name: str) -> str | bool | None:
        """What `.gitattributes` says about a path."""
        _announce(*_attribute_files(self.root, path))
        try:
            return self._repo.get_attr(path, name)
        except (pygit2.GitError, OSError):  # it reads the index, and an unreadable one is named before any write
            return None

    def entries(self, treeish: str, folder: str) -> dict[str, Entry]:
        """Every file and link below a folder, by its path inside it."""
        top = self._entry(treeish, folder) if folder else self._tree(treeish)
        found: dict[str, Entry] = {}
        trees = [("", top)] if isinstance(top, pygit2.Tree) else []
        while trees:
            prefix, tree = trees.pop()
            for child in tree:
                if isinstance(child, pygit2.Tree):
                    trees.append((f"{prefix}{child.name}/", child))
                else:
                    found[f"{prefix}{child.name}"] = Entry(str(child.id), int(child.filemode or 0))
        return found

    def names(self, treeish: str, folder: str) -> list[str]:
        entry = self._entry(treeish, folder)
        return [child.name or "" for child in entry] if isinstance(entry, pygit2.Tree) else []

    def changed_paths(self, old: str | None, new: str) -> list[str]:
        if old:
            return sorted(_differences(self._tree(old), self._tree(new), ""))
        return [os.fsdecode(delta.new_file.raw_path) for delta in self._tree(new).diff_to_tree(swap=True).deltas]

    def merge_base(self, one: str, other: str) -> str | None:
        base = self._repo.merge_base(one, other)
        return str(base) if base else None

    def write_blob(self, data: bytes) -> str:
        return str(self._stored(lambda: self._repo.create_blob(data)))

    def write_commit(
        self,
        parents: tuple[str, ...],
        blobs: Mapping[str, str | None],
        message: str,
        when: datetime,
        signer: Signer | None = None,
        modes: Mapping[str, int] | None = None,
        author: tuple[str, str] | None = None,
    ) -> str:
        """Commit the first parent's tree with these files set or removed. No ref moves."""
        who = _signature(self.identity(), when)
        writer = _signature(as_git_takes(*author), when) if author else who
        with _writing():
            base = self._tree(parents[0]) if parents else None
            files = {path: Entry(oid, (modes or {}).get(path, 0)) if oid else None for path, oid in blobs.items()}
            tree = self._patched(base, files) or self._stored(self._repo.TreeBuilder().write)
            # Not `create_commit`: when it cannot store the commit, it returns the id all the same.
            text = str(self._repo.create_commit_string(writer, who, message, tree, list(parents)))
            if signer is None:
                return str(self._stored(lambda: self._repo.odb.write(ObjectType.COMMIT, text.encode())))
            signature = signer(text.encode())
            return str(self._stored(lambda: self._repo.create_commit_with_signature(text, signature)))

    def staged(self, index: Path) -> dict[str, str]:
        """Path to blob id, for the regular files of an index."""
        return {os.fspath(entry.path): str(entry.id) for entry in _index(index) if entry.mode in _FILES}

    def stage(self, index: Path, blobs: Mapping[str, str | None], modes: Mapping[str, int] | None = None) -> None:
        """Set or remove entries in the index file at `index`, leaving all others."""
        entries = _index(index)
        for path, oid in blobs.items():
            if entries.conflicts is not None:
                with suppress(KeyError, pygit2.GitError):
                    del entries.conflicts[path]
            if oid:
                entries.add(
                    pygit2.IndexEntry(path, pygit2.Oid(hex=oid), FileMode((modes or {}).get(path, FileMode.BLOB)))
                )
            elif path in entries:
                entries.remove(path)
        with _writing():
            entries.write()

    def _patched(self, tree: pygit2.Tree | None, files: Mapping[str, Entry | None]) -> pygit2.Oid | None:
        builder = self._repo.TreeBuilder(tree) if tree is not None else self._repo.TreeBuilder()
        entries: dict[str, tuple[pygit2.Oid | str | None, FileMode]] = {}
        folders: dict[str, dict[str, Entry | None]] = {}
        for path, file in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = file
            else:
                # With no mode given, a file stays executable if it was.
                old = builder.get(name)
                kept = old.filemode if old is not None and old.filemode in _FILES else FileMode.BLOB
                entries[name] = (file.id, FileMode(file.mode or kept)) if file else (None, FileMode.BLOB)
        for name, inside in folders.items():
            child = tree[name] if tree is not None and name in tree else None
            subtree = self._patched(child if isinstance(child, pygit2.Tree) else None, inside)
            if subtree or name not in entries:  # a file may take the place of a folder that is emptied
                entries[name] = subtree, FileMode.TREE
        for name, (target, mode) in entries.items():
            if target:
                builder.insert(name, target, mode)
            elif builder.get(name) is not None:
                builder.remove(name)
        return self._stored(builder.write) if len(builder) else None

    def _stored(self, write: Callable[[], pygit2.Oid]) -> pygit2.Oid:
        """`git gc` removes an empty folder of objects at any moment, even one that libgit2 has just made for a write.

        So a write that fails is made again while no such folder is empty.
        """
        with suppress(pygit2.GitError, OSError):
            return write()
        with _writing(), ExitStack() as stack:
            for number in range(256):
                stack.enter_context(kept_from_removal(self.common_dir / "objects" / f"{number:02x}"))
            return write()

    def _object(self, oid: str) -> pygit2.Object:
        try:
            return self._repo[oid]
        except _UNREADABLE:
            raise _missing(oid) from None

    def _commit(self, oid: str) -> pygit2.Commit:
        found = self._object(oid)
        return found if isinstance(found, pygit2.Commit) else found.peel(pygit2.Commit)

    def _tree(self, treeish: str) -> pygit2.Tree:
        found = self._object(treeish)
        return found if isinstance(found, pygit2.Tree) else found.peel(pygit2.Tree)

    def _entry(self, treeish: str, path: str) -> pygit2.Object | None:
        tree = self._tree(treeish)
        return tree[path] if path in tree else None  # noqa: SIM401


def person(name: str, email: str) -> str:
    return one_line(f"{name} <{email}>" if email and email != NO_EMAIL else name)


def is_branch_name(name: str) -> bool:
    return "\0" not in name and bool(pygit2.reference_is_valid_name(f"refs/heads/{name}"))


def as_git_takes(name: str, email: str) -> tuple[str, str]:
    name, email = (one_line(text.replace("<", "").replace(">", "")).strip(".,:;\"'\\ ") for text in (name, email))
    return name or "soulgit", email


def _signature(who: tuple[str, str], when: datetime) -> pygit2.Signature:
    return pygit2.Signature(who[0], who[1] or NO_EMAIL, int(when.timestamp()), 0)


def _named(who: pygit2.Signature) -> str:
    return person(who.raw_name.decode(errors="replace"), who.raw_email.decode(errors="replace"))


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


class _Index(pygit2.Index):
    # Without this, a failure to open makes `__del__` print a traceback.
    _index = ffi.NULL


def _index(path: Path) -> pygit2.Index:
    try:
        return _Index(str(path))
    except (pygit2.GitError, OSError, ValueError) as error:
        raise SoulgitError(
            "unsupported_repository",
            f"the git index is split, sparse or damaged, and pygit2 cannot read it ({error})",
            f"turn off `core.splitIndex` and `index.sparse`, or {_ELSEWHERE}",
        ) from None


def _missing(oid: str) -> SoulgitError:
    hint = "in a partial clone, run `git fetch --refetch --no-filter`; otherwise run `git fsck`"
    return SoulgitError("missing_object", f"git object {oid[:12]} is missing or damaged", hint)


def _unusable(path: Path, cause: str) -> SoulgitError:
    for sign, what in (("object format", "SHA-256 object ids"), ("refstorage", "reftable"), ("extension", cause)):
        if sign in cause:
            return SoulgitError("unsupported_repository", f"{path} uses what pygit2 cannot open: {what}", _ELSEWHERE)
    owners = {place.stat().st_uid for place in (path, path / ".git")} if os.path.exists(path / ".git") else set()  # noqa: PTH110
    if hasattr(os, "geteuid") and owners - {os.geteuid()}:
        hint = f"run soulgit as its owner, or `git config --global --add safe.directory {shlex.quote(str(path))}`"
        return SoulgitError("unsupported_repository", f"the repository at {path} belongs to another user", hint)
    return SoulgitError("no_repository", f"{path} is not the root of a git repository", "run `soulgit init` there")


@contextmanager
def _reading_refs() -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError):  # pygit2's errors for an absent or ill-named ref are GitErrors too
        raise
    except pygit2.GitError as error:
        hint = "run `git fsck`; `.git/logs` has the commit that it last pointed at"
        raise SoulgitError("damaged_repository", f"git cannot read a ref: {error}", hint) from None


def _differences(old: pygit2.Tree, new: pygit2.Tree, folder: str) -> Iterator[str]:
    """libgit2 reads every subfolder, also one that is the same on both sides. So small folders are compared here."""
    if max(len(old), len(new)) <= _SMALL_FOLDER:
        before, after = ({child.raw_name: child for child in tree} for tree in (old, new))
        pairs = [(name, before.get(name), after.get(name)) for name in {*before, *after}]
        changed = [
            (name, a, b) for name, a, b in pairs if a is None or b is None or (a.id, a.filemode) != (b.id, b.filemode)
        ]
        if all(isinstance(a, pygit2.Tree) == isinstance(b, pygit2.Tree) for _, a, b in changed):
            for name, one, other in changed:
                path = folder + os.fsdecode(name or b"")
                if isinstance(one, pygit2.Tree) and isinstance(other, pygit2.Tree):
                    yield from _differences(one, other, f"{path}/")
                else:
                    yield path
            return
    yield from (folder + os.fsdecode(delta.new_file.raw_path) for delta in old.diff_to_tree(new).deltas)


def _first_bytes(path: str) -> bytes:
    """Empty for a file that cannot be read. A file object would double the time that a thousand refs take."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, 1024)
    finally:
        os.close(descriptor)


@lru_cache(maxsize=1)
def _attribute_files(root: Path, path: str) -> list[Path]:
    """Several attributes of one path are asked for in a row."""
    return [root / folder / ".gitattributes" for folder in Path(path).parents]


def _announce(*files: Path) -> None:
    """Python cannot see what libgit2 reads, and the quick path has to know."""
    for file in files:
        sys.audit("soulgit.read", file)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except (pygit2.GitError, OSError) as error:
        hint = "free some disk space or correct the permissions, then run the command again"
        raise SoulgitError("write_failed", f"could not write to the repository: {error}", hint) from None
