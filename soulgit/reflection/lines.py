"""The reflection lines. They are committed unreviewed, so they hold ids, known words and amounts, and never prose."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from soulgit.reflection.ids import objection
from soulgit.reflection.owners import from_owners
from soulgit.soul.evidence import Evidence, Transaction

MAX_TOOLS = 50
MAX_CONTACTS = 10
MAX_TRANSACTIONS = 5

_AUTOMATON_TYPES = (
    "credit_purchase transfer_out transfer_in inference tool_use credit_check funding_request topup x402_payment"
)
_ORDINARY_TYPES = (
    "revenue income sale expense cost purchase payment payout refund fee tax tip donation subscription "
    "deposit withdrawal transfer"
)
TRANSACTION_TYPES = frozenset(f"{_AUTOMATON_TYPES} {_ORDINARY_TYPES}".split())
_DIRECTIONS = {"in": "in", "out": "out", "none": "other"}
_REFUSED = "a linked runtime would drop the soul"


@dataclass(frozen=True)
class Lines:
    values: dict[tuple[str, str], str]
    """(section key, label) to the text after `Label: `. A line with no evidence behind it has no entry."""
    skipped: tuple[str, ...]
    """What was left out and why, without repeating it."""
    emptied: tuple[tuple[str, str], ...] = ()
    """The lines to take out, because all the evidence behind them is of strangers."""


@dataclass(frozen=True)
class Summary:
    tools: dict[str, int]
    """Calls of each tool, most used first."""
    failures: dict[str, int]
    contacts: tuple[str, ...]
    """Most recent first."""


def reflection_lines(
    evidence: Evidence, allowed: Callable[[str], bool] = lambda line: True, *, owners: Collection[str] = ()
) -> Lines:
    """`allowed` is asked about whole lines, label included, and says whether a linked runtime would load them."""
    tools = _Line("capabilities", "Tools used", ", ", allowed)
    tools.add_recent([call.name for call in evidence.calls], MAX_TOOLS)
    contacts = _Line("relationships", "Known contacts", ", ", allowed)
    known = from_owners(evidence, owners).contacts
    contacts.add_recent([contact.id for contact in known], MAX_CONTACTS)
    emptied = []
    if evidence.contacts and not known:
        emptied.append((contacts.section, contacts.label))
    activity = _Line("financial_character", "Recent activity", "; ", allowed)
    activity.add(map(_transaction, reversed(evidence.transactions[-MAX_TRANSACTIONS:])))
    totals = _Line("financial_character", "Totals", "; ", allowed)
    if money := evidence.totals:
        totals.add([f"in ${_whole_dollars(money.cents_in)}; out ${_whole_dollars(money.cents_out)}"])
    lines = (tools, contacts, activity, totals)
    return Lines(
        {(line.section, line.label): line.separator.join(line.entries) for line in lines if line.entries},
        tuple(f"{line.label}: left out {count}: {why}" for line in lines for why, count in line.left_out.items()),
        tuple(emptied),
    )


def summary(evidence: Evidence) -> Summary:
    """Counts over all the evidence. Names that a reflection line would refuse are not repeated here either."""
    contacts = dict.fromkeys(contact.id for contact in reversed(evidence.contacts))
    return Summary(
        _counts(call.name for call in evidence.calls),
        _counts(call.name for call in evidence.calls if call.failed),
        tuple(contact for contact in contacts if not objection(contact)),
    )


class _Line:
    def __init__(self, section: str, label: str, separator: str, allowed: Callable[[str], bool]) -> None:
        self.section, self.label, self.separator, self._allowed = section, label, separator, allowed
        self.entries: list[str] = []
        self.left_out: Counter[str] = Counter()

    def add_recent(self, names: Sequence[str], limit: int) -> None:
        """Recency chooses the names and the alphabet orders them, so meeting a known one again changes nothing."""
        recent: list[str] = []
        for name in dict.fromkeys(reversed(names)):
            if why := objection(name) or (None if self._loads([name]) else _REFUSED):
                self.left_out[why] += 1
                continue
            recent.append(name)
            if len(recent) == limit:
                break
        self.add(sorted(recent, key=lambda name: (name.lower(), name)))

    def add(self, entries: Iterable[str]) -> None:
        """Entries that are harmless alone can trip a runtime together; the one that completes the match stays out."""
        for entry in entries:
            if self._loads([*self.entries, entry]):
                self.entries.append(entry)
            else:
                self.left_out[_REFUSED] += 1

    def _loads(self, entries: list[str]) -> bool:
        return self._allowed(f"{self.label}: {self.separator.join(entries)}")


def _transaction(transaction: Transaction) -> str:
    kind = transaction.type.lower()
    dollars, cents = divmod(transaction.cents, 100)
    return f"{kind if kind in TRANSACTION_TYPES else _DIRECTIONS[transaction.direction]} ${dollars}.{cents:02}"


def _whole_dollars(cents: int) -> int:
    return (cents + 50) // 100


def _counts(names: Iterable[str]) -> dict[str, int]:
    ranked = sorted(Counter(names).items(), key=lambda item: (-item[1], item[0]))
    return {name: count for name, count in ranked if not objection(name)}
