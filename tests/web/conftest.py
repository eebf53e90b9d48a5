import os
import shutil
import subprocess
import threading
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import sync_playwright

from soulgit.web.server import Server
from tests.web.tabs import CHROMIUM_FLAGS


class Site:
    """A real server on a free loopback port, with a client for each kind of caller."""

    def __init__(self, ws, stack, **options):
        server = Server(ws, port=0, **options)
        thread = threading.Thread(target=server.run)
        thread.start()
        stack.callback(thread.join)
        stack.callback(server.stop)
        self.address = address = server.address

        def client(token=None):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return stack.enter_context(
                httpx.Client(base_url=address.origin, headers=headers, trust_env=False, timeout=60)
            )

        self.creator, self.agent, self.nobody = client(address.token), client(address.agent_token), client()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda ws, **options: Site(ws, stack, **options)


@pytest.fixture
def site(ws, serve):
    return serve(ws)


@pytest.fixture
def waiting(ws):
    """The id of a proposal with two changes."""
    text = ws.soul().text.replace("## Boundaries\n", "## Boundaries\n- Never lend money.\n- Never guess a total.\n")
    return ws.propose(text=text, reason="two limits").proposal.id


@pytest.fixture
def demo(home):
    from soulgit import Workspace
    from soulgit.workspace.demo import run_demo

    return Workspace.open(run_demo(home / "demo").workspace)


@pytest.fixture
def import_versions(git):
    """Add a version for each (source, text) at once, with `git fast-import`."""

    def add(ws, versions):
        stream = []
        for number, (source, text) in enumerate(versions):
            message = f"change\n\nSoul-Source: {source}\nSoul-Reason: step {number}\n"
            stream.append(
                f"commit refs/heads/main\ncommitter Pat <pat@example.org> {1_700_000_000 + 3600 * number} +0000\n"
                f"data {len(message)}\n{message}{'' if number else 'from refs/heads/main^0' + chr(10)}"
                f"M 100644 inline SOUL.md\ndata {len(text.encode())}\n{text}\n"
            )
        subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=ws.path, check=True)
        git("reset", "--hard", cwd=ws.path)

    return add


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program and not os.environ.get("CI"):
        pytest.skip("there is no chromium on PATH")
    assert program, "CI needs chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
