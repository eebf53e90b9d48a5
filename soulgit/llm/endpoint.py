"""A model at an OpenAI-compatible server. No other address is contacted: no redirect, no proxy."""

import json
import re
import time
from concurrent.futures import Future
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Thread
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

from soulgit.errors import SoulgitError
from soulgit.llm import Schema
from soulgit.llm.replies import finished_text, printable, timed_out

_MAX_BYTES = 4_000_000
# How servers say that they do not know `response_format`. A router that finds no provider for it says 404.
_SCHEMA_REFUSALS = (400, 404, 415, 422, 501)


class _Response(NamedTuple):
    status: int
    body: Any
    """The JSON, or else the text."""

    @property
    def error(self) -> Any:
        """A router that has begun to answer can no longer change the status, so it puts the error in the body."""
        match self.body:
            case {"error": error} if error:
                return error
            case {"choices": [{"error": error}, *_]} if error:
                return error
            case {"choices": [{"finish_reason": "error"}, *_]}:
                return "the model failed while it answered"
            case {"object": "error"}:
                return self.body
        return None

    @property
    def failed(self) -> bool:
        return self.status >= 300 or self.error is not None

    @property
    def meant_status(self) -> int:
        match self.error:
            case {"code": int(code)} if self.status < 300 and 400 <= code < 600:
                return code
        return self.status

    @property
    def explanation(self) -> str:
        match self.error or self.body:
            case {"message": str(text)} | {"detail": str(text)} | str(text):
                return text
        return ""

    @property
    def may_refuse_schema(self) -> bool:
        names_it = re.search("schema|response_format", self.explanation) is not None
        return self.failed and (self.meant_status in _SCHEMA_REFUSALS or names_it)


class Endpoint:
    """A `Model`. `timeout` is for a whole question, however many requests it takes and however slowly bytes come."""

    def __init__(self, url: str, model: str, *, api_key: str | None = None, timeout: float = 120) -> None:
        self._url = _checked_url(url)
        self._key = _checked_key(api_key)
        self._model = model
        self._timeout = timeout

    def __call__(self, system: str, user: str, schema: Schema | None = None) -> str:
        deadline = time.monotonic() + self._timeout
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        plain = {"model": self._model, "messages": messages}
        if schema:
            shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
            response = self._post({**plain, "response_format": shape}, deadline)
            if not response.may_refuse_schema:
                return self._text(response)
        return self._text(self._post(plain, deadline))

    def _post(self, body: dict[str, Any], deadline: float) -> _Response:
        """In a thread, because a socket's timeout covers neither the name lookup nor a reply that trickles in."""
        outcome: Future[_Response] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._exchange(body, deadline))
            except Exception as error:
                outcome.set_exception(error)

        Thread(target=work, daemon=True).start()
        try:
            return outcome.result(deadline - time.monotonic())
        except TimeoutError:
            raise timed_out(self._url.netloc, self._timeout) from None
        except (OSError, HTTPException, UnicodeError) as error:
            raise SoulgitError(
                "model_unreachable",
                f"cannot reach {self._url.netloc}: {self._without_key(str(error))}",
                "check that the server is running, and that --endpoint is its address",
            ) from None

    def _exchange(self, body: dict[str, Any], deadline: float) -> _Response:
        headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "soulgit"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        with closing(connect(self._url.netloc, timeout=self._timeout)) as connection:
            connection.request("POST", f"{self._url.path.rstrip('/')}/chat/completions", json.dumps(body), headers)
            with connection.getresponse() as response:
                data = b""
                while len(data) < _MAX_BYTES and (chunk := response.read1()):
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    data += chunk
        try:
            return _Response(response.status, json.loads(data))
        except (ValueError, RecursionError):
            return _Response(response.status, data.decode(errors="replace"))

    def _text(self, response: _Response) -> str:
        if response.failed:
            raise self._failure(response)
        match response.body:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                return finished_text(message.get("content"), choice.get("finish_reason"), message.get("refusal"))
        raise SoulgitError(
            "model_bad_reply",
            f"what {self._url.netloc} sent is not a chat completion in JSON",
            "check that --endpoint is an OpenAI-compatible base URL; most end in /v1",
        )

    def _failure(self, response: _Response) -> SoulgitError:
        host, status = self._url.netloc, response.meant_status
        if status in (401, 403):
            # The server's own words are left out: they often quote part of the key.
            hint = "set SOULGIT_API_KEY to a key for this endpoint"
            return SoulgitError("model_auth", f"{host} refused access (HTTP {status})", hint)
        if status == 429:
            hint = "try again later, or check your quota"
            return SoulgitError("model_rate_limited", f"{host} is limiting requests (HTTP 429)", hint)
        if 300 <= status < 400:
            cause = f"{host} answered with a redirect (HTTP {status}), which soulgit does not follow"
            return SoulgitError("model_redirected", cause, "if you trust the new address, give it as --endpoint")
        cause = f"{host} answered HTTP {status}"
        if status < 300:
            cause = f"{host} reported an error"
        if response.explanation:
            cause += f": {self._without_key(response.explanation)}"
        hint = "try again later, or look at the server's log"
        if 400 <= status < 500:
            hint = "check the model's name, and that --endpoint is the base URL (most end in /v1)"
        return SoulgitError("model_failed", cause, hint)

    def _without_key(self, text: str) -> str:
        if self._key:
            text = text.replace(self._key, "[key]")
        return printable(text)


def _checked_url(endpoint: str) -> SplitResult:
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
    return url


def _checked_key(api_key: str | None) -> str:
    key = (api_key or "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise SoulgitError(
            "model_auth",
            "the API key holds a space or a character outside ASCII",
            "set SOULGIT_API_KEY to the key alone",
        )
    return key
