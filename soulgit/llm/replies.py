"""What a model's reply says, or why it says nothing."""

import json
import re
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.soul.credentials import mask

_THINKING = "think|thinking|thought|reasoning|reflection|analysis"
_LANDMARK = re.compile(
    rf"(?P<opens><(?:{_THINKING})>|\[THINK\])|(?P<closes></(?:{_THINKING})>|\[/THINK\])|\{{(?=\s*\")|\[(?=\s*\{{)", re.I
)
_EMPTY_LIST = re.compile(r"(?:```\w*)?\s*\[\s*\]\s*(?:```)?")
# Each failed attempt may read to the end of the reply.
_MAX_FAILED_ATTEMPTS = 200
_MAX_DETAIL = 200


def json_in(reply: str, key: str) -> Any:
    """The value of `key` in the JSON object of a reply. A bare list of objects is taken for that value too.

    Models put reasoning, drafts, code fences and friendly sentences around their JSON. The answer is the last value
    outside the reasoning that is not empty. An empty one counts only if no broken one stands beside it.
    """
    values, prose = _values_and_prose(reply)
    answers = [value[key] for value in values if isinstance(value, dict) and key in value]
    if not answers:
        answers = [value for value in values if isinstance(value, list)]
    for answer in reversed(answers):
        if answer:
            return answer
    if f'"{key}"' in prose and (not answers or re.search(rf'"{re.escape(key)}"\s*:', prose)):
        raise bad_reply("the JSON in the model's reply is malformed or cut off")
    if answers:
        return answers[-1]
    if values:
        raise bad_reply(f'the model\'s reply is JSON, but holds no "{key}"')
    if _EMPTY_LIST.fullmatch(prose.strip()):
        return []
    if not prose.strip():
        raise bad_reply("the model's reply holds reasoning but no answer")
    raise bad_reply(f'the model\'s reply holds no JSON: "{printable(prose)}"')


def _values_and_prose(reply: str) -> tuple[list[object], str]:
    """The JSON values that follow the model's reasoning, and the text between them."""
    decoder = json.JSONDecoder(strict=False)
    values: list[object] = []
    prose = ""
    before_thinking: tuple[list[object], str] | None = None
    position = failures = 0
    while failures < _MAX_FAILED_ATTEMPTS:
        landmark = _LANDMARK.search(reply, position)
        if not landmark:
            break
        prose += reply[position : landmark.start()]
        position = landmark.end()
        if landmark["opens"]:
            before_thinking = before_thinking or (list(values), prose)
        elif landmark["closes"]:
            # Some chat templates write the opening tag themselves, so the reply has only the closing one.
            values, prose = before_thinking or ([], "")
            before_thinking = None
        else:
            try:
                value, position = decoder.raw_decode(reply, landmark.start())
                values.append(value)
            except (ValueError, RecursionError):
                prose += landmark[0]
                failures += 1
    return before_thinking or (values, prose + reply[position:])


def finished_text(content: object, finish_reason: object = None, refusal: object = None) -> str:
    """The text of a chat message, unless the model was cut off, refused or said nothing."""
    if isinstance(content, list):
        refusal = refusal or _joined(content, "refusal")
        content = _joined(content, "text")
    if refusal or finish_reason in ("content_filter", "refusal"):
        why = printable(str(refusal or "its provider's content filter stopped it"))
        raise SoulgitError("model_refused", f"the model refused to answer: {why}", "try another model")
    if finish_reason in ("length", "max_tokens"):
        raise SoulgitError(
            "model_cut_off",
            "the model reached its limit of tokens before it finished",
            "raise its limit on output or context, or have it think less",
        )
    if not isinstance(content, str) or not content.strip():
        raise bad_reply("the model's reply is empty")
    return content


def _joined(parts: list[object], kind: str) -> str:
    texts = (part.get(kind) for part in parts if isinstance(part, dict) and part.get("type") == kind)
    return "".join(text for text in texts if isinstance(text, str))


def bad_reply(cause: str) -> SoulgitError:
    return SoulgitError("model_bad_reply", cause, "try again, or use a model that is better at writing JSON")


def timed_out(who: str, seconds: float) -> SoulgitError:
    return SoulgitError(
        "model_timeout", f"{who} did not answer within {seconds:g} seconds", "raise --timeout, or use a faster model"
    )


def printable(text: str) -> str:
    """Someone else's words, fit for an error message: one short line, with credentials masked."""
    return "".join(filter(str.isprintable, " ".join(mask(text).split())))[:_MAX_DETAIL]
