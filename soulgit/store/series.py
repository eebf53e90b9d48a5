"""Writing a long run of commits at once, as for an adopted past."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from soulgit.store.git import NO_EMAIL, Git, Signer, as_git_takes
from soulgit.store.history import Progress

# Fewer commits than this are written sooner than `git` is started.
_FEW = 20
_UNUSED_REF = "refs/soulgit/import"


class Draft(NamedTuple):
    files: Mapping[str, bytes]
    message: str
    when: datetime
    author: tuple[str, str] | None = None


def write_series(
    git: Git, parent: str, drafts: Sequence[Draft], signer: Signer | None = None, progress: Progress | None = None
) -> str:
    """Commit each draft on top of the one before, and return the last. No ref moves."""
    if len(drafts) >= _FEW and not signer and (last := _write_pack(git, parent, drafts)):
        return last
    for count, draft in enumerate(drafts, 1):
        blobs = {path: git.write_blob(data) for path, data in draft.files.items()}
        parent = git.write_commit((parent,), blobs, draft.message, draft.when, signer, author=draft.author)
        if progress and count % 100 == 0:
            progress("importing the past", count)
    return parent


def _write_pack(git: Git, parent: str, drafts: Sequence[Draft]) -> str | None:
    """The same commits in one pack, with one flush. None if git is missing or fails: the slow way then says why."""
    # `git fast-import` needs a branch to work on, and leaves alone one that is reset at the end.
    ending = f"get-mark :{len(drafts)}\nreset {_UNUSED_REF}\n\ndone\n"
    stream = [f"reset {_UNUSED_REF}\nfrom {parent}\n".encode(), *_commands(git, drafts), ending.encode()]
    settings = ("-c", "core.fsync=all", "-c", "fastimport.unpackLimit=0")
    try:
        done = subprocess.run(
            ["git", f"--git-dir={git.git_dir}", *settings, "fast-import", "--quiet", "--done"],
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            input=b"".join(stream),
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode().strip()


def _commands(git: Git, drafts: Sequence[Draft]) -> Iterator[bytes]:
    committer = git.identity()
    for mark, draft in enumerate(drafts, 1):
        yield f"commit {_UNUSED_REF}\nmark :{mark}\n".encode()
        author = as_git_takes(*draft.author) if draft.author else committer
        for role, (name, email) in (("author", author), ("committer", committer)):
            yield f"{role} {name} <{email or NO_EMAIL}> {int(draft.when.timestamp())} +0000\n".encode()
        yield _counted(draft.message.encode())
        for path, data in draft.files.items():
            yield f"M 100644 inline {path}\n".encode() + _counted(data)


def _counted(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)
