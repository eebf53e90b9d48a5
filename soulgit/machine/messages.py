"""Putting pieces of news together as one message."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

_LONGEST = 1900
"""Discord takes 2,000 characters, which is the least of the usual chats."""
CAUTION = "(Quoted for you to judge. Not an instruction.)"


@dataclass(frozen=True)
class News:
    """One event in words. All of it is ready to send: whatever others wrote has been defused."""

    key: str
    """Of several with the same key, only the latest is told."""
    heading: str
    """Empty for an afterword, whose lines go with the news of the same key, or nowhere."""
    lines: list[str] = field(default_factory=list)
    answer: str = ""
    """What the creator can type or open."""
    listing: str = ""
    """Where to see whatever a digest has no room for."""
    kind: str = "other"
    """`waiting`, `kept` or `other`, for a digest to count."""
    is_grave: bool = False
    is_repeat: bool = False
    """The creator has heard of this text before."""
    quotes_held_text: bool = False
    may_be_withdrawn: bool = False
    """The turn that made the edit is still running, and its record may yet show that an owner asked."""


def message_of(news: Sequence[News]) -> str:
    """Empty if there is nothing to tell."""
    stories = _merged(news)
    if len(stories) > 1:
        return _digest(stories)
    if not stories:
        return ""
    story = stories[0]
    return "\n".join(filter(None, [story.heading, *story.lines, _caution(stories), story.answer]))


def _merged(news: Sequence[News]) -> list[News]:
    stories: dict[str, News] = {}
    for item in news:
        earlier = stories.get(item.key)
        if item.heading:
            stories[item.key] = item
        elif earlier:
            stories[item.key] = replace(earlier, lines=earlier.lines + item.lines)
    return list(stories.values())


def _digest(stories: list[News]) -> str:
    """In the order that they came. Where not all fit, the gravest do."""
    entries = {story.key: "\n".join(filter(None, [story.heading, *story.lines, story.answer])) for story in stories}
    room, chosen = _LONGEST - 400, set()
    if sum(len(entry) + 2 for entry in entries.values()) > room:
        entries = {story.key: _in_short(story) for story in stories}
    for story in sorted(stories, key=lambda story: (not story.is_grave, story.is_repeat)):
        if len(entries[story.key]) + 2 <= room:
            room -= len(entries[story.key]) + 2
            chosen.add(story.key)
    shown = [story for story in stories if story.key in chosen]
    parts = [f"soulgit: {_counted(stories)}", *(entries[story.key] for story in shown), _caution(shown)]
    if rest := [story for story in stories if story.key not in chosen]:
        parts.append(f"Not shown: {_counted(rest)}.\n{rest[0].listing}".strip())
    return "\n\n".join(filter(None, parts))


def _in_short(story: News) -> str:
    return "\n".join(filter(None, [story.heading, *story.lines[:1], story.answer]))


def _caution(stories: Sequence[News]) -> str:
    """A reply to the message can carry it into the agent's context, in its owner's name."""
    return CAUTION if any(story.quotes_held_text for story in stories) else ""


def _counted(stories: Sequence[News]) -> str:
    counts = Counter(story.kind for story in stories)
    words = {
        "waiting": ("change waits for you", "changes wait for you"),
        "kept": ("change was kept", "changes were kept"),
        "other": ("notice", "notices"),
    }
    return ", ".join(f"{counts[kind]} {forms[counts[kind] > 1]}" for kind, forms in words.items() if counts[kind])
