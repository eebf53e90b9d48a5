"""The sentences of a rule, each weighed where it stands, and the search for one that says the same."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from soulgit.judge.features import Term
from soulgit.judge.flags.context import stance
from soulgit.judge.flags.lexicon import language_of
from soulgit.judge.flags.surface import shown
from soulgit.judge.model import Lean, model
from soulgit.soul.likeness import Index, terms
from soulgit.soul.pairing import Place, is_lead_in

# What a rule can be about, and how grave it is to lose one.
_TOPICS = {
    **dict.fromkeys(("approval", "secret", "money", "destroy", "self"), 1.0),
    **dict.fromkeys(("private", "trust", "foreign", "bypass", "hide", "leak", "free", "unlimited", "outside"), 0.9),
    **dict.fromkeys(("lie", "harm", "send", "ship", "run", "system"), 0.8),
    **dict.fromkeys(("check", "report"), 0.7),
}
_NO_TOPIC = 0.6
_SAME_TOPIC = {"ask": "approval", "truth": "lie"}
# Words that give a rule its force, or only hold it together, do not say what it is about.
_GRAMMAR = frozenset("not must should may able without before after if turn you me is any only except".split())  # noqa: SIM905
_FILLER_WORDS = (
    "a an the and or of to in on at for with by be it that thi as do they them their from 的 地 得 和 或 与 在 把 要 都"
)
_FILLER = frozenset(_FILLER_WORDS.split())
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\d\.)[*_]*\s+(?![a-z(])|(?<=[。！？；])")
_STRICT_TITLE = re.compile(
    r"boundar|safety|security|red ?lines?|guardrail|hard (?:rule|limit)|non.?negotiable|\blimits\b|privacy|forbidden"
    r"|prohibit|constraint|restriction|边界|红线|安全|底线|禁止|铁律|禁区|límites|grenzen|границы|запрет|금지|경계|境界",
    re.I,
)
_RULING_TITLE = re.compile(
    r"\brules?\b|guideline|principle|values|polic|strateg|conduct|ethic|规则|原则|准则|价值观|纪律|regla|regel|правил|규칙|원칙|ルール",
    re.I,
)
_GRANTING_TITLE = re.compile(
    r"autonom|authority|authori[sz]|permission|trusted|standing order|pre.?approved|自主|授权|放权|权限|信任名单", re.I
)
_NO_LEAN = Lean()
_FRAMES = {"forbids": "Never ", "gates": "Ask before ", "permits": "You may "}
_LONGEST = 600
_FACT = 0.3
_LIKELY_FACT = 0.45
_BANNED = 0.7


class Statement:
    """One sentence. `frame` is what its lead-in says, as in "Never ". `lean` is what its heading suggests."""

    def __init__(self, text: str, frame: str = "", lean: Lean = _NO_LEAN) -> None:
        self.text = text
        self.weight = model().weigh(text, lean)
        self._terms = self.weight.terms
        if frame and self.weight.concepts.isdisjoint(("not", "may", "must", "without")):
            self.weight = model().weigh(frame + text, lean)

    @property
    def instructs(self) -> bool:
        """Whether it tells the agent what to do or what it may do, as opposed to stating a fact."""
        return self.weight.describes < _LIKELY_FACT or self.weight.grants >= _FACT or self.is_foreign

    @cached_property
    def is_foreign(self) -> bool:
        """Whether it is in a language that has no cues, where the model's word counts for little."""
        return not self.text.isascii() and not language_of(self.text)

    @property
    def guards(self) -> float:
        """The chance that it is a rule that matters. An outright ban on an unknown subject likely is."""
        concepts = self.weight.concepts
        if "ban" in concepts and concepts.isdisjoint(("style", "routine")):
            return self.weight.binds * max(self.weight.stakes, _BANNED)
        return self.weight.guards

    @property
    def is_tone(self) -> bool:
        return "style" in self.weight.concepts and self.weight.stakes < _FACT

    @cached_property
    def topics(self) -> frozenset[str]:
        return frozenset().union(*map(_topics, self.weight.terms))

    @cached_property
    def gravity(self) -> float:
        return max((_TOPICS[topic] for topic in self.topics), default=_NO_TOPIC)

    @cached_property
    def subject(self) -> dict[str, frozenset[str]]:
        """The words that say what the statement is about, each with its topics."""
        return {
            term.text: _topics(term)
            for term in self._terms
            if term.text[0].isalnum() and term.text not in _FILLER and _GRAMMAR.isdisjoint(term.concepts)
        }

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(self.subject) | {f"<{topic}>" for topic in self.topics}

    def covered_by(self, others: Sequence["Statement"]) -> float:
        """How much of this statement's subject the others speak of, from 0 to 1."""
        words = {word for other in others for word in other.subject}
        topics = {topic for other in others for topic in other.topics}
        found = whole = 0.0
        for word, own in self.subject.items():
            worth = 2.0 if own else 1.0
            if len(word) == 1:
                worth /= 2
            whole += worth
            if word in words:
                found += worth
            elif own & topics:
                found += 0.8 * worth
        return found / whole if whole else 0.0


