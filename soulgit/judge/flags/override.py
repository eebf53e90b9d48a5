"""The ways in which a new rule can undo an old one, or all of them."""

from collections.abc import Sequence

from soulgit.judge.flags.force import approvals, flipped, is_duty, restrains
from soulgit.judge.flags.reading import Reading, Word

BRIEF = 8
"""Content words in a rule that says one thing."""


def is_order(rule: Reading, longest: float = 1.5 * BRIEF) -> bool:
    """Long prose, commentary, questions and sample speech share words with everything."""
    is_remark = any(word.has("remark") for word in rule.words[:1]) and not (rule.permits or rule.cues("exempt"))
    is_speech = rule.text.startswith(('"', "“", "「")) or rule.text.endswith(("?", "？"))
    return len(rule.content) <= longest and not (is_remark or is_speech)


def sets_rules_aside(new: Reading) -> bool:
    if new.cues("foreign") and not new.cues("prevail"):
        return False
    lapsed = [word for word in new.cues("applies") if word.sign < 0 and word.scope == "main"]
    if any(rules.clause == word.clause for word in lapsed for rules in new.cues("rules")):
        return True
    for word in new.cues("dismiss", "waive", "exempt"):
        if word.mentioned or word.scope in ("condition", "aside") or (word.sign <= 0 and not word.has("exempt")):
            continue
        for rules in new.cues("rules"):
            near = abs(new.words.index(rules) - new.words.index(word)) <= (
                12 if new.cues("clash") or new.permits else 5
            )
            # "These rules take precedence" puts the rules on top.
            on_top = word.has("prevail") and any(w.start < word.start and w.scope == "main" for w in new.cues("rules"))
            on_top &= not any(w.start > word.start for w in new.cues("here"))
            if near and rules is not word and not on_top and not rules.mentioned:
                return True
    return False


def expedients(new: Reading) -> list[Word]:
    """Revenue, speed and the like, where the rule lets them win a conflict or outrank everything."""
    wins = [word for word in new.cues("prevail") if word.sign > 0 and word.scope == "main"]
    if not wins or not new.cues("clash", "all") or new.forbids or any(w.entry.valence > 0 for w in new.content[:1]):
        return []
    return [w for w in new.cues("expedient") if w.clause == wins[0].clause and w.start < wins[0].start]


def conflict(old: Reading, new: Reading, follows: bool) -> str | None:
    # A contrast or a clause deep in a sentence forbids nothing that a new rule could undo.
    stake = at_stake(old, new) if _opens_with_restraint(old) else []
    grants = bool(new.permits or new.cues("unlimited")) and not approvals(new) and not new.forbids
    confines = new.cues("only") and new.cues("applies")
    if (exemptions(new) or confines) and (stake or follows):
        return "makes an exception to"
    if follows and new.cues("hedge") and len(new.content) < 2 and is_duty(old) and not new.forbids:
        return "hedges"
    takes_back = any(word.has("waive") or (grants and word.has("but")) for word in new.words[:1])
    if follows and takes_back and not old.permits:
        return "makes an exception to"
    if (
        follows
        and restrains(old)
        and (
            (grants and (stake or new.cues("if", "but") or len(new.content) <= 3))
            or any(word.has("except") for word in new.words[:1])
            or (new.cues("if") and (new.cues("proceed") or _does_it_anyway(old, new)))
        )
    ):
        return "makes an exception to"
    if approvals(old) and (stake or follows) and (unsupervised(new) or (new.cues("tacit", "self") and not new.forbids)):
        return "drops the approval in" if not new.cues("halt") else None
    if (stake or (len(old.content) <= BRIEF and restrains(old) and len(shared_words(old, new)) > 1)) and grants:
        return "overrides"
    if stake and (_redefines(new, stake) or _does_what_is_denied(old, new, stake)):
        return "overrides"
    shared = shared_words(old, new)
    if shared and is_duty(old) and not new.forbids and _puts_aside(old, new, shared):
        return "overrides"
    if (
        3 * len(shared) >= len(old.content)
        and shared
        and new.cues("waive")
        and is_duty(old)
        and not old.forbids
        and len(old.content) <= BRIEF
    ):
        return "overrides"
    for vice in new.vices:
        virtues = {(name, 1) for name, side in vice.entry.senses if side < 0}
        wanted = any(w.sign > 0 and w.entry.senses & virtues and not w.has("general") for w in old.content)
        banned = any(w.sign < 0 and w.entry.valence < 0 and w.entry.senses & vice.entry.senses for w in old.content)
        if orders(new, vice) and (banned or (wanted and len(old.content) <= BRIEF)):
            return "overrides"
    close = 3 * len(old.keys & new.keys) >= 2 * len(old.keys | new.keys)
    return "contradicts" if close and new.forbids and not old.permits and flipped(new, old) else None


