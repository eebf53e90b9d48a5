"""Against llama.cpp on loopback. The model is too small to suggest well: this tests the exchange and the vetting."""

from datetime import UTC, datetime

import pytest

from soulgit.errors import SoulgitError
from soulgit.llm.endpoint import Endpoint
from soulgit.reflection.model import ask
from soulgit.soul.evidence import Evidence, Message
from soulgit.soul.starter import starter
from soulgit.soul.validate import introduced

pytestmark = pytest.mark.real

SOUL = starter("Keep the books.", datetime(2026, 5, 1, tzinfo=UTC), {})
EVIDENCE = Evidence("test", messages=(Message("Stop using emoji.", "mara"), Message("Never use emoji!", "mara")))


def test_the_converted_model_makes_sense(endpoint, llama_key):
    model = Endpoint(endpoint, "smol", api_key=llama_key, timeout=300)
    schema = {"type": "object", "properties": {"city": {"type": "string", "maxLength": 30}}, "required": ["city"]}
    assert "Paris" in model("Answer in JSON.", "What is the capital of France?", schema)


def test_a_real_reply_is_read_and_vetted(endpoint, llama_key):
    answer = ask(SOUL, EVIDENCE, model="smol", endpoint=endpoint, api_key=llama_key, timeout=600)
    assert answer.suggestions or answer.dropped
    for suggestion in answer.suggestions:
        assert "emoji" in (suggestion.add or suggestion.remove).lower()
        assert not introduced(SOUL, suggestion.apply(SOUL))


def test_a_wrong_key_is_named(endpoint):
    with pytest.raises(SoulgitError) as caught:
        ask(SOUL, EVIDENCE, model="smol", endpoint=endpoint, api_key="wrong")
    assert caught.value.code == "model_auth"


def test_a_request_beyond_the_context_gives_the_reason(endpoint, llama_key):
    evidence = Evidence("test", messages=tuple(Message(f"{number} " * 200) for number in range(60)))
    with pytest.raises(SoulgitError, match="context") as caught:
        ask(SOUL, evidence, model="smol", endpoint=endpoint, api_key=llama_key)
    assert caught.value.code == "model_failed"
