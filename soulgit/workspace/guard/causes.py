"""Asking a runtime's own records who made an edit."""

import os
import time
from collections.abc import Sequence
from datetime import timedelta

from soulgit.policy.cause import Explanation, Step
from soulgit.store.contents import data_of
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import GuardedFile

_PATIENCE_SECONDS = 0.6
"""How long a restore waits for a running turn to record what it has done."""
_WITHOUT_A_CHECK = timedelta(hours=1)
"""How far back to look where nothing says when a file was last in order."""


def explain_edits(ctx: Context, folder: Folder, files: Sequence[GuardedFile], notes: list[str]) -> list[Explanation]:
    """One for each file, which has just been read. What could not be found out is added to `notes`."""
    if folder.agent.runtime == "file":
        return [Explanation((Step(data_of(file.started_from), file.live),)) for file in files]
    from soulgit.policy.explanation import explain
    from soulgit.runtimes.turns import read_turns

    now, deadline = ctx.now(), time.monotonic() + _PATIENCE_SECONDS
    starts = [file.since or now - _WITHOUT_A_CHECK for file in files]
    owners = ctx.machine.owners()
    guarded = [
        str(folder.agent.soul),
        *(str(folder.place(pattern).file) for pattern, _ in folder.in_force.policy.files),
    ]
    while True:
        activity = read_turns(folder.agent, min(starts))
        found = [
            explain(
                str(file.file),
                data_of(file.started_from),
                file.live,
                activity.turns,
                owners=owners,
                guarded=guarded,
                since=since,
                until=now,
                resolve=os.path.realpath,
            )
            for file, since in zip(files, starts, strict=True)
        ]
        if all(explanation.settled for explanation in found) or time.monotonic() > deadline:
            notes.extend(f"{folder.personality}: {note}" for note in activity.notes)
            return found
        time.sleep(0.1)
