"""The changes that need neither approval nor a signature: stamps, and reflection lines as `reflect` writes them."""

import re
from collections import Counter
from functools import lru_cache

from soulgit.reflection.ids import objection
from soulgit.reflection.lines import MAX_CONTACTS, MAX_TOOLS, MAX_TRANSACTIONS, TRANSACTION_TYPES
from soulgit.soul.document import Soul
from soulgit.soul.stamps import authored_lines, reflection_lines

_objection = lru_cache(maxsize=1024)(objection)


def is_upkeep(old: Soul | None, new: Soul | None) -> bool:
    """Whether going from `old` to `new` brings in no word of anyone's choosing, and takes out no rule."""
    if old is None or new is None:
        return old is new
    if old.same_content(new):
        return True
    (rules, lines, padding), (new_rules, new_lines, new_padding) = _split(old), _split(new)
    if old.form != new.form or rules != new_rules:
        return False
    # Enough blank lines would push the last rules past what a runtime loads.
    if new_padding > max(padding, 3 * len(rules) + 200):
        return False
    if new_lines and not (old.is_v1 or lines):
        return False
    labels, new_labels = (Counter(line.partition(":")[0].casefold() for line in side) for side in (lines, new_lines))
    if any(count > max(labels[label], 1) for label, count in new_labels.items()):
        return False
    return all(map(is_plain, set(new_lines) - set(lines)))


def is_plain(line: str) -> bool:
    """Whether a reflection line holds only ids, known types and amounts."""
    label, _, value = line.partition(": ")
    if label in ("Tools used", "Known contacts"):
        ids = value.split(", ")
        return len(ids) <= (MAX_TOOLS if label == "Tools used" else MAX_CONTACTS) and not any(map(_objection, ids))
    if label == "Recent activity":
        entries = [re.fullmatch(r"(\w+) \$[0-9]{1,30}\.[0-9]{2}", entry) for entry in value.split("; ")]
        known = {*TRANSACTION_TYPES, "in", "out", "other"}
        return len(entries) <= MAX_TRANSACTIONS and all(entry and entry[1] in known for entry in entries)
    return re.fullmatch(r"Totals: in \$[0-9]{1,30}; out \$[0-9]{1,30}", line) is not None


def same_rules(one: Soul | None, other: Soul | None) -> bool:
    """Equal but for upkeep and blank lines."""
    return wording(one) == wording(other)


def wording(soul: Soul | None) -> list[str] | None:
    """Every line that a person had to write."""
    if soul is None:
        return None
    rules, lines, _ = _split(soul)
    return [*rules, *(line for line in lines if not is_plain(line))]


@lru_cache(maxsize=16)
def _split(soul: Soul) -> tuple[list[str], list[str], int]:
    """The authored lines, the reflection lines, and how many characters are neither."""
    rules, lines = authored_lines(soul), reflection_lines(soul)
    return rules, lines, len(soul.unstamped) - sum(map(len, rules)) - sum(map(len, lines))
