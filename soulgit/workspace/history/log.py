"""Reading a soul and its versions."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise

from soulgit.errors import SoulgitError
from soulgit.results import Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.edit import find_section
from soulgit.soul.model import SoulModel, model_of
from soulgit.soul.policy import SOURCES
from soulgit.soul.schema import FRONTMATTER, STANDARD_SECTIONS, section_key
from soulgit.soul.words import UNSPACED
from soulgit.store.history import History
from soulgit.store.numbering import Node
from soulgit.workspace.core.approved import approved, masked, timestamp
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.revisions import owner, resolve
from soulgit.workspace.core.versions import describer, squashed_versions


def soul(ctx: Context, rev: str | None = None) -> Soul:
    head = approved(ctx.store, owner(ctx, rev))
    return masked(resolve(ctx, head, rev).soul if rev else head.soul)


def show(ctx: Context, rev: str | None = None) -> SoulModel:
    head = approved(ctx.store, owner(ctx, rev))
    found = resolve(ctx, head, rev) if rev else None
    node, soul = (found.node, found.soul) if found else (head.node, head.soul)
    genesis = ctx.store.history.genesis(node)
    stated = "" if genesis.origin == "whole_text" else genesis.text
    return model_of(masked(soul), mask(stated), node.alignment, node.number, timestamp(node.time))


def log(
    ctx: Context,
    limit: int | None = None,
    *,
    section: str | None = None,
    source: str | None = None,
    grep: str | None = None,
    before: int | None = None,
) -> list[Version]:
    head = approved(ctx.store, ctx.personality)
    if source is not None and source not in SOURCES:
        raise SoulgitError("usage", f"{source!r} is not a source", f"choose from {', '.join(SOURCES)}")
    if limit is not None and limit < 0:
        raise SoulgitError("usage", f"the limit is {limit}", "give 0 or more, or None for all")
    history = ctx.store.history
    if section is not None and not section.startswith("_"):
        found = head.soul.section(section)
        key = found.key if found else section_key(section)
        if not (
            found
            or key in STANDARD_SECTIONS
            or any(history.versions(head.personality, head.commit, section=key, limit=1))
        ):
            find_section(head.soul, section)  # no version ever had it, so this names the likely typo
        section = key
    # The cache knows a squash only as `external`, so its real source is filtered for here.
    narrow = None if source and squashed_versions(ctx, head) else source
    nodes: Iterable[Node] = history.versions(
        head.personality,
        head.commit,
        before=before,
        source=narrow,
        section=section,
        limit=None if grep or narrow != source else limit,
    )
    if grep:
        nodes = _mentioning(history, nodes, grep, section)
    versions = map(describer(ctx, head), nodes)
    return list(islice((version for version in versions if source in (None, version.source)), limit))


def _mentioning(history: History, nodes: Iterable[Node], phrase: str, section: str | None) -> Iterator[Node]:
    """The versions that change how often a phrase occurs, whatever its case and wherever its lines break."""
    words = re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", phrase.casefold())
    if not words:
        raise SoulgitError("usage", "the phrase to look for is empty", "give a word or more")
    # A script without spaces may break between any two characters.
    gaps = [r"\s*+" if re.search(f"[{UNSPACED}]", a[-1] + b[0]) else r"\s++" for a, b in pairwise(words)]
    wanted = re.compile("".join(re.escape(word) + gap for word, gap in zip(words, [*gaps, ""], strict=True)))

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
