"""A tab of Chromium or of Firefox, worked with real clicks and keys through one small interface."""

import json
import re
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count

from playwright.sync_api import Error
from websockets.sync.client import connect

ENTER = "\ue007"
# Neither browser may look up a name, so all that it can reach is the test's own server.
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.connectivity-service.enabled": False,
    "network.captive-portal-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "app.normandy.enabled": False,
}
_CENTRE = """(() => {
    const [selector, text] = %s;
    const found = [...document.querySelectorAll(selector)].find(e => e.offsetParent && e.innerText.includes(text));
    if (!found || document.readyState != "complete") return null;
    found.scrollIntoView({block: "center"});
    const box = found.getClientRects()[0];
    const point = [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
    return found.contains(document.elementFromPoint(...point)) ? point : null;
})()"""


class Tab:
    def until(self, expression):
        """The first value that is true. A page that is on its way gives none."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            with suppress(Error, RuntimeError):
                if value := self.evaluate(expression):
                    return value
            time.sleep(0.05)
        raise AssertionError(f"never true: {expression}\n{self.evaluate('document.body.innerText')}")

    def shows(self, text):
        return self.until(f"document.body.innerText.includes({json.dumps(text)})")

    def click(self, selector, text="", times=1):
        self.mouse(*self.until(_CENTRE % json.dumps([selector, text])), times)

    def press(self, button, times=1):
        self.click("button, a", button, times)

    def fill(self, label, text):
        self.click(f"[aria-label={json.dumps(label)}]")
        self.keys(text)

    def ticks(self):
        return self.evaluate("[...document.querySelectorAll('.take')].map(box => box.checked)")

    def back(self):
        self.evaluate("(setTimeout(() => history.back()), 1)")


class ChromiumTab(Tab):
    def __init__(self, page):
        self._page = page
        self.open, self.evaluate = page.goto, page.evaluate

    def mouse(self, x, y, times):
        self._page.mouse.click(x, y, click_count=times)

    def keys(self, text):
        self._page.keyboard.type(text.replace(ENTER, "\n"))


class FirefoxTab(Tab):
    """Over WebDriver BiDi, since Playwright drives only its own build of Firefox."""

    def __init__(self, socket):
        self._socket, self._ids = socket, count(1)
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._context}
        reply = self._call(
            "script.evaluate", expression=f"JSON.stringify({expression})", target=target, awaitPromise=False
        )
        if reply["type"] != "success":
            raise RuntimeError(reply)
        return json.loads(reply["result"].get("value", "null"))

    def mouse(self, x, y, times):
        clicks = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}] * times
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *clicks])

    def keys(self, text):
        self._perform("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def _perform(self, kind, actions):
        self._call(
            "input.performActions", context=self._context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def _call(self, method, **parameters):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv(120))).get("id") != id:
            pass
        if reply["type"] == "error":
            raise RuntimeError(reply)
        return reply["result"]


@contextmanager
def firefox(program, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file, env={"HOME": profile}) as process:
        try:
            while not (address := re.search(r"ws://127\.0\.0\.1:\d+\b(?=\s)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            with connect(f"{address[0]}/session", proxy=None, open_timeout=120, ping_interval=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
