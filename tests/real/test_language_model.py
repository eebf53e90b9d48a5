"""Against llama.cpp on loopback. The model is too small to suggest well: this tests the exchange and the vetting."""

import os
import socket
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from soulgit.errors import SoulgitError
from soulgit.reflection.endpoint import complete
from soulgit.reflection.model import ask
from soulgit.soul.evidence import Evidence, Message
from soulgit.soul.starter import starter
from soulgit.soul.validate import introduced

pytestmark = pytest.mark.real

INSTALLED = Path(os.environ.get("SOULGIT_REAL", ".real")).resolve() / "llama"
KEY = "made-up-" + "key-4471"
SOUL = starter("Keep the books.", datetime(2026, 5, 1, tzinfo=UTC), {})
EVIDENCE = Evidence("test", messages=(Message("Stop using emoji.", "mara"), Message("Never use emoji!", "mara")))


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    if not (INSTALLED / "model.gguf").exists():
        pytest.fail("llama.cpp is not installed: run tests/real/install-llama.sh")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [INSTALLED / "programs/bin/llama-server", "--model", INSTALLED / "model.gguf", "--api-key", KEY]
    command += f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads 1 --temp 0".split()
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_the_converted_model_makes_sense(endpoint):
    question = [{"role": "user", "content": "What is the capital of France?"}]
    schema = {"type": "object", "properties": {"city": {"type": "string", "maxLength": 30}}, "required": ["city"]}
    assert "Paris" in complete(question, schema, model="smol", endpoint=endpoint, api_key=KEY, timeout=300)


def test_a_real_reply_is_read_and_vetted(endpoint):
    answer = ask(SOUL, EVIDENCE, model="smol", endpoint=endpoint, api_key=KEY, timeout=600)
    assert answer.suggestions or answer.dropped
    for suggestion in answer.suggestions:
        assert "emoji" in (suggestion.add or suggestion.remove).lower()
        assert not introduced(SOUL, suggestion.apply(SOUL))


def test_a_wrong_key_is_named(endpoint):
    with pytest.raises(SoulgitError) as caught:
        ask(SOUL, EVIDENCE, model="smol", endpoint=endpoint, api_key="wrong")
    assert caught.value.code == "model_auth"


def test_a_request_beyond_the_context_gives_the_reason(endpoint):
    evidence = Evidence("test", messages=tuple(Message(f"{number} " * 200) for number in range(60)))
    with pytest.raises(SoulgitError, match="context") as caught:
        ask(SOUL, evidence, model="smol", endpoint=endpoint, api_key=KEY)
    assert caught.value.code == "model_failed"
