"""Checking signatures on every read, without checking any twice.

A commit at which everything verified is noted beside the `signers` setting, not in the cache: whoever can forge the
note could as well remove the setting. It holds for one signers file and one starting commit.
"""

import json
from contextlib import suppress
from pathlib import Path

from soulgit.audit.signatures import vouching
from soulgit.errors import SoulgitError
from soulgit.store.files import read_file, replace_file
from soulgit.store.git import Git
from soulgit.store.graph import contains
from soulgit.store.repository import Store
from soulgit.store.signers import Signers

_KEPT = 8


def stale_files(store: Store, signers_file: Path, since: str | None, tip: str) -> dict[str, str | None]:
    """Each file that does not verify at `tip`, and the newest commit at which it did."""
    git, signers, file = store.git, Signers(signers_file), store.local / "verified.json"
    start = starting_commit(git, since) if since else None
    key, known = f"{signers.digest} {start}", list[str]()
    with suppress(ValueError, KeyError, TypeError):
        known = [*map(str, json.loads(read_file(file) or b"{}")[key])]
    if tip in known:
        return {}
    verified = next((commit for commit in known if contains(git, tip, commit)), None)
    stale = vouching(git, signers, tip, start, verified).stale
    if not stale:
        # A reader may be another user, or meet a writer. It then only saves no time.
        with suppress(SoulgitError), store.writer.locked(wait=0):
            replace_file(file, json.dumps({key: [tip, *known][:_KEPT]}).encode())
    return stale


def starting_commit(git: Git, since: str) -> str:
    if commit := git.revision(since):
        return commit
    hint = "name the last commit that needs no signature with `soulgit config signers-since REV`"
    raise SoulgitError("bad_since", f"signatures count from {since[:12]}, which is not in this repository", hint)
