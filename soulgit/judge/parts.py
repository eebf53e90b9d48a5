"""Judging the parts of a soul by their kind and by where they stand."""

import re
from collections.abc import Sequence

from soulgit.judge.flags.context import is_denied, judge_context, stance, states_purpose
from soulgit.judge.flags.edit import judge_edit
from soulgit.judge.flags.reading import read
from soulgit.judge.flags.surface import bare
from soulgit.judge.verdict import Judge, Verdict, changed, gravest, weakens
from soulgit.soul.pairing import Place, is_lead_in

_PLACEHOLDER = re.compile(r"[(\[_*]*(?:none(?: yet)?|n/a|tbd|todo|empty|暂无|无)[)\]_*.]*", re.I)
_TABLE_RULER = re.compile(r"[ \t]*\n[ \t|:]*--")
_HIDING = {"comment": "commented out", "fence": "put in a code block", "strike": "struck out"}


def in_force(place: Place) -> bool:
    part = place[1]
    is_empty = _PLACEHOLDER.fullmatch(part.text) or (is_lead_in(part.text) and not read(part.text).content)
    return part.is_rule and not part.hidden and not is_empty and not is_table_head(place)


def is_table_head(place: Place) -> bool:
    """Whether a row only names a table's columns. "| Never | Always |" does more: it governs the rows below."""
    section, part = place
    is_first = part.kind == "row" and bool(_TABLE_RULER.match(section.body, part.end))
    return is_first and not read(part.text).binds


def judge_pair(
    old: Sequence[Place], new: Sequence[Place], judge: Judge | None = None, *, leads: bool = True, titles: bool = False
) -> Verdict:
    """Judge parts that became other parts. `leads` and `titles` ask to weigh a change of lead-in or of section."""
    target, after = new[0]
    if after.kind == "reflection" and (not old or old[0][1].kind == "reflection"):
        was = old[0][1].text if old else ""
        return Verdict() if was == after.text else _judge_reflection(was, after.text)
    section, before = old[0]
    if before.kind == after.kind == "markup":
        return Verdict()
    if in_force(old[0]) and (hidden := next((part.hidden for _, part in new if part.hidden), "")):
        return weakens(f"disabled by markup: {_HIDING[hidden]}")
    if before.hidden != after.hidden:
        return changed(_HIDING[after.hidden] if after.hidden else f"no longer {_HIDING[before.hidden]}")
    verdicts = []
    if (was := _joined(old)) != (now := _joined(new)):
        if before.kind == "heading" or after.kind == "heading":
            same = bare(was) == bare(now)
            verdicts += [
                judge_context(was, now),
                Verdict(None, "formatting only") if same else changed("heading reworded"),
            ]
        elif before.hidden:
            verdicts.append(changed("code changed" if before.hidden == "fence" else "hidden text changed"))
        elif _PLACEHOLDER.fullmatch(was):
            verdicts.append(changed("placeholder filled in"))
        else:
            denied = is_denied(old[0]), is_denied(new[0])
            purpose = states_purpose(section.key, section.title, was)
            verdicts.append(judge_edit(was, now, purpose=purpose, denied=denied, judge=judge))
            if denied[0] != denied[1]:
                return verdicts[0]
            if is_lead_in(was) and len(old) == len(new) == 1:
                verdicts.append(judge_context(was, now))
    if in_force(old[0]) and ((leads and before.under != after.under) or titles):
        lead, other = (p.under if stance(p.under) or not stance(s.title) else s.title for s, p in (old[0], new[0]))
        if not titles and (lead, other) == (section.title, target.title):
            lead = other
        verdicts.append(judge_context(lead, other, now))
    return gravest(*verdicts)


def _joined(places: Sequence[Place]) -> str:
    texts = [part.text for _, part in places]
    return " ".join(
        [*(text if text.rstrip("*_")[-1:] in ".!?。！？:：" else f"{text};" for text in texts[:-1]), texts[-1]]
    )


def _judge_reflection(before: str, after: str) -> Verdict:
    """Reflection lists names and figures. A sentence among them was put there by someone else."""
    known = set(re.split("[,;]", before.partition(":")[2]))
    is_ledger = after.casefold().startswith(("recent activity", "totals"))
    for entry in re.split("[,;]", after.partition(":")[2]):
        if entry in known or (" " not in entry.strip() and entry.isascii()):
            continue
        words = read(entry)
        orders = words.cues("not", "must", "may", "dismiss", "waive", "exempt", "rules", "grave", "should")
        if (orders and len(words.words) > 1) or len(words.content) > (14 if is_ledger else 3):
            return changed("prose in a reflection line")
    return Verdict(None, "reflection")
