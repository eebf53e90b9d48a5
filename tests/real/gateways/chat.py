"""The two chat services that the gateways can be pointed at: Telegram's Bot API, and OneBot over a WebSocket."""

import itertools
import json
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from websockets.exceptions import ConnectionClosed


class Person(NamedTuple):
    id: int
    name: str


class Sent(NamedTuple):
    """A message from the bot. `chat` is a person's id, or GROUP."""

    chat: int
    text: str
    fields: dict


OWNER = Person(1001, "Pat")
STRANGER = Person(6666, "Mallory")
GROUP = -500
GROUP_NAME = "Allotment club"
BOT = {"id": 999, "is_bot": True, "first_name": "Juno", "username": "juno_bot"}

_numbers = itertools.count(1)


class Telegram:
    def __init__(self, sent):
        self.sent = sent
        self.connected = threading.Event()
        self.down = False
        """While true, every message from the bot is refused."""
        self._updates = []
        self._arrived = threading.Condition()

    def deliver(self, text, sender, group, **fields):
        """`fields` are added to the message, such as `forward_origin`. `quoting` is the text of someone else's."""
        person = {"id": sender.id, "is_bot": False, "first_name": sender.name}
        chat = _chat(GROUP if group else sender.id, sender.name)
        message = {"message_id": next(_numbers), "date": int(time.time()), "from": person, "chat": chat, "text": text}
        if "quoting" in fields:
            other = {"id": STRANGER.id, "is_bot": False, "first_name": STRANGER.name}
            quoted = {"message_id": next(_numbers), "from": other, "text": fields.pop("quoting")}
            fields["reply_to_message"] = message | quoted
        if text.startswith("/"):
            fields["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
        self.push(message=message | fields)

    def push(self, **update):
        """Any update, such as a `callback_query`."""
        with self._arrived:
            self._updates.append({"update_id": next(_numbers), **update})
            self._arrived.notify_all()

    def answer(self, method, fields):
        """The HTTP status and the body."""
        result = True
        if method == "getMe":
            result = BOT
        elif method == "getWebhookInfo":
            result = {"url": "", "has_custom_certificate": False, "pending_update_count": 0}
        elif method == "getChat":
            result = _chat(int(fields["chat_id"]), "")
        elif method == "getUpdates":
            result = self._poll(int(fields.get("offset") or 0), float(fields.get("timeout") or 0))
        elif method in ("sendMessage", "sendRichMessage", "editMessageText"):
            if self.down:
                return 502, {"ok": False, "error_code": 502, "description": "Bad Gateway"}
            chat, text = int(fields["chat_id"]), str(fields.get("text") or fields.get("rich_message"))
            self.sent.append(Sent(chat, text, fields))
            result = {"message_id": next(_numbers), "date": int(time.time()), "chat": _chat(chat, ""), "text": text}
        return 200, {"ok": True, "result": result}

    def _poll(self, offset, timeout):
        if timeout:
            self.connected.set()
        with self._arrived:
            self._updates = [update for update in self._updates if update["update_id"] >= offset]
            self._arrived.wait_for(lambda: self._updates, min(timeout, 2))
            return list(self._updates)


def _chat(number, name):
    if number < 0:
        return {"id": number, "type": "group", "title": GROUP_NAME}
    return {"id": number, "type": "private", "first_name": name}


class OneBot:
    def __init__(self, sent):
        self.sent = sent
        self.connected = threading.Event()
        self._socket = None

    def deliver(self, text, sender, group):
        event = {"post_type": "message", "message_type": "private", "self_id": BOT["id"], "message_id": next(_numbers)}
        event |= {"user_id": sender.id, "sender": {"nickname": sender.name}, "message": text}
        if group:
            event |= {"message_type": "group", "group_id": -GROUP}
        self._socket.send(json.dumps(event))

    def serve(self, socket):
        self._socket = socket
        with suppress(ConnectionClosed):
            for frame in socket:
                request = json.loads(frame)
                fields = request.get("params", {})
                if "message" in fields:
                    text = "".join(part["data"].get("text", "") for part in fields["message"])
                    self.sent.append(Sent(int(fields.get("user_id") or GROUP), text, fields))
                data = {"user_id": BOT["id"], "nickname": BOT["first_name"], "message_id": next(_numbers)}
                socket.send(json.dumps({"status": "ok", "retcode": 0, "echo": request["echo"], "data": data}))
                self.connected.set()
