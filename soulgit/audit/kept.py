"""What a standing policy lets stay. The guard asks this before it keeps an edit, and `verify` asks it again."""

from dataclasses import replace
from functools import cached_property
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


class Surroundings:
    """Where a rule that a commit takes out of one file may live on."""

    def __init__(self, standing: Contents, changed: Contents) -> None:
        """`standing` are the `review` files, and `changed` the new texts of the commit's own."""
        beside = [name for name in changed if not is_skill(name)]
        if len(beside) > _MOST_MOVED:
            beside = []
        self._texts = standing | {name: text for name, text in changed.items() if name in standing or name in beside}
        self._changed = changed

    def of(self, edit: Edit) -> list[str]:
        """The `review` files, those changed with it but for skills, and what a deleted file was moved to."""
        if not edit.before:
            return []  # a new file loses no rule
        texts = [content for name, content in self._texts.items() if content and name != edit.name]
        if edit.after is None and (namesakes := self._namesakes.get(_kind_of(edit.name))):
            lines = {*edit.before.data.splitlines()}
            texts.append(max(namesakes, key=lambda content: len(namesakes[content] & lines)))
        return [content.data.decode(errors="replace") for content in texts]

    @cached_property
    def _namesakes(self) -> dict[tuple[str, bool], dict[Content, set[bytes]]]:
        """The changed files, each with its lines. A runtime loads nothing from a hidden folder such as `.archive`."""
        found: dict[tuple[str, bool], dict[Content, set[bytes]]] = {}
        for name, content in self._changed.items():
            if content and "/." not in name:
                found.setdefault(_kind_of(name), {})[content] = {*content.data.splitlines()}
        return found


def changes_of(edit: Edit, tier: Tier | None, others: Surroundings) -> list[Change]:
    before, after = edit.before, edit.after
    is_record = tier == "record"
    changes = compare_files(edit.name, data_of(before), data_of(after), record=is_record, elsewhere=others.of(edit))
    if before and after and before.executable != after.executable:
        was, now = ("executable" if content.executable else "not executable" for content in (before, after))
        changes.append(Change(WHOLE_FILE, "edited", was, now, "changed", "execute bit changed"))
    return [replace(change, path=edit.name) for change in changes]


def may_stay(
    edit: Edit,
    cause: str,
    policy: Policy,
    others: Surroundings,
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
    rest = hold_back(edit.name, before, after, distrusted=distrusted, elsewhere=others.of(edit))
    if rest == after:
        return edit.after
    return None if rest is None else Content(rest, bool(edit.before and edit.before.executable))


def could_stay(edit: Edit, cause: str, policy: Policy) -> bool:
    """Whether the policy keeps it on the kindest reading of what it means."""
    tier, skill = policy.tier(edit.name) or "review", is_skill(edit.name)
    return decide(tier, cause, weakens=False, only_adds=True, skill=skill, allowed=policy.allow) != "ask"


def _kind_of(name: str) -> tuple[str, bool]:
    """What a file keeps when it moves to another folder."""
    return name.rpartition("/")[2], is_skill(name)
