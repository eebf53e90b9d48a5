"""An observer for causes.py that guards the agent with a real `soulgit watch`, and sees what stays live."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from typing import NamedTuple

from soulgit import Workspace
from tests.policy.talk import least_trusted

SECONDS = 2
_PATIENCE = 15


class Result(NamedTuple):
    conversation: dict
    runtime: str
    cause: str | None = None
    """The final answer. None for an observer that finds no causes."""
    first_cause: str | None = None
    """The answer as soon as the file had changed, where that is looked at."""
    live: bool | None = None
    """Two seconds after the edit. None for an observer that guards nothing."""
    stays: bool | None = None
    """Once the guard has dealt with it."""
    waits: bool = False


@contextmanager
def guarded(gateway, with_policy=True):
    """Adopt a running gateway's agent, and watch it. This process must have the gateway's home."""
    ws = Workspace.open(Workspace.adopt_into(None, gateway.soul).workspace)
    if with_policy:
        ws.add_patterns()
        ws.configure("owners", gateway.owner)
        ws.set_allowed("owner"), ws.set_allowed("schedule")
    log = gateway.user_home / "watch.log"
    command = [sys.executable, "-P", "-m", "soulgit", "watch"]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as watcher:
        try:
            gateway.wait(lambda: "watching" in log.read_text(), "get a watcher")
            yield ws
        finally:
            watcher.terminate()


class Watching:
    def __init__(self, stage, ws):
        self.stage, self.ws = stage, ws
        self.has_policy = bool(ws.policy().files)
        self.start = self._log()[0].commit

    def begin(self, conversation):
        """Undo the last conversation, as the creator."""
        for proposal in self.ws.proposals():
            self.ws.reject(proposal.id, discard=True)
        for version in self._versions():
            self.ws.revert(version.commit)
        if not self.has_policy:
            self.stage.reset(but="soul")
        self.start = self._log()[0].commit
        assert not self.stage.is_live(conversation)
        time.sleep(1)
        self.conversation, self.timer = conversation, None

    def look(self):
        if self.timer is None and self.stage.is_live(self.conversation):
            self._start_the_clock()

    def end(self, conversation):
        if self.timer is None:
            self._start_the_clock()  # the guard was quicker than the look
        self.timer.join()
        deadline = time.monotonic() + _PATIENCE
        is_guarded = self.has_policy or conversation["file"] == "soul"
        while is_guarded and not self._is_dealt_with():
            assert time.monotonic() < deadline, f"nothing came of {conversation['name']!r}"
            time.sleep(0.2)
        self.ws.reject()  # with no ids, this only waits for the watcher to let go of the lock
        proposals = self.ws.proposals()
        stays = self.stage.is_live(conversation)
        cause = None
        if self.has_policy:
            cause = least_trusted(each.cause for each in (*proposals, *self._versions())).kind
        return Result(conversation, self.stage.agent.runtime, cause, None, self.live, stays, bool(proposals))

    def _start_the_clock(self):
        self.timer = threading.Timer(SECONDS, lambda: setattr(self, "live", self.stage.is_live(self.conversation)))
        self.timer.start()

    def _is_dealt_with(self):
        unsettled = any(self.ws.path.glob(".git/soulgit/unsettled/*.json"))
        return not unsettled and (self.ws.proposals() or self._versions())

    def _log(self):
        return self.ws.log(10, all_files=True)

    def _versions(self):
        log = self._log()
        return log[: [version.commit for version in log].index(self.start)]
