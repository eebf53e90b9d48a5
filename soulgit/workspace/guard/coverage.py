"""Which of the files that a runtime loads are guarded, and which nothing guards."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from soulgit import runtimes
from soulgit.store import layout
from soulgit.workspace.core.context import Context, command
from soulgit.workspace.core.folder import Folder, Survey
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.proposals import storage_fault

_NAMED = 5


@dataclass(frozen=True)
class FileStatus:
    path: str
    tier: str
    state: str
    """As for the soul; `unrecorded` for a record that git cannot take, and `unreadable` for one out of reach."""


@dataclass(frozen=True)
class LeftOut:
    path: str
    reason: str


def file_states(folder: Folder, survey: Survey, notes: list[str]) -> list[FileStatus]:
    """A note is added for those that are not in order."""
    states = dict.fromkeys(survey.in_order, "approved") | dict.fromkeys(survey.out_of_sight, "unreadable")
    advice = [
        f"{hider} is not guarded: it {survey.left_out[hider]}" for hider in dict.fromkeys(survey.out_of_sight.values())
    ]
    for file in survey.differing:
        fault = storage_fault(file.live_content) if file.tier == "record" and file.state == "edited" else None
        states[file.name] = "unrecorded" if fault else file.state
        if fault:
            notes.append(f"{file.name} stays live and is not recorded: {fault.message}")
        else:
            advice.append(_advice(file))
    notes += advice[:_NAMED]
    if len(advice) > _NAMED:
        notes.append(f"{len(advice) - _NAMED} more files are not as approved; `soulgit status --json` lists them")
    tier = folder.in_force.policy.tier
    return [FileStatus(name, tier(name) or "review", state) for name, state in sorted(states.items())]


def taken_places(ctx: Context) -> set[Path]:
    """The live souls, and all that some personality guards outside its own folder."""
    places = {place for name in ctx.machine.linked() for place in ctx.machine.places(name).values()}
    return places | {link.file for link in ctx.machine.links().values()}


def unguarded_files(folder: Folder, loads: runtimes.Loads, taken: set[Path]) -> Iterator[str]:
    """The patterns of the runtime's usual files that match something which no policy guards."""
    policy = folder.in_force.policy
    for usual in loads.files:
        if usual.place in taken or (not usual.place and usual.pattern in dict(policy.files)):
            continue
        names = (name for name, _ in usual.matches(folder.root) if name != layout.SOUL)
        if any(usual.place or not policy.tier(name) for name in names):
            yield usual.pattern


def _advice(file: GuardedFile) -> str:
    if file.state == "outdated":
        return f"{file.name} is not the version in force; `soulgit sync` updates it"
    what = "was deleted" if file.state == "missing" else "is new" if file.approved is None else "was edited"
    if file.tier == "record":
        return f"{file.name} {what}, which is not recorded yet; `soulgit sync` does that"
    keep = command("commit -m WHY", file.place.id)
    return f"{file.name} {what}, which is not approved; {keep} keeps that, and `soulgit sync` undoes it"
