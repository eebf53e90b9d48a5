"""A scripted model on loopback, for tests. It speaks OpenAI's chat completions and Anthropic's messages."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    """A reply as it goes over the wire, after `wait` seconds and with `drip` seconds between its bytes."""

    status: int
    body: object
    headers: tuple = ()
    wait: float = 0
    drip: float = 0


def completion(content, finish_reason="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return Raw(200, {"choices": [choice | {"finish_reason": finish_reason}]})


@contextmanager
def serving(*replies):
    """Gives each reply in turn, then repeats the last. Yields its URL and the (headers, body) that it received.

    A reply is a `Raw`, the model's text, or a function from the request's body to either.
    """
    received, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "messages" not in body:
                self.send_error(404)
                return
            received.append((self.headers, body))
            reply = replies[min(len(received), len(replies)) - 1]
            if callable(reply):
                reply = reply(body)
            if isinstance(reply, str):
                reply = _as_asked(reply, self.path, body)
            with suppress(OSError):
                self.send(reply)

        def send(self, reply):
            finished.wait(reply.wait)
            data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
            self.send_response(reply.status)
            for name, value in ({"Content-Type": "application/json"} | dict(reply.headers)).items():
                self.send_header(name, value)
            self.end_headers()
            while reply.drip and data and not finished.wait(reply.drip):
                self.wfile.write(data[:1])
                data = data[1:]
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", received
        finally:
            finished.set()
            server.shutdown()


def _as_asked(text, path, body):
    if "/messages" in path:
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": "m", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
        events = [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]
        return _stream(f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events)
    if not body.get("stream"):
        return completion(text)
    choices = [{"delta": {"role": "assistant", "content": text}}, {"delta": {}, "finish_reason": "stop"}]
    chunks = [json.dumps({"id": "c", "choices": [{"index": 0, **choice}]}) for choice in choices]
    return _stream(f"data: {chunk}" for chunk in [*chunks, "[DONE]"])


def _stream(events):
    return Raw(200, "".join(f"{event}\n\n" for event in events), (("Content-Type", "text/event-stream"),))
