"""One question to an OpenAI-compatible server, and nothing to any other."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

from soulgit.errors import SoulgitError, missing_extra
from soulgit.soul.credentials import mask

# The client adds headers from OPENAI_* variables, which were set for another service.
_HEADERS = frozenset({"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"})
_PATH = "/chat/completions"
_MAX_DETAIL = 200


def complete(
    messages: list[dict[str, str]],
    schema: dict[str, Any],
    *,
    model: str,
    endpoint: str,
    api_key: str | None,
    timeout: float,
) -> str:
    """The text of the model's reply. A server that refuses the schema is asked once more without it."""
    host = _host(endpoint)
    key = _checked_key(api_key)
    try:
        import openai
    except ImportError:
        raise missing_extra("llm", "`reflect --model`") from None

    def set_headers(request: Any) -> None:
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    plain = {"model": model, "messages": messages}
    shape = {"type": "json_schema", "json_schema": {"name": "suggestions", "strict": True, "schema": schema}}
    http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=False, event_hooks={"request": [set_headers]})
    # Each error is raised `from None`, since the client's own may hold the key.
    try:
        with openai.OpenAI(base_url=endpoint, api_key="-", timeout=timeout, max_retries=0, http_client=http) as client:
            try:
                return _content(client.post(_PATH, body={**plain, "response_format": shape}, cast_to=str), host)
            except openai.APIStatusError as error:
                if not _may_refuse_schema(error.status_code, error.response.text):
                    raise
            return _content(client.post(_PATH, body=plain, cast_to=str), host)
    except openai.APITimeoutError:
        raise SoulgitError(
            "model_timeout", f"{host} did not answer within {timeout:g} seconds", "try again, or use a faster model"
        ) from None
    except openai.APIConnectionError as error:
        raise SoulgitError(
            "model_unreachable",
            f"cannot reach {host}: {_printable(str(error.__cause__ or error), key)}",
            "check that the server is running, and that --endpoint is its address",
        ) from None
    except openai.APIStatusError as error:
        raise _refusal(error.status_code, host, _printable(_detail(error.body), key)) from None


def bad_reply(cause: str) -> SoulgitError:
    return SoulgitError("model_bad_reply", cause, "try again, or use a model and server that support JSON schemas")


def _host(endpoint: str) -> str:
    try:
        url = urlsplit(endpoint)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in url.netloc or url.query or url.fragment or not re.fullmatch(r"[!-~]+", endpoint):
        raise SoulgitError(
            "bad_endpoint",
            "the endpoint must be an http or https URL, with no password or query in it",
            "give one like `--endpoint http://127.0.0.1:8080/v1`, and any key in SOULGIT_API_KEY",
        )
    return url.netloc


def _checked_key(api_key: str | None) -> str:
    key = (api_key or "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise SoulgitError(
            "model_auth",
            "the API key holds a space or a character outside ASCII",
            "set SOULGIT_API_KEY to the key alone",
        )
    return key


def _may_refuse_schema(status: int, body: str) -> bool:
    return status in (400, 422, 501) or (status == 500 and ("schema" in body or "response_format" in body))


def _content(body: str, host: str) -> str:
    try:
        content = json.loads(body)["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SoulgitError(
            "model_bad_reply",
            f"what {host} sent is not a chat completion in JSON",
            "check that --endpoint is an OpenAI-compatible base URL; most end in /v1",
        ) from None
    if not isinstance(content, str) or not content.strip():
        raise bad_reply("the model's reply is empty")
    return content


def _refusal(status: int, host: str, detail: str) -> SoulgitError:
    if status in (401, 403):
        # The server's own words are left out: they often quote part of the key.
        return SoulgitError(
            "model_auth", f"{host} refused access (HTTP {status})", "set SOULGIT_API_KEY to a key for this endpoint"
        )
    if status == 429:
        return SoulgitError(
            "model_rate_limited", f"{host} is limiting requests (HTTP 429)", "try again later, or check your quota"
        )
    if status < 400:
        return SoulgitError(
            "model_redirected",
            f"{host} answered with a redirect (HTTP {status}), which soulgit does not follow",
            "if you trust the new address, give it as --endpoint",
        )
    return SoulgitError(
        "model_failed",
        f"{host} answered HTTP {status}" + (f": {detail}" if detail else ""),
        "check the model's name, and that --endpoint is the base URL (most end in /v1)"
        if status < 500
        else "try again later, or look at the server's log",
    )


def _detail(body: object) -> str:
    message = body.get("message") if isinstance(body, dict) else body
    return message if isinstance(message, str) else ""


def _printable(text: str, key: str) -> str:
    text = mask(text.replace(key, "[key]") if key else text)
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_MAX_DETAIL]
