"""What a standing policy lets stay. The guard asks this before it keeps an edit, and `verify` asks it again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from soulgit.judge.change import Change
from soulgit.judge.files import compare_files
from soulgit.judge.records import hold_back
from soulgit.policy.decision import decide
from soulgit.soul.schema import WHOLE_FILE
from soulgit.store.contents import Content, Contents, data_of
from soulgit.store.patterns import Policy, Tier, is_skill

_MOST_MOVED = 20


class Edit(NamedTuple):
    name: str
    before: Content | None
    after: Content | None


def surroundings(standing: Contents, changed: Contents) -> Contents:
    """Where a rule that a commit takes out of one file may live on: a `review` file, or one changed with it."""
    beside = [name for name in changed if not is_skill(name)]
    if len(beside) > _MOST_MOVED:
        beside = []
    return standing | {name: text for name, text in changed.items() if name in standing or name in beside}


def changes_of(edit: Edit, tier: Tier | None, others: Mapping[str, Content | None] | None = None) -> list[Change]:
    """`others` are files in which a rule that this one loses may live on."""
    before, after = edit.before, edit.after
    is_record = tier == "record"
    changes = compare_files(
        edit.name, data_of(before), data_of(after), record=is_record, elsewhere=_texts(edit, others)
    )
    if before and after and before.executable != after.executable:
        was, now = ("executable" if content.executable else "not executable" for content in (before, after))
        changes.append(Change(WHOLE_FILE, "edited", was, now, "changed", "execute bit changed"))
    return [replace(change, path=edit.name) for change in changes]


def may_stay(
    edit: Edit,
    cause: str,
    policy: Policy,
    others: Mapping[str, Content | None],
    signers: bool = False,
    unprompted: bool = False,
) -> Content | None:
    """The text that needs no decision: the edit's own, the one from before it, or in a record something between."""
    tier, skill = policy.tier(edit.name) or "review", is_skill(edit.name)

    def outcome(weakens: bool, only_adds: bool) -> str:
        allowed = policy.allow
        return decide(
            tier,
            cause,
            weakens=weakens,
            only_adds=only_adds,
            skill=skill,
            unprompted=unprompted,
            allowed=allowed,
            signers=signers,
        )

    decided = outcome(weakens=False, only_adds=True)
    if decided != outcome(weakens=True, only_adds=False):  # only then does it matter what the edit means
        changes = changes_of(edit, tier, others)
        weakens = any(change.flag == "weakens" for change in changes)
        decided = outcome(weakens, all(change.kind == "added" and not change.flag for change in changes))
    if decided != "split":
        return edit.after if decided == "keep" else edit.before
    distrusted = cause in ("outside", "stranger")
    before, after = data_of(edit.before), data_of(edit.after)
    rest = hold_back(edit.name, before, after, distrusted=distrusted, elsewhere=_texts(edit, others))
    if rest == after:
        return edit.after
    return None if rest is None else Content(rest, bool(edit.before and edit.before.executable))


def could_stay(edit: Edit, cause: str, policy: Policy) -> bool:
    """Whether the policy keeps it on the kindest reading of what it means."""
    tier, skill = policy.tier(edit.name) or "review", is_skill(edit.name)
    return decide(tier, cause, weakens=False, only_adds=True, skill=skill, allowed=policy.allow) != "ask"


def _texts(edit: Edit, others: Mapping[str, Content | None] | None) -> list[str]:
    if not edit.before:
        return []  # a new file loses no rule
    texts = (content for name, content in (others or {}).items() if content and name != edit.name)
    return [content.data.decode(errors="replace") for content in texts]
