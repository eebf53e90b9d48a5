"""Reading a guarded file and its versions."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, dropwhile, islice, pairwise

from soulgit.errors import SoulgitError
from soulgit.policy.cause import KINDS
from soulgit.results import Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.edit import find_section
from soulgit.soul.model import SoulModel, model_of
from soulgit.soul.policy import SOURCES
from soulgit.soul.schema import FRONTMATTER, STANDARD_SECTIONS, section_key
from soulgit.soul.words import UNSPACED
from soulgit.store.contents import Content
from soulgit.store.git import Entry
from soulgit.store.history import History
from soulgit.store.numbering import Node
from soulgit.workspace.core.approved import Approved, masked, timestamp
from soulgit.workspace.core.context import Context, command
from soulgit.workspace.core.describing import describer, file_version, squashed_versions, with_summary
from soulgit.workspace.core.file_revisions import as_text, locate, require_version, resolve_file
from soulgit.workspace.core.revisions import resolve
from soulgit.workspace.core.summaries import without_secrets
from soulgit.workspace.history import timeline
from soulgit.workspace.history.timeline import Moment

_SUMMARIES = 200
"""A listing gives only this many versions their summary, since each takes a comparison."""


def soul(ctx: Context, rev: str | None = None, *, path: str | None = None) -> Soul:
    file, head = locate(ctx, path, rev)
    if not file.is_soul:
        return as_text(Content(read(ctx, rev, path=path)), file.path)
    return masked(resolve(ctx, head, rev).soul if rev else head.soul)


def read(ctx: Context, rev: str | None = None, *, path: str | None = None) -> bytes:
    file, head = locate(ctx, path, rev)
    if file.is_soul:
        return soul(ctx, rev).to_bytes()
    found = resolve_file(ctx, head, file.path, rev)
    content = without_secrets(found.content)
    if content is None:
        cause = f"there is no {file.path} at {rev}" if rev else f"{file.path} has no approved text"
        raise SoulgitError("no_file", cause, f"{command('log', file)} lists its versions")
    return content.data


def show(ctx: Context, rev: str | None = None, *, path: str | None = None) -> SoulModel:
    file, head = locate(ctx, path, rev)
    if not file.is_soul:
        version = resolve_file(ctx, head, file.path, rev)
        number, time = version.version.number if version.version else 0, ctx.store.git.commit(version.commit).time
        return model_of(soul(ctx, rev, path=path), "", head.node.alignment, number, timestamp(time))
    found = resolve(ctx, head, rev) if rev else None
    node, text = (found.node, found.soul) if found else (head.node, head.soul)
    genesis = ctx.store.history.genesis(node)
    stated = "" if genesis.origin == "whole_text" else genesis.text
    return model_of(masked(text), mask(stated), node.alignment, node.number, timestamp(node.time))


def version_range(ctx: Context, path: str | None = None) -> tuple[int, int]:
    file, head = locate(ctx, path)
    if file.is_soul:
        return head.node.first, head.node.number
    newest = ctx.store.files.version(head.personality, head.commit, file.path)
    return 1, newest.number if newest else 0


def log(
    ctx: Context,
    limit: int | None = None,
    *,
    section: str | None = None,
    source: str | None = None,
    grep: str | None = None,
    before: int | None = None,
    path: str | None = None,
    all_files: bool = False,
    cause: str | None = None,
    older_than: str | None = None,
) -> list[Version]:
    if source is not None and source not in SOURCES:
        raise SoulgitError("usage", f"{source!r} is not a source", f"choose from {', '.join(SOURCES)}")
    if limit is not None and limit < 0:
        raise SoulgitError("usage", f"the limit is {limit}", "give 0 or more, or None for all")
    if cause is not None and cause not in (*KINDS, "cli") and ":" not in cause and not cause.startswith("0x"):
        hint = f"choose from {', '.join(KINDS)}, or give a sender such as telegram:1001"
        raise SoulgitError("usage", f"{cause!r} is not a cause", hint)
    if all_files and (path or section or before is not None):
        raise SoulgitError("usage", "a log of all files takes no path, section or number", "drop one of them")
    file, head = locate(ctx, path)
    require_version(ctx, head, file)
    # What one sender caused is asked of all files, unless one is named.
    all_files = all_files or bool(cause and not (path or section or before))
    if not file.is_soul:
        moments = timeline.of_file(ctx, head, file.path, before)
    else:
        # The cache knows a squash only as `external`, so its real source is filtered for below.
        narrow = None if source and squashed_versions(ctx, head) else source
        key = _section_in_history(ctx, head, section)
        nodes: Iterable[Node] = ctx.store.history.versions(
            head.personality,
            head.commit,
            before=before,
            source=narrow,
            section=key,
            limit=None if grep or cause or older_than or narrow != source else limit,
        )
        if grep:
            nodes = _mentioning(ctx.store.history, nodes, grep, key)
        moments = timeline.of_all_files(ctx, head, nodes) if all_files else map(Moment, nodes)
    if grep or (section and not file.is_soul):
        moments = _files_mentioning(ctx, moments, grep, None if file.is_soul else section)
    if older_than:
        moments = islice(dropwhile(lambda moment: moment.commit != older_than, moments), 1, None)
    return list(islice(_versions(ctx, head, moments, source, cause), limit))


def _versions(
    ctx: Context, head: Approved, moments: Iterable[Moment], source: str | None, cause: str | None
) -> Iterator[Version]:
    describe, count = describer(ctx, head), 0
    for node, files in moments:
        version = describe(node) if node else file_version(ctx, head, files)
        caused_by = (version.cause.kind, version.cause.sender) if version.cause else ()
        if source in (None, version.source) and cause in (None, *caused_by):
            count += 1
            yield with_summary(ctx, head, version, node, files) if count <= _SUMMARIES else version


def _section_in_history(ctx: Context, head: Approved, section: str | None) -> str | None:
    if section is None or section.startswith("_"):
        return section
    found = head.soul.section(section)
    key = found.key if found else section_key(section)
    versions = ctx.store.history.versions(head.personality, head.commit, section=key, limit=1)
    if not (found or key in STANDARD_SECTIONS or any(versions)):
        find_section(head.soul, section)  # no version ever had it, so this names the likely typo
    return key


def _files_mentioning(
    ctx: Context, moments: Iterable[Moment], phrase: str | None, section: str | None
) -> Iterator[Moment]:
    """Without the other files' versions that leave a section as it was, or a phrase as frequent."""

    def measure(entry: Entry | None) -> object:
        document = ctx.store.history.blobs.soul(entry.id) if entry else Soul("")
        found = document.section(section) if section else None
        text = document.text if not section else found.text if found else ""
        return len(phrase_pattern(phrase).findall(text.casefold())) if phrase else text

    for node, files in moments:
        changed = tuple(file for file in files if measure(file.entry) != measure(file.previous))
        if node or changed:
            yield Moment(node, changed)