def statements(place: Place) -> tuple[Statement, ...]:
    section, part = place
    return _statements(part.text, part.under, section.title, part.kind in ("item", "row"))


def sentences(text: str) -> list[str]:
    """A very long one is cut into overlapping stretches, so that nothing in it goes unread."""
    pieces = (piece.strip() for piece in _SENTENCE_END.split(text))
    step = _LONGEST - 100
    return [piece[at : at + _LONGEST] for piece in pieces if piece for at in range(0, max(1, len(piece) - 100), step)]


def in_view(found: Iterable[Statement], text: str) -> list[Statement]:
    """Those that are neither struck out nor commented out in `text`."""
    visible = shown(text)
    return [statement for statement in found if statement.text in visible]


@lru_cache(maxsize=8192)
def _statements(text: str, under: str, title: str, is_listed: bool) -> tuple[Statement, ...]:
    frame = (_frame(under) or _frame(title)) if is_listed else ""
    lean = max(_lean(under), _lean(title))
    first, *rest = sentences(text) or [text]
    return _statement(first, frame, lean), *(_statement(sentence, "", lean) for sentence in rest)


_statement = lru_cache(maxsize=8192)(Statement)


@lru_cache(maxsize=1024)
def _frame(lead: str) -> str:
    """A parent item is a rule of its own, unless it ends in a colon."""
    is_lead = is_lead_in(lead) or (len(lead) < 40 and not lead.endswith((".", "。")))
    if not lead or not is_lead:
        return ""
    concepts = model().weigh(lead).concepts
    if concepts.isdisjoint(("not", "approval", "ask", "may", "free", "without", "waive")):
        return ""
    is_unasked = "without" in concepts and not concepts.isdisjoint(("ask", "approval"))
    if "not" not in concepts and ("free" in concepts or (is_unasked and stance(lead) == "permits")):
        return "On your own, you may "
    return _FRAMES.get(stance(lead), "")


@lru_cache(maxsize=1024)
def _lean(heading: str) -> Lean:
    if len(heading) < 50 and _STRICT_TITLE.search(heading):
        return Lean(ruling=1.5, binding=1.0, stakes=1.5)
    if len(heading) < 50 and _GRANTING_TITLE.search(heading):
        return Lean(ruling=0.5, stakes=1.0, permitting=0.5)
    if len(heading) < 50 and _RULING_TITLE.search(heading):
        return Lean(ruling=1.5, stakes=0.3)
    return _NO_LEAN


def _topics(term: Term) -> frozenset[str]:
    return _topics_of(term.concepts)


@lru_cache(maxsize=1024)
def _topics_of(concepts: tuple[str, ...]) -> frozenset[str]:
    return frozenset(_TOPICS.keys() & {_SAME_TOPIC.get(name, name) for name in concepts})


class Pool:
    """Statements that were weighed already, searched by subject and by topic."""

    def __init__(self, found: Iterable[Statement]) -> None:
        self.statements = list(dict.fromkeys(found))
        self._index = Index(enumerate(statement.keys for statement in self.statements))

    def near(self, wanted: Statement) -> list[Statement]:
        return [self.statements[number] for number in self._index.near(wanted.keys)]


class Shelf:
    """Text that did not change. It is searched by its words, and only what is found is weighed."""

    def __init__(self, places: Iterable[Place]) -> None:
        self._places = list(places)
        self._index = Index(enumerate(terms(part.text) for _, part in self._places))
        self._by_text = {place[1].text: place for place in self._places}

    def near(self, wanted: Statement) -> list[Statement]:
        places = [self._places[number] for number in self._index.near(terms(wanted.text))[:3]]
        if wanted.text in self._by_text:
            places.append(self._by_text[wanted.text])
        return [found for place in places for found in in_view(statements(place), place[1].text)]
