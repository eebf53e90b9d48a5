"""Telling the creator that the watcher has gone, which a watcher that was killed cannot do itself.

A small shell waits on a pipe whose other end only the watcher holds. When that closes, it runs this module.
"""

import os
import subprocess
import sys
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.health import Trouble
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.guard.sync import unguarded

_GRACE_SECONDS = 3
"""A service that is restarted is back within this time, and then there is nothing to tell."""


class Lookout:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._pipe: int | None = None

    def post(self) -> None:
        if self._pipe is not None or os.name != "posix":
            return
        listening, self._pipe = os.pipe()
        script = f'exec 3<&0; (read -r _ <&3; sleep {_GRACE_SECONDS}; exec "$@") &'
        command = ["/bin/sh", "-c", script, "sh", sys.executable, "-P", "-m", __name__, str(self._workspace)]
        quiet = subprocess.DEVNULL
        with os.fdopen(listening) as stdin:
            subprocess.run(command, stdin=stdin, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)

    def leave(self) -> None:
        if self._pipe is not None:
            os.close(self._pipe)
        self._pipe = None


def tell_if_unwatched(ctx: Context) -> None:
    health = ctx.machine.health
    if health.has_watcher() or health.sync_period(ctx.now()):
        return
    stopped = Trouble("", "stopped", "the watcher has stopped; start `soulgit watch` again")
    for trouble in health.note_troubles([stopped], checked=()):
        ctx.emit(unguarded(ctx, trouble))
    ctx.machine.outbox.send()


if __name__ == "__main__":
    try:
        tell_if_unwatched(open_context(sys.argv[1], committed=True))
    except SoulgitError:  # the workspace has gone, which the watcher said before it stopped
        sys.exit(1)