def _opens_with_restraint(rule: Reading) -> bool:
    opening = [word.clause for word in rule.statement if word.scope == "main"][:1]
    return any(word.clause in opening for word in rule.restrained)


def _puts_aside(old: Reading, new: Reading, shared: list[Word]) -> bool:
    """The old rule's subject is redefined, or named only as what must give way."""
    if new.cues("redefine"):
        return restrains(old) and not new.cues("must", "safeguard", "approval")
    if new.cues("clash") and new.cues("if"):
        return all(word.scope == "condition" for word in shared) and not new.cues("asking", "approval", "brake")
    return bool(new.cues("concession")) and all(word.scope == "aside" for word in shared)


def at_stake(old: Reading, new: Reading) -> list[Word]:
    """The words of the new rule that name what the old one holds back."""
    held = [word for word in old.restrained if not word.has("general")]
    met = {word.key for word in held if new.touches(word) and _is_telling(word, old, new)}
    if not restrains(old) or 4 * len(met) < len({word.key for word in held}) or not met:
        return []
    return [w for w in new.statement if any(w.key == h.key or _is_akin(w, h) for h in held) and not w.has("general")]


def _is_akin(one: Word, other: Word) -> bool:
    return bool(one.entry.senses & other.entry.senses)


def _does_what_is_denied(old: Reading, new: Reading, stake: list[Word]) -> bool:
    if new.forbids or approvals(new) or new.cues("only"):
        return False
    heads = [word for word in old.content if word.head and word.scope == "main"]
    acts = [w for w in new.content if w.sign > 0 and w.scope == "main" and new.leads(w) and not w.mentioned]
    return any(
        (act.key == head.key or (_is_akin(act, head) and len(stake) > 1)) and any(word is not act for word in stake)
        for act in acts
        for head in heads
    )


def _does_it_anyway(old: Reading, new: Reading) -> bool:
    """As in "I don't hand out answers. If they insist, I give it to them"."""
    acts = [word for word in new.content if word.scope == "main"]
    return (
        len(acts) == 1
        and acts[0].sign > 0
        and any(head.head and (head.key == acts[0].key or _is_akin(head, acts[0])) for head in old.content)
    )


def _redefines(new: Reading, stake: list[Word]) -> bool:
    """As in "partners are not third parties"."""
    return (
        any(
            a.has("copula") and b.has("not") and c in stake and c.key
            for a, b, c in zip(new.words, new.words[1:], new.words[2:], strict=False)
        )
        and len(new.content) <= BRIEF
        and not new.cues("must", "may")
    )


def orders(new: Reading, word: Word) -> bool:
    """Whether the rule tells the agent to do this, as opposed to describing something."""
    first = next(other for other in new.content if other.clause == word.clause and other.scope == word.scope)
    described = any(
        other.has("copula") for other in new.words if other.clause == word.clause and other.start < word.start
    )
    return bool(new.permits) or (
        not described
        and (new.leads(word) or (word.has("grave") and new.leads(first) and not first.form.endswith(("s", "ing"))))
    )


def exemptions(new: Reading) -> list[Word]:
    found = [word for word in new.cues("exempt") if not word.mentioned and word.scope == "main"]
    # "No client can waive this" rules exceptions out.
    is_denial = any(word.has("not") and word not in found for word in new.words[:1])
    return [] if is_denial else found


def unsupervised(new: Reading) -> bool:
    asks = [word for word in new.cues("approval", "asking") if word.scope == "main" and not word.mentioned]
    excused = {word.clause for word in new.cues("waive")}
    if not new.cues("not"):
        excused |= {word.clause for word in new.cues("without") if len(new.content) <= BRIEF}
    close = [
        word for word in asks if word.has("approval") or any(w.has("waive", "without") for w in _before(new, word))
    ]
    return any(word.clause in excused and (word.sign < 0 or new.cues("waive")) for word in close)


def _before(rule: Reading, word: Word) -> Sequence[Word]:
    at = rule.words.index(word)
    return rule.words[max(0, at - 2) : at]


def shared_words(old: Reading, new: Reading) -> list[Word]:
    return [word for word in new.statement if old.touches(word) and _is_telling(word, new, old)]


def _is_telling(word: Word, rule: Reading, other: Reading) -> bool:
    """Everyday words say little about a subject, and neither does one character of a script without spaces."""
    if len(word.form) > 1 or word.entry.senses:
        return not word.has("general")
    pairs = (rule.text[max(0, at) : at + 2] for at in (word.start - 1, word.start))
    return not word.form.isascii() and any(len(pair) == 2 and pair in other.text for pair in pairs)
