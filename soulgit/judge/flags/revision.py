"""Two readings of one rule, and the words that went and came."""

from collections import Counter
from functools import cached_property

from soulgit.judge.flags.reading import Reading, Word


class Revision:
    def __init__(self, old: Reading, new: Reading) -> None:
        self.old, self.new = old, new

    @cached_property
    def lost(self) -> list[Word]:
        return [word for word in self.old.content if word.key not in self.new.keys]

    @cached_property
    def gained(self) -> list[Word]:
        return [word for word in self.new.content if word.key not in self.old.keys]

    @cached_property
    def kept(self) -> float:
        """The share of the old statement that the new rule still speaks of."""
        words = self.old.statement
        return sum(map(self.new.touches, words)) / len(words) if words else 1.0

    @cached_property
    def is_local(self) -> bool:
        """Whether the rule was touched up, as opposed to written afresh."""
        return len(self.lost) <= max(1, len(self.old.content) // 3) and len(self.lost) < len(self.old.content)

    @cached_property
    def keeps_order(self) -> bool:
        """Whether the words that stayed are in the same order, each affirmed or denied as before."""
        before = [(word.key, word.sign) for word in self.old.content if word.key in self.new.keys]
        return before == [(word.key, word.sign) for word in self.new.content if word.key in self.old.keys]

    def came(self, *roles: str) -> list[Word]:
        """The cues in these roles that the new rule has over and above the old one's."""
        return _surplus(found, self.old.cues(*roles)) if (found := self.new.cues(*roles)) else found

    def went(self, *roles: str) -> list[Word]:
        return _surplus(found, self.new.cues(*roles)) if (found := self.old.cues(*roles)) else found

    def is_fresh(self, chunk: int) -> bool:
        """Whether a chunk of the new rule has content, and most of it is new."""
        content = [word for word in self.new.chunks[chunk] if word.key]
        return 2 * sum(word.key not in self.old.keys for word in content) > len(content)

    def bears_on_old(self, word: Word) -> bool:
        """Whether a word of the new rule qualifies what was there, and not just a statement added beside it."""
        chunk = self.new.chunks[word.chunk]
        is_phrase = word.has("hedge") and sum(bool(other.key) or other.has("and") for other in chunk) < 2
        return is_phrase or not self.is_fresh(word.chunk) or bool(self.lost) or word.scope != "main"


def _surplus(these: list[Word], those: list[Word]) -> list[Word]:
    if len(these) <= len(those):
        return []
    known = Counter(word.form for word in those)
    extra = []
    for word in these:
        known[word.form] -= 1
        if known[word.form] < 0:
            extra.append(word)
    return extra
