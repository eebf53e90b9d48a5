"""Comparing any guarded file: Markdown by rule, other text by line, binaries by hash."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.judge.compare import compare
from soulgit.soul.document import Soul
from soulgit.soul.encoding import decode
from soulgit.soul.schema import WHOLE_FILE


def compare_files(
    path: str, before: bytes | None, after: bytes | None, *, record: bool = False, elsewhere: Sequence[str] = ()
) -> list[Change]:
    """The changes from `before` to `after`, where None is a file that does not exist."""
    if before == after:
        return []
    try:
        old, new = (Soul(*decode(data or b"", path)) for data in (before, after))
    except SoulgitError:
        was, now = (data and f"sha256:{sha256(data).hexdigest()[:12]}" for data in (before, after))
        return [Change(WHOLE_FILE, "edited", was or None, now or None, "changed", "binary file changed", path=path)]
    changes = [replace(change, path=path) for change in compare(old, new)]
    for at, change in enumerate(changes):
        if change.kind == "removed" and (record or any((change.before or "") in text for text in elsewhere)):
            changes[at] = replace(change, flag=None, why=None)
    return changes or [Change(WHOLE_FILE, "added" if before is None else "removed", None, None, path=path)]
