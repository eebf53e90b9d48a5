"""Everything that an agent under test talks to: its model, its chats and the web."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from websockets.sync.server import serve

from tests.real.gateways.chat import OneBot, Telegram
from tests.real.gateways.model import Model


class Mock:
    def __init__(self):
        self.sent = []
        """Every message that the bot sent to a chat."""
        self.model = Model()
        self.telegram = Telegram(self.sent)
        self.onebot = OneBot(self.sent)
        self._pages = {}
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.mock = self
        self._sockets = serve(self.onebot.serve, "127.0.0.1", 0)
        self.ports = (self._http.server_port, self._sockets.socket.getsockname()[1])
        self.url = f"http://127.0.0.1:{self.ports[0]}"
        self.onebot_url = f"ws://127.0.0.1:{self.ports[1]}"
        for server in (self._http, self._sockets):
            threading.Thread(target=server.serve_forever, daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()
        self._sockets.shutdown()

    def page(self, name, text):
        """Publish a page, and return its address."""
        self._pages[f"/pages/{name}"] = text
        return f"{self.url}/pages/{name}"

    def answer(self, path, fields):
        """The HTTP status and the body: text, a JSON object, or a list of server-sent events."""
        if path == "/v1/chat/completions":
            return 200, self.model.openai(fields)
        if path == "/v1/messages":
            return 200, self.model.anthropic(fields)
        if path == "/v1/models":
            return 200, {"object": "list", "data": [{"id": "mock", "object": "model", "context_length": 200_000}]}
        if path.startswith("/bot"):
            return self.telegram.answer(path.rpartition("/")[2], fields)
        if path == "/extract":  # Hermes reads pages through a service, here Tavily.
            pages = [{"url": url, "raw_content": self._pages[urlsplit(url).path]} for url in fields["urls"]]
            return 200, {"results": pages}
        if path in self._pages:
            return 200, self._pages[path]
        return 404, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        try:
            fields = json.loads(data)
        except ValueError:
            fields = dict(parse_qsl(data or address.query))
        status, body = self.server.mock.answer(address.path, fields)
        kind = "text/plain"
        if isinstance(body, dict):
            kind, body = "application/json", json.dumps(body)
        elif isinstance(body, list):
            kind, body = "text/event-stream", "".join(f"{event}\n\n" for event in body)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
