import socket
import traceback

import pytest

from soulgit.errors import SoulgitError
from soulgit.llm.endpoint import Endpoint
from tests.llm.server import Raw, completion, serving

KEY = "made-up-" + "key-4471"
SCHEMA = {"type": "object"}


def asked(url, **options):
    return Endpoint(url, "tiny", **{"api_key": KEY, **options})("Be brief.", "Hello, 世界", SCHEMA)


def refusal(url, **options):
    with pytest.raises(SoulgitError) as caught:
        asked(url, **options)
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caught.value.hint
    assert caught.value.message.isprintable()
    return caught.value


def test_one_request_holds_the_question_and_nothing_else():
    with serving("Hi") as (url, received):
        assert asked(f"{url}/") == "Hi"
    ((headers, body),) = received
    assert body.pop("response_format")["json_schema"]["schema"] == SCHEMA
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello, 世界"}]
    assert body == {"model": "tiny", "messages": messages}
    assert headers["Authorization"] == f"Bearer {KEY}"


def test_content_in_parts_is_joined_without_the_thinking():
    parts = [{"type": "thinking", "text": "hm"}, {"type": "text", "text": "H"}, {"type": "text", "text": "i"}]
    with serving(completion(parts)) as (url, _):
        assert asked(url) == "Hi"


@pytest.mark.parametrize(
    "first",
    [
        Raw(400, {"error": {"message": "no"}}),
        Raw(404, {"error": {"message": "No endpoints found that can handle the requested parameters"}}),
        Raw(422, {"detail": [{"msg": "extra field"}]}),
        Raw(500, {"error": "unknown response_format"}),
        Raw(200, {"error": {"code": 400, "message": "no"}}),
    ],
    ids=lambda reply: str(reply.status),
)
def test_a_server_that_refuses_the_schema_is_asked_without_it(first):
    with serving(first, "Hi") as (url, received):
        assert asked(url) == "Hi"
    assert ["response_format" in body for _, body in received] == [True, False]


@pytest.mark.parametrize(
    ("reply", "code", "cause"),
    [
        (Raw(401, {"error": {"message": f"wrong key {KEY}"}}), "model_auth", "HTTP 401"),
        (Raw(429, {}), "model_rate_limited", "HTTP 429"),
        (Raw(500, {"error": {"message": f"no model for {KEY}\x1b[2J"}}), "model_failed", "no model for [key]"),
        (Raw(503, "<html>busy</html>"), "model_failed", "busy"),
        (Raw(200, {"error": {"message": "out of credits", "code": 402}}), "model_failed", "402: out of credits"),
        (Raw(200, {"error": {"message": "slow down", "code": 429}}), "model_rate_limited", "HTTP 429"),
        (Raw(200, {"error": "model is loading"}), "model_failed", "model is loading"),
        (Raw(200, {"choices": [{"error": {"message": "upstream left"}}]}), "model_failed", "upstream left"),
        (Raw(200, "<html>hello</html>"), "model_bad_reply", "not a chat completion"),
        (Raw(200, {"choices": []}), "model_bad_reply", "not a chat completion"),
        (completion(None), "model_bad_reply", "empty"),
        (completion('{"a": [', "length"), "model_cut_off", "limit of tokens"),
        (completion("", "length", reasoning_content="hm"), "model_cut_off", "limit of tokens"),
        (completion(None, refusal="I cannot do that."), "model_refused", "I cannot do that."),
        (completion([{"type": "refusal", "refusal": "No."}]), "model_refused", "No."),
        (completion("", "content_filter"), "model_refused", "content filter"),
    ],
    ids=range(16),
)
def test_each_failure_is_named_after_one_try(reply, code, cause):
    with serving(reply) as (url, received):
        error = refusal(url)
    assert (error.code, len(received)) == (code, 1)
    assert cause in error.message


def test_an_unknown_model_is_named():
    with serving(Raw(404, {"error": {"message": "model 'tiny' not found"}})) as (url, _):
        assert "model 'tiny' not found" in refusal(url).message


@pytest.mark.parametrize(
    "replies",
    [
        [completion("Hi")._replace(wait=60)],
        [completion("Hi")._replace(drip=0.05)],
        [Raw(400, {}, wait=0.2), completion("Hi")._replace(wait=0.2)],
    ],
    ids=["silent", "trickling", "two slow requests"],
)
def test_the_timeout_is_for_the_whole_question(replies):
    with serving(*replies) as (url, _):
        assert refusal(url, timeout=0.3).code == "model_timeout"


def test_a_refused_connection_names_the_server():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        error = refusal(f"http://{host}/v1")
    assert error.code == "model_unreachable"
    assert host in error.message


def test_a_redirect_is_not_followed():
    with serving("Hi") as (other, strays), serving(Raw(307, "", (("Location", other),))) as (url, _):
        assert refusal(url).code == "model_redirected"
    assert strays == []


def test_settings_for_other_services_are_not_used(monkeypatch):
    with serving("Hi") as (other, strays), serving("Hi") as (url, received):
        for name in ("OPENAI_BASE_URL", "http_proxy"):
            monkeypatch.setenv(name, other)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        asked(url, api_key=None)
    assert strays == []
    assert "Authorization" not in received[0][0]


@pytest.mark.parametrize("form", ["", "{host}/v1", "ftp://{host}", "http://me:{key}@{host}", "http://{host}?k={key}"])
def test_an_unusable_endpoint_is_refused(form):
    with serving("Hi") as (url, received):
        assert refusal(form.format(host=url.split("/")[2], key=KEY)).code == "bad_endpoint"
    assert received == []


def test_a_key_that_cannot_be_a_header_is_refused():
    with serving("Hi") as (url, _):
        assert refusal(url, api_key=f"{KEY}\nmore").code == "model_auth"
