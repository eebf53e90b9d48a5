"""Finding the proposals that already make a change. A new clock reading does not make it another."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from soulgit.soul.clocks import without_clocks
from soulgit.soul.document import Soul
from soulgit.soul.stamps import authored_lines, reflection_lines
from soulgit.store import layout, proposals
from soulgit.store.contents import Content
from soulgit.store.proposals import Branch
from soulgit.store.repository import Store

_CLUES = 8


class Edits(NamedTuple):
    old: Soul
    new: Soul
    files: Mapping[str, tuple[Content | None, Content | None]]
    time: float


def same_change(
    store: Store, personality: str, edits: Edits, refs: Mapping[str, str], part_of: bool
) -> Iterator[Branch]:
    """Those of `refs` that make this same change, or with `part_of` also change further files."""
    change, may_match = _change_by_file(edits), _sieve(store, personality, edits)
    sifted = {ref: target for ref, target in refs.items() if may_match(ref, target)}
    for branch in proposals.read_all(store, sifted, personality):
        before, after = branch.souls(store)
        if not (before and after) or branch.other_paths or not change.keys() <= {layout.SOUL, *branch.files}:
            continue
        files = {name: branch.contents(store, name) for name in branch.files}
        theirs = _change_by_file(Edits(before, after, files, branch.time))
        if theirs == change or (part_of and all(theirs.get(name) == own for name, own in change.items())):
            yield branch


def _sieve(store: Store, personality: str, edits: Edits) -> Callable[[str, str], bool]:
    """A test that rules most proposals out without parsing them, which keeps a long backlog cheap.

    A proposal that makes the same change has the words that this one brings in, and lacks the rules that it removes.
    """
    name, old, new = layout.SOUL, edits.old.unstamped.encode(), edits.new.unstamped.encode()
    if old == new and edits.files:
        name, contents = next(iter(edits.files.items()))
        old, new = (content.data if content else b"" for content in contents)
    before, after = (set(without_clocks(text.decode("latin-1"), edits.time).split()) for text in (old, new))
    if name == layout.SOUL:
        upkeep = " ".join(reflection_lines(edits.new)).encode().decode("latin-1").split()
        after -= set(upkeep)
    came = sorted((word for word in after - before if word.isascii() and word.strip(".,;!").isalnum()), key=len)
    # The number of a list's item may differ.
    clues = [word.encode() for word in came if not (word.endswith(".") and word[:-1].isdigit())][-_CLUES:]
    gone = []
    if name == layout.SOUL and not clues:
        removed = (text.encode() for _, text in _entries(edits.old) - _entries(edits.new))
        gone = sorted(text for text in removed if text not in new)[:_CLUES]
    git, path = store.git, layout.path_of(personality, name)

    def may_match(ref: str, target: str) -> bool:
        if not (clues or gone):
            return True
        data = git.read(target, path)
        if data is None:
            return name == layout.SOUL or not git.blob_id(target, layout.path_of(personality))  # it predates a rename
        if b"\0" in data:
            return True  # UTF-16
        return all(clue in data for clue in clues) and not any(text in data for text in gone)

    return may_match


def _change_by_file(edits: Edits) -> dict[str, object]:
    change: dict[str, object] = {}
    if not edits.old.same_content(edits.new):
        change[layout.SOUL] = _fingerprint(edits.old, edits.new, edits.time)
    for name, (before, after) in edits.files.items():
        was, now = (set(content.data.splitlines()) if content else set() for content in (before, after))
        came = {without_clocks(line.decode("latin-1"), edits.time) for line in now - was}
        change[name] = (was - now, came, after and after.executable) if was != now else after
    return change


def _fingerprint(old: Soul, new: Soul, time: float) -> object:
    """Equal for two proposals that make the same change, wherever each started and whatever reflection did since."""
    before, after = _entries(old), _entries(new)
    if before == after:
        # Only order, spacing, line ends or reflection lines differ.
        same_lines = reflection_lines(old) == reflection_lines(new)
        return new.form, authored_lines(new), [] if same_lines else reflection_lines(new)
    return before - after, {(key, without_clocks(text, time)) for key, text in after - before}


def _entries(soul: Soul) -> set[tuple[str, str]]:
    entries = {("", line) for line in soul.unstamped_frontmatter.split("\n")}
    for section in soul.sections:
        texts = [part.text for part in section.parts if part.kind != "reflection"]
        if texts or not section.parts:
            entries.update((section.key, text) for text in (section.head.strip(), *texts))
    return entries
