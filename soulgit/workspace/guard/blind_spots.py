"""Telling the creator, once, of a new place where the runtime may find instructions and soulgit cannot look."""

import os

from soulgit.results import Event
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder, Survey
from soulgit.workspace.core.listing import is_passed_over
from soulgit.workspace.guard.run import add_once


def tell_of_blind_spots(ctx: Context, folder: Folder, survey: Survey, notes: list[str]) -> None:
    """A `review` file out of reach is not told here: that is a hazard, which ends the whole guard."""
    tier = folder.in_force.policy.tier
    hiders = set(survey.out_of_sight.values())
    hazards = {hider for name, hider in survey.out_of_sight.items() if tier(name) == "review"}
    spots = sorted(name for name in survey.left_out.keys() - hazards if name in hiders or _may_instruct(folder, name))
    said = {name: f"{folder.personality}: {name} is not guarded: it {survey.left_out[name]}" for name in spots}
    new = sorted(said.keys() - ctx.machine.placements.get(folder.key).left_out)
    for name in spots:
        if name in hiders:
            add_once(notes, said[name])
    if new:
        message = said[new[0]] + f"; `soulgit status` names {len(new) - 1} more" * (len(new) > 1)
        add_once(notes, message)
        file = str(folder.place(new[0]).file)
        ctx.emit(Event("unguarded", folder.personality, rfc3339(ctx.now()), message, file, path=new[0]))
    ctx.machine.placements.update(folder.key, left_out=spots)


def _may_instruct(folder: Folder, name: str) -> bool:
    """Markdown, or a folder that is no cache. Keys, images and `.gitignore` come and go without a message."""
    file = folder.place(name).file
    if folder.private(file):
        return False
    if name.lower().endswith(".md"):
        return True
    return os.path.isdir(file) and not is_passed_over(f"{name}/")  # noqa: PTH112 (never raises)
