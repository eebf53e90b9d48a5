"""The work tree and the index: reading them as git would, and changing both by renames alone."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.files import Staged, read_file, remove_empty_folders, writing_to
from soulgit.store.git import Git

PLAIN = 0o100644
EXECUTABLE = 0o100755


class Checkout:
    def __init__(self, git: Git, branch: str, local: Path) -> None:
        self._git = git
        self._ref = f"refs/heads/{branch}"
        self._local = local
        self.index = git.git_dir / "index"

    def read(self, path: str, limit: int = -1) -> bytes | None:
        """A file as git would store it: where git converts line ends, a checkout's CRLF is no edit."""
        self.require_unfiltered(path)
        data = read_file(self._git.root / path, limit)
        if data and b"\r\n" in data and self._converts_line_ends(path):
            tip = self._git.ref(self._ref)
            if tip and b"\r" not in (self._git.read(tip, path) or b"\r"):
                return data.replace(b"\r\n", b"\n")
        return data

    def require_unfiltered(self, path: str) -> None:
        """pygit2 runs no filter, so under git-crypt we would commit the plain text."""
        for name in ("filter", "working-tree-encoding", "ident"):
            if self._git.attribute(path, name):
                raise SoulgitError(
                    "unsupported_repository",
                    f"git rewrites {path} through its `{name}` attribute, which soulgit cannot apply",
                    f"add `{path} -{name}` to .gitattributes, or keep the soul elsewhere with `soulgit adopt PATH`",
                )

    def require_readable_index(self) -> None:
        """Reading a large index takes time, so it is only tried where there are signs of a kind that fails."""
        if self._git.setting("index.sparse") or any(self._git.git_dir.glob("sharedindex.*")):
            self._git.staged(self.index)

    def replace(self, path: str, data: bytes) -> None:
        with self.staged(path, data) as staged:
            staged.publish()

    @contextmanager
    def prepared(
        self, files: Mapping[str, bytes | None], blobs: Mapping[str, str | None], modes: Mapping[str, int]
    ) -> Iterator[Callable[[], None]]:
        """Write everything beside its place, so that a full disk stops us before anything has changed.

        Yields the step that publishes it. The caller holds `index.lock`.
        """
        with ExitStack() as stack:
            removed = self._make_way(files)
            staged = [
                stack.enter_context(self.staged(path, data, number, modes.get(path)))
                for number, (path, data) in enumerate(files.items())
                if data is not None
            ]
            staged.append(stack.enter_context(self._staged_index(blobs, modes)))

            def publish() -> None:
                for path in removed:
                    with writing_to(path):
                        path.unlink(missing_ok=True)
                for file in staged:
                    file.publish()
                for path in removed:
                    remove_empty_folders(path.parent, self._git.root)

            yield publish

    def _make_way(self, files: Mapping[str, bytes | None]) -> list[Path]:
        """Where a file becomes a folder, or a folder a file, remove the old one now. Returns the other removals."""
        removed = [self._inside(path) for path, data in files.items() if data is None]
        written = {self._git.root / path for path, data in files.items() if data is not None and removed}
        folders = {folder for path in written for folder in path.parents}
        in_the_way = {path for path in removed if path in folders or not written.isdisjoint(path.parents)}
        for path in in_the_way:
            with writing_to(path):
                path.unlink(missing_ok=True)
            remove_empty_folders(path.parent, self._git.root)
        return [path for path in removed if path not in in_the_way]

    def _converts_line_ends(self, path: str) -> bool:
        text = self._git.attribute(path, "text")
        automatic = (self._git.setting("core.autocrlf") or "").lower() in ("true", "input", "yes", "on", "1")
        return text is not False and bool(text or automatic or self._git.attribute(path, "eol"))

    def _inside(self, path: str) -> Path:
        """The place of a file, which a symlinked folder or a crafted tree must not move out of the work tree."""
        target = self._git.root / path
        parts = [part.casefold() for part in path.replace("\\", "/").split("/")]
        if ".git" in parts or ".." in parts or target.parent.resolve() != (self._git.root.resolve() / path).parent:
            raise SoulgitError("bad_path", f"{path} leads out of the workspace", "replace the link with a real folder")
        return target

    def staged(self, path: str, data: bytes, number: int = 0, git_mode: int | None = None) -> Staged:
        target = self._inside(path)
        with writing_to(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            same_disk = target.parent.stat().st_dev == self._local.stat().st_dev
            mode = None
            if git_mode and (git_mode == EXECUTABLE) != os.access(target, os.X_OK):
                mode = stat.S_IMODE(git_mode)
        # Inside the git folder, `git add -A` cannot pick the temporary file up.
        return Staged(target, data, self._local / f"new-file-{number}" if same_disk else None, mode)

    def _staged_index(self, blobs: Mapping[str, str | None], modes: Mapping[str, int]) -> Staged:
        scratch = self._local / "scratch-index"
        with writing_to(self.index):
            scratch.with_suffix(".lock").unlink(missing_ok=True)
            scratch.unlink(missing_ok=True)
            try:
                if (old := read_file(self.index)) is not None:
                    scratch.write_bytes(old)
                self._git.stage(scratch, blobs, modes)
                data = scratch.read_bytes()
            finally:
                with suppress(OSError):
                    scratch.unlink()
            staged = Staged(self.index, data, self._local / "new-index")
            if old is not None:
                # Git rechecks files that are as new as the index. A newer index would hide a same-second edit.
                before = self.index.stat()
                os.utime(staged.path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return staged
