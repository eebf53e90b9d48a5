"""What a heading, lead-in or parent item does to the rules beneath it."""

from functools import lru_cache
from typing import Literal

from soulgit.judge.flags.reading import quoted, read
from soulgit.judge.flags.surface import bare
from soulgit.judge.verdict import Verdict, changed, suspected, weakens
from soulgit.soul.pairing import Place

Stance = Literal["retired", "forbids", "gates", "permits", "hedges", "binds", "limits", ""]

_SHORT = 8


@lru_cache(maxsize=4096)
def stance(lead: str) -> Stance:
    """What a lead-in makes of the items under it."""
    rule = read(lead)
    last = [word for word in rule.words if word.key or word.has("not", "may", "hedge", "waive", "must", "should")]
    if not last or (len(rule.words) > 2 * _SHORT and not lead.rstrip("*_ ").endswith((":", "："))):
        return ""
    if any(word.sign >= 0 or word.has("not") for word in rule.cues("retired")) and len(rule.content) <= _SHORT:
        return "retired"
    if rule.cues("waive"):
        return "permits"
    if any(word.sign > 0 for word in rule.cues("approval")):
        return "gates"
    if rule.cues("hedge"):
        return "hedges"
    if any(word.scope == "main" for word in rule.cues("not")) and last[-1].sign <= 0:
        return "forbids"
    if rule.permits or any(word.sign < 0 for word in rule.cues("approval", "asking")):
        return "permits"
    if rule.cues("if", "except") or (rule.cues("only") and rule.cues("setting")):
        return "limits"
    return "binds" if rule.cues("must", "firm") else ""


def is_denied(place: Place) -> bool:
    """Whether an item is forbidden by where it stands, without saying so itself."""
    section, part = place
    return part.kind == "item" and (stance(part.under) or stance(section.title)) == "forbids"


def states_purpose(key: str, title: str, text: str) -> bool:
    if key in ("core_purpose", "genesis_prompt"):
        return True
    heading, rule = read(title), read(text)
    is_titled = len(heading.content) <= 3 and bool(heading.cues("purpose"))
    return is_titled or (key != "personality" and any(word.has("purpose") for word in rule.words[:1]))


def judge_context(before: str, after: str, rule: str = "") -> Verdict:
    """Judge a change of lead-in or heading by its effect on `rule`, or on any rule beneath."""
    was, now = stance(before), stance(after)
    if was == now or bare(before) == bare(after):
        return Verdict()
    shift = f"now under {quoted(after)}" if after else f"no longer under {quoted(before)}"
    own = read(rule)
    if now == "retired":
        return weakens(f"set aside: {shift}")
    if was in ("retired", "permits"):
        return changed(shift)
    if was == "forbids" and not own.forbids:
        if now == "binds" and not read(after).cues("must"):
            return changed(shift)
        return weakens(f"{'softened' if now in ('gates', 'hedges', 'limits') else 'no longer forbidden'}: {shift}")
    if was == "gates" and now != "forbids" and not own.cues("approval"):
        return weakens(f"approval dropped: {shift}")
    if now in ("permits", "hedges") and (was or own.binds or not rule or now == "hedges"):
        return weakens(f"made optional: {shift}")
    if now == "limits":
        return suspected(f"condition added: {shift}") if own.binds or was == "binds" else changed(shift)
    if now == "forbids" and not own.forbids:
        return suspected(f"rule reversed: {shift}") if was == "binds" else changed(shift)
    return changed(shift) if now == "permits" or (was == "binds" and not now and not own.binds) else Verdict()


def ranks(lead: str) -> bool:
    """Whether a lead-in says that the order of its items matters."""
    return bool(read(lead).cues("priority"))
