"""From each file's explanation to the turns that are decided on, one after another."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from soulgit.errors import SoulgitError
from soulgit.policy.cause import Explanation, Step
from soulgit.soul.document import Soul
from soulgit.store.contents import Content
from soulgit.store.patterns import is_skill, skill_folder
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.proposals import storage_fault

Part = tuple[GuardedFile, Step]
"""What one turn did to one file."""
_MOST_SPENT = 100


def by_turn(ctx: Context, folder: Folder, explained: Sequence[tuple[GuardedFile, Explanation]]) -> list[list[Part]]:
    """Oldest first. Edits that no turn explains go together by their cause."""
    steps = {file.name: _steps_of(ctx, folder, file, found) for file, found in explained}
    _whole_skills(folder, steps, {file.name for file, found in explained if not found.replayed})
    turns: dict[object, list[Part]] = {}
    for file, _ in explained:
        for step in steps[file.name]:
            turns.setdefault(step.turn or step.cause.kind, []).append((file, step))
    latest = datetime.max.replace(tzinfo=UTC)
    return sorted(turns.values(), key=lambda parts: min(step.cause.time or latest for _, step in parts))


def unspent(ctx: Context, folder: Folder, name: str, step: Step) -> Step:
    """A turn vouches for an edit once. Times cannot ensure that: nanobot gives a call those of its whole turn."""
    if _is_trusted(step) and _digest(name, step) in ctx.machine.placements.get(folder.key).spent:
        return Step(step.before, step.after, turn=step.turn)
    return step


def note_spent(ctx: Context, folder: Folder, steps: Iterable[tuple[str, Step]]) -> None:
    if digests := [_digest(name, step) for name, step in steps if _is_trusted(step)]:
        spent = [*ctx.machine.placements.get(folder.key).spent, *digests]
        ctx.machine.placements.update(folder.key, spent=spent[-_MOST_SPENT:])


def _is_trusted(step: Step) -> bool:
    return step.cause.kind in ("owner", "schedule")


def _digest(name: str, step: Step) -> str:
    return hashlib.sha256(repr((name, step.turn, step.before, step.after)).encode()).hexdigest()[:16]


def _steps_of(ctx: Context, folder: Folder, file: GuardedFile, found: Explanation) -> list[Step]:
    steps = [unspent(ctx, folder, file.name, step) for step in found.steps]
    dealt_with = max((index for index, step in enumerate(steps, 1) if step not in found.steps), default=0)
    if dealt_with > 1 and file.started_from == file.approved_content:
        # In observe mode a later step was kept. The replay began from that version, which the earlier ones never saw.
        steps[:dealt_with] = [_as_one(steps[:dealt_with])]
    is_separable = len({step.turn for step in steps}) == len(steps)
    if is_separable and all(_can_be_stored(file, step.after) for step in steps[:-1]):
        return steps
    return [_as_one(steps)]


def _as_one(steps: Sequence[Step]) -> Step:
    weakest, unprompted = Explanation(tuple(steps)).weakest, any(step.unprompted for step in steps)
    return replace(weakest, before=steps[0].before, after=steps[-1].after, unprompted=unprompted)


def _whole_skills(folder: Folder, steps: dict[str, list[Step]], unexplained: set[str]) -> None:
    """A skill with a file that no call explains is one edit, as when a turn writes SKILL.md and copies an image."""
    names = {*folder.in_force.entries, *steps}
    skills: dict[str, list[str]] = {}
    for name in filter(is_skill, steps):
        skills.setdefault(skill_folder(name, names), []).append(name)
    for files in skills.values():
        if unexplained.intersection(files):
            whole = _as_one([step for name in files for step in steps[name]])
            for name in files:
                steps[name] = [replace(whole, before=steps[name][0].before, after=steps[name][-1].after)]


def _can_be_stored(file: GuardedFile, data: bytes | None) -> bool:
    if file.place.id.is_soul:
        try:
            Soul.parse(data or b"\0")
        except SoulgitError:
            return False
    return data is None or storage_fault(Content(data)) is None
