"""What a change to some files means, fit to print. Summaries are kept in the cache, by the ids of the texts."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.soul.credentials import find_credentials, mask
from soulgit.soul.encoding import decode
from soulgit.soul.schema import WHOLE_FILE
from soulgit.store import layout
from soulgit.store.contents import Content, content_of
from soulgit.store.git import Entry
from soulgit.store.patterns import Policy, is_skill
from soulgit.store.repository import Store


class Summary(NamedTuple):
    path: str
    """The file with the gravest change."""
    lines: list[str]


def file_changes(
    policy: Policy,
    edits: Mapping[str, tuple[Content | None, Content | None]],
    standing: Mapping[str, Content | None] | None = None,
) -> list[Change]:
    """File by file. A rule is not lost if it lives on in one of the `standing` files, or moves to another of these."""
    from soulgit.audit.kept import Edit, Surroundings, changes_of

    others = Surroundings(dict(standing or {}), {name: after for name, (_, after) in edits.items()})
    changes = {
        name: changes_of(Edit(name, without_secrets(before), without_secrets(after)), policy.tier(name), others)
        for name, (before, after) in edits.items()
    }
    for old, new in _moves(policy, edits):
        if not any(change.flag == "weakens" for change in (*changes[old], *changes[new])):
            changes[old] = [Change(WHOLE_FILE, "removed", None, None, None, f"moved to {new}", path=old)]
            changes[new] = [Change(WHOLE_FILE, "added", None, None, None, f"moved from {old}", path=new)]
    return [change for own in changes.values() for change in own]


def _moves(policy: Policy, edits: Mapping[str, tuple[Content | None, Content | None]]) -> Iterator[tuple[str, str]]:
    """The files that went to another folder with their name, their tier and their text."""

    def identity(name: str, content: Content) -> object:
        return name.rpartition("/")[2], policy.tier(name), is_skill(name), content

    gone = {identity(name, before): name for name, (before, after) in edits.items() if before and not after}
    for name, (before, after) in edits.items():
        if after and not before and (old := gone.pop(identity(name, after), None)):
            yield old, name


def summarise(
    store: Store,
    policy: Policy,
    edits: Mapping[str, tuple[Entry | None, Entry | None]],
    changes: Sequence[Change] = (),
) -> Summary:
    """A caller that has compared these texts already passes the `changes`."""
    key = json.dumps([(name, policy.tier(name), *entries) for name, entries in edits.items()])
    if known := store.history.recall("summary", [key]).get(key):
        return Summary(*json.loads(known))
    if not changes:
        texts = {name: (content_of(store.git, old), content_of(store.git, new)) for name, (old, new) in edits.items()}
        changes = file_changes(policy, texts)
    found = summary_of(changes, edits)
    store.history.remember("summary", {key: json.dumps(found)})
    return found


def summary_of(changes: Sequence[Change], names: Iterable[str] = ()) -> Summary:
    from soulgit.judge.summary import gravest_first, summary

    paths = [*(change.path for change in gravest_first(changes)[:1]), *names, layout.SOUL]
    return Summary(paths[0], summary(changes))


def credential_in(content: Content | None) -> str | None:
    """What kind it is, and where, if the file holds one."""
    text = _text_of(content.data) if content else ""
    for found in find_credentials(text):
        return f"line {text.count(chr(10), 0, found.start) + 1} looks like a credential ({found.kind})"
    return None


def without_secrets(content: Content | None) -> Content | None:
    """A live file, or a commit of plain git, may hold a credential, which nothing may print."""
    if content is None or not credential_in(content):
        return content
    return content._replace(data=mask(_text_of(content.data)).encode())


def _text_of(data: bytes) -> str:
    """A file that is not text may still hold a key in plain letters."""
    try:
        return decode(data)[0]
    except SoulgitError:
        return data.decode(errors="replace")
