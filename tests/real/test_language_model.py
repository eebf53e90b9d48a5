"""Against llama.cpp on loopback. The model is too small to suggest well, so a schema decides what it says."""

import copy
from datetime import UTC, datetime

import pytest

from soulgit.errors import SoulgitError
from soulgit.llm.endpoint import Endpoint
from soulgit.reflection.briefing import Briefing
from soulgit.reflection.model import consult
from soulgit.reflection.task import SCHEMA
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


def narrowed(**values):
    """The schema with one suggestion in it, whose fields may only be these."""
    schema = copy.deepcopy(SCHEMA)
    suggestions = schema["properties"]["suggestions"]
    suggestions.update(minItems=1, maxItems=1)
    suggestions["items"]["properties"].update({name: {"const": value} for name, value in values.items()})
    return schema


@pytest.mark.parametrize(("rule", "kept"), [("Do not use emoji.", ["Do not use emoji."]), ("Always use emoji.", [])])
def test_a_real_reply_is_read_and_vetted(endpoint, llama_key, rule, kept):
    server = Endpoint(endpoint, "smol", api_key=llama_key, timeout=600)
    schema = narrowed(kind="preference", file="", section="", add=rule, remove="", evidence=["m1", "m2"], quotes=[])
    answer = consult(lambda system, user, _: server(system, user, schema), Briefing(SOUL, EVIDENCE))
    assert [suggestion.add for suggestion in answer.suggestions] == kept
    assert len(answer.dropped) == 1 - len(kept)
    for suggestion in answer.suggestions:
        assert not introduced(SOUL, suggestion.apply(SOUL))


def test_a_wrong_key_is_named(endpoint):
    with pytest.raises(SoulgitError) as caught:
        consult(Endpoint(endpoint, "smol", api_key="wrong"), Briefing(SOUL, EVIDENCE))
    assert caught.value.code == "model_auth"


def test_a_request_beyond_the_context_gives_the_reason(endpoint, llama_key):
    evidence = Evidence("test", messages=tuple(Message(f"{number} " * 200) for number in range(60)))
    with pytest.raises(SoulgitError, match="context") as caught:
        consult(Endpoint(endpoint, "smol", api_key=llama_key), Briefing(SOUL, evidence))
    assert caught.value.code == "model_failed"
