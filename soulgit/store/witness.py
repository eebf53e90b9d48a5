"""The last commit that this machine saw on the approved branch. It is kept outside git, and outside the cache."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.store.files import read_file, replace_file
from soulgit.store.graph import contains
from soulgit.store.repository import Store


class Seen(NamedTuple):
    commit: str
    whole: bool
    """The history before it was all there."""
    branch: str = ""


def witness(store: Store, afresh: bool = False) -> None:
    """Note the tip, unless history was rewritten or cut on the way to it. The caller holds the lock."""
    # A full disk must not turn a write that succeeded into a refusal.
    with suppress(*(() if afresh else (SoulgitError,))):
        before, now = last_seen(store.local), Seen(store.tip(), is_whole(store), store.branch)
        if now != before and (afresh or not (dropped(store) or was_cut(store))):
            replace_file(store.local / "witness.json", json.dumps(now._asdict()).encode())


def dropped(store: Store) -> str | None:
    """The commit last seen, if the approved branch no longer has it."""
    # It is read before the tip, which another process may move at any moment.
    seen = last_seen(store.local)
    return seen.commit if seen and not contains(store.git, store.tip(), seen.commit) else None


def is_lost(store: Store) -> bool:
    """Whether a rewrite dropped the commit last seen, and git has pruned it since."""
    seen = dropped(store)
    return seen is not None and store.git.revision(seen) != seen


def was_cut(store: Store) -> bool:
    seen = last_seen(store.local)
    return bool(seen and seen.whole and not is_whole(store))


def is_whole(store: Store) -> bool:
    return not store.git.is_shallow and not (store.git.common_dir / "info" / "grafts").exists()


def last_seen(local: Path) -> Seen | None:
    data = read_file(local / "witness.json")
    if data is None:
        return None
    with suppress(ValueError, KeyError, TypeError):
        values = json.loads(data)
        return Seen(bytes.fromhex(values["commit"]).hex(), bool(values["whole"]), str(values.get("branch", "")))
    # A note that was spoilt proves nothing, which must not pass for proof that all is well.
    return Seen("0" * 40, True)