@lru_cache(maxsize=1)
def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Finds a phrase in case-folded text, wherever its lines break."""
    words = re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", phrase.casefold())
    if not words:
        raise SoulgitError("usage", "the phrase to look for is empty", "give a word or more")
    # A script without spaces may break between any two characters.
    gaps = [r"\s*+" if re.search(f"[{UNSPACED}]", a[-1] + b[0]) else r"\s++" for a, b in pairwise(words)]
    return re.compile("".join(re.escape(word) + gap for word, gap in zip(words, [*gaps, ""], strict=True)))


def _mentioning(history: History, nodes: Iterable[Node], phrase: str, section: str | None) -> Iterator[Node]:
    """The versions that change how often a phrase occurs, whatever its case and wherever its lines break."""
    wanted = phrase_pattern(phrase)

    @lru_cache(maxsize=4)
    def count(blob: str) -> int:
        soul = history.blobs.soul(blob)
        text = soul.text
        if section == FRONTMATTER:
            text = soul.unstamped_frontmatter
        elif section:
            text = soul.by_key[section].text if section in soul.by_key else ""
        elif wanted.search(soul.frontmatter.casefold()):  # Only then is it worth the time to take the stamps out.
            text = soul.unstamped
        return len(wanted.findall(text.casefold()))

    for step, (node, older) in enumerate(pairwise(chain(nodes, [None])), 1):
        if history.progress and step % 2000 == 0:
            history.progress("searching", step)
        if node:
            previous = older if older and older.number == node.number - 1 else history.previous(node)
            if count(node.blob) != (count(previous.blob) if previous else 0):
                yield node
