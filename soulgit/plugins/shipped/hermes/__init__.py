"""soulgit's plugin for Hermes. It passes on what happens and does as soulgit answers; it decides nothing.

`soulgit setup` installs it. It runs in Hermes's Python, so it imports nothing of soulgit.
"""

import asyncio
import json
import logging
import sys
import threading
import time
from pathlib import Path
from typing import Any

from .bridge import Bridge, Record

_FILE_TOOLS = {"write_file", "patch", "memory", "skill_manage"}
_POLL_SECONDS = 2
_FORWARDED = "[Forwarded message]\n"
_NO_ANSWER = "soulgit is not answering. `soulgit status` on its machine says why."


def register(context: Any) -> None:
    settings = json.loads(Path(__file__).with_name("soulgit.json").read_text())
    bridge = Bridge(settings["command"], Path(settings["failed"]))
    turns, chat = Turns(bridge), Chat(bridge)
    context.register_hook("pre_tool_call", turns.before_tool)
    context.register_hook("pre_llm_call", turns.before_turn)
    context.register_hook("pre_gateway_dispatch", chat.on_message)
    # This puts /soul into the chat's menu. A handler is not told who asks, so `Chat` answers before it is reached.
    context.register_command(
        "soul", _in_a_terminal, "Decide on changes to this agent", "[list|show|approve|reject|undo|status]"
    )
    threading.Thread(target=chat.deliver_for_ever, name="soulgit-messages", daemon=True).start()


def _in_a_terminal(arguments: str) -> str:
    return "/soul works in an owner's direct chat. In a terminal, run `soulgit review`."


def _is_forwarded(event: Any) -> bool:
    return bool(getattr(event.raw_message, "forward_origin", None))


def _marked(text: str | None) -> str:
    """Hermes would record a forward, and show it to the model, as the sender's own words."""
    return _FORWARDED + (text or "").removeprefix(_FORWARDED)


def _mark_before_joining(adapter: Any) -> None:
    """A comment and its forward come as two messages. Hermes joins them, and keeps the facts of the first."""
    enqueue = getattr(adapter, "_enqueue_text_event", None)
    if adapter.platform.value != "telegram" or enqueue is None or "_enqueue_text_event" in vars(adapter):
        return

    def marking(event: Any) -> Any:
        if _is_forwarded(event):
            event.text = _marked(event.text)
        return enqueue(event)

    adapter._enqueue_text_event = marking


class Turns:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def before_tool(self, tool_name: str, args: Record, task_id: str = "", session_id: str = "", **_: Any) -> Any:
        if tool_name not in _FILE_TOOLS:
            return None
        from gateway.session_context import get_session_env
        from hermes_constants import get_hermes_home
        from tools import file_tools

        speaker = {
            "channel": get_session_env("HERMES_SESSION_PLATFORM"),
            "account": get_session_env("HERMES_SESSION_USER_ID"),
            "key": get_session_env("HERMES_SESSION_KEY"),
        }
        request = {"ask": "gate", "tool": tool_name, "arguments": args, "session": session_id, "speaker": speaker}
        request["home"] = get_hermes_home()
        # The file tools follow the shell's `cd`, and Hermes has no public way to ask where that has led.
        if hasattr(file_tools, "_resolve_base_dir"):
            request["cwd"] = file_tools._resolve_base_dir(task_id or "default")
        answer = self._bridge.ask(request, 12)
        if answer and answer.get("refusal"):
            return {"action": "block", "message": answer["refusal"]}
        return None

    def before_turn(self, session_id: str = "", platform: str = "", **_: Any) -> Any:
        from hermes_constants import get_hermes_home
        from tools.skill_provenance import is_background_review

        if platform in ("cron", "subagent", "curator") or is_background_review():
            return None
        answer = self._bridge.ask({"ask": "news", "session": session_id, "home": get_hermes_home()}, 8)
        if answer and answer.get("news"):
            return {"context": answer["news"]}
        return None


class Chat:
    """What goes straight to an adapter is not stored in the conversation, and no path in it is sent as a file."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._tasks: set[asyncio.Task[None]] = set()
        self._last_sent = None

    def on_message(self, event: Any, gateway: Any, **_: Any) -> Any:
        if self._takes(event, gateway):
            return {"action": "skip", "reason": "answered by soulgit"}
        self._listen_in(gateway)
        if _is_forwarded(event):
            return {"action": "rewrite", "text": _marked(event.text)}
        return None

    def _takes(self, event: Any, gateway: Any) -> bool:
        if event.get_command() != "soul":
            return False
        # This comes before Hermes's own check of the sender.
        if not event.internal and gateway._is_user_authorized(event.source):
            task = asyncio.get_running_loop().create_task(self._answer(event, gateway))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return True

    def _listen_in(self, gateway: Any) -> None:
        """Where Hermes calls no hook. During a turn it would hand /soul to the model as the next message."""

        async def while_busy(event: Any, session_key: str) -> bool:
            return self._takes(event, gateway) or await gateway._handle_active_session_busy_message(event, session_key)

        for adapters in (gateway.adapters, *getattr(gateway, "_profile_adapters", {}).values()):
            for adapter in list(adapters.values()):
                _mark_before_joining(adapter)
                if adapter._busy_session_handler == gateway._handle_active_session_busy_message:
                    adapter.set_busy_session_handler(while_busy)

    async def _answer(self, event: Any, gateway: Any) -> None:
        source = event.source
        speaker = {"channel": source.platform.value, "account": source.user_id, "chat_type": source.chat_type}
        request = {"ask": "command", "words": event.get_command_args(), "speaker": speaker}
        request["relayed"] = _is_forwarded(event)
        answer = await asyncio.to_thread(self._bridge.ask, request, 60)
        if answer is None and source.chat_type == "dm":
            answer = {"reply": _NO_ANSWER}
        if answer and answer.get("reply"):
            metadata = {"notify": True, "thread_id": source.thread_id}
            await gateway._adapter_for_source(source).send(source.chat_id, answer["reply"], metadata=metadata)

    def deliver_for_ever(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            # Hermes tells no plugin that its gateway has started, and loads plugins in every other command too.
            running = getattr(sys.modules.get("gateway.run"), "_gateway_runner_ref", None)
            gateway = running and running()
            try:
                if gateway and gateway.adapters:
                    self._listen_in(gateway)
                    self._deliver(gateway)
            except Exception:
                logging.getLogger(__name__).exception("soulgit's messages could not be delivered")

    def _deliver(self, gateway: Any) -> None:
        adapters = {platform.value: adapter for platform, adapter in list(gateway.adapters.items())}
        answer = self._bridge.ask({"ask": "message", "channels": list(adapters)}, 30)
        if not (answer and answer.get("message")):
            return
        message, failure = answer["message"], None
        if message["id"] != self._last_sent:  # Else it went out, and only the receipt was lost.
            sending = adapters[message["channel"]].send(message["to"], message["text"], metadata={"notify": True})
            try:
                result = asyncio.run_coroutine_threadsafe(sending, gateway._gateway_loop).result()
                if not result.success:
                    failure = result.error or "it was refused"
            except Exception as error:
                failure = str(error) or type(error).__name__
        if not failure:
            self._last_sent = message["id"]
        self._bridge.ask({"ask": "receipt", "message": message, "failure": failure}, 30)
