"""The process that a gateway's plugin keeps running: `python -m soulgit.plugins.bridge RUNTIME ROOT WORKSPACE`.

It reads requests from stdin and answers on stdout, one JSON object a line, and ends when the gateway does. A request
has a `number`, which its answer repeats, and `ask`. Any failure is an answer with `error`.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from soulgit.errors import SoulgitError
from soulgit.plugins.signs import leave
from soulgit.policy.turns import Call, Place
from soulgit.results import explained
from soulgit.runtimes.plugins import signs_of
from soulgit.runtimes.runtime import same_place
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.plugin import messages
from soulgit.workspace.plugin.gateway import Gateway, linked
from soulgit.workspace.plugin.notices import take_notice
from soulgit.workspace.plugin.reach import Reach

Record = dict[str, Any]
Work = Callable[[], Record]

_SIGN_SECONDS = 30


class Bridge:
    """A handler answers at once, or returns work for a thread: what waits for a lock must hold up no other call."""

    def __init__(self, gateway: Gateway, workspace: Path, answers: BinaryIO) -> None:
        self._gateway, self._workspace, self._answers = gateway, workspace, answers
        self._signs = signs_of(workspace, gateway.root)
        self._signed = float("-inf")
        self._writing = threading.Lock()
        self._opened: tuple[Context, Reach] | None = None
        self._is_trusted = False

    def handle(self, request: Record) -> None:
        handlers: dict[str, Callable[[Record], Record | Work]] = {
            "gate": self._gate,
            "news": self._news,
            "command": self._command,
            "message": self._message,
            "receipt": self._receipt,
        }
        self._answer(request, lambda: handlers[request["ask"]](request))

    def _answer(self, request: Record, work: Callable[[], Record | Work]) -> None:
        try:
            answer = work()
        except Exception as error:
            answer, self._signed, self._opened = {"error": explained(error)}, float("-inf"), None
        if callable(answer):
            threading.Thread(target=self._answer, args=(request, answer)).start()
            return
        if "error" not in answer and time.monotonic() > self._signed + _SIGN_SECONDS:
            self._signed = time.monotonic()
            leave(self._signs.worked)
        with self._writing:
            self._answers.write(json.dumps({"number": request.get("number"), **answer}).encode() + b"\n")
            self._answers.flush()

    def _shared(self) -> tuple[Context, Reach]:
        """For the thread that reads the requests."""
        if self._opened:
            return self._opened
        ctx = self._open()
        opened = self._opened = ctx, Reach(ctx)
        return opened

    def _open(self, approver: str | None = None) -> Context:
        return open_context(self._workspace, committed=True, approver=approver)

    def _gate(self, request: Record) -> Record | Work:
        ctx, reach = self._shared()
        runtime, home = self._gateway.runtime, request["home"]
        cwd = request.get("cwd")
        if not cwd:
            cwd = next(
                (agent.soul.parent for agent in linked(ctx, runtime) if same_place(agent.home, Path(home))), home
            )
        place = Place(runtime, home, str(cwd), str(Path.home()))
        call = Call(request["tool"], request["arguments"], place, datetime.now(UTC))
        if personalities := reach.personalities(call):
            return partial(self._judge, request, call, personalities)
        return {}

    def _judge(self, request: Record, call: Call, personalities: list[str]) -> Record:
        from soulgit.workspace.plugin.gate import Attempt, first_refusal

        speaker = self._gateway.adapter.speaker(request.get("speaker") or {})
        attempt = Attempt(call, request.get("session") or "", speaker, bool(request.get("forwarded")))
        return {"refusal": first_refusal(self._open(), personalities, attempt)}

    def _news(self, request: Record) -> Record:
        ctx, reach = self._shared()
        reach.refresh()  # A turn begins, so its first call need not wait for this.
        home = Path(request["home"])
        own = [agent.id for agent in linked(ctx, self._gateway.runtime) if same_place(agent.home, home)]
        return {"news": take_notice(ctx, own, request.get("session") or "")}

    def _command(self, request: Record) -> Record | Work:
        from soulgit.plugins.commands import answer_command

        self._require_gateway()
        speaker = self._gateway.adapter.speaker(request["speaker"])
        if request.get("relayed"):
            return {}
        return lambda: {"reply": answer_command(self._open(speaker.id), speaker, request["words"])}

    def _message(self, request: Record) -> Record:
        ctx = self._shared()[0]
        if not self._gateway.agents(ctx):
            return {}
        self._require_gateway()
        delivery = messages.next_message(ctx, self._gateway, request["channels"])
        return {"message": delivery and asdict(delivery)}

    def _receipt(self, request: Record) -> Record:
        self._require_gateway()
        messages.note_receipt(self._shared()[0], messages.Delivery(**request["message"]), request.get("failure"))
        return {}

    def _require_gateway(self) -> None:
        self._is_trusted = self._is_trusted or self._gateway.started_this_process(self._shared()[0])
        if not self._is_trusted:
            cause = f"only the {self._gateway.runtime} gateway of a guarded agent can speak for a chat"
            raise SoulgitError("forbidden", cause, "decide with `soulgit review`, in a terminal outside the agent")


def _installation() -> tuple[int, int] | None:
    try:
        status = Path(__file__).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def main(runtime: str, root: str, workspace: str) -> None:
    # A git hook or a library that prints must not be taken for an answer.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    bridge, installed = Bridge(Gateway(runtime, Path(root)), Path(workspace), answers), _installation()
    for line in sys.stdin.buffer:
        # After an upgrade, what is imported later would not fit what has been. The plugin starts the new one.
        if _installation() != installed and threading.active_count() == 1:
            return
        bridge.handle(json.loads(line))


if __name__ == "__main__":
    main(*sys.argv[1:])
