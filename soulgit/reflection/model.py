"""Suggestions from a language model at an endpoint that the user names."""

from collections.abc import Sequence
from dataclasses import dataclass

from soulgit.llm.endpoint import Endpoint
from soulgit.llm.replies import bad_reply, json_in
from soulgit.reflection.briefing import MAX_SUGGESTIONS, SCHEMA, briefing, exhibits
from soulgit.reflection.suggestions import Suggestion
from soulgit.reflection.vetting import Unfit, Vetting
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence

_MAX_VETTED = 4 * MAX_SUGGESTIONS


@dataclass(frozen=True)
class Answer:
    suggestions: tuple[Suggestion, ...]
    dropped: tuple[str, ...]
    """Why each of the model's other suggestions was left out."""


def request(soul: Soul, evidence: Evidence, rejected: Sequence[str] = ()) -> list[dict[str, str]]:
    """The messages that `ask` sends. `rejected` holds rules that were turned down, newest first."""
    return briefing(soul, evidence.runtime, exhibits(evidence), rejected)


def ask(
    soul: Soul,
    evidence: Evidence,
    *,
    model: str,
    endpoint: str,
    api_key: str | None,
    timeout: float = 120,
    rejected: Sequence[str] = (),
) -> Answer:
    shown = exhibits(evidence)
    messages = briefing(soul, evidence.runtime, shown, rejected)
    server = Endpoint(endpoint, model, api_key=api_key, timeout=timeout)
    entries = json_in(server(messages[0]["content"], messages[1]["content"], SCHEMA), "suggestions")
    if not isinstance(entries, list):
        raise bad_reply("the model's reply is JSON, but holds no list of suggestions")
    vetting = Vetting(soul, evidence.runtime, shown, rejected)
    suggestions: list[Suggestion] = []
    dropped: list[str] = []
    for number, entry in enumerate(entries, 1):
        if len(suggestions) == MAX_SUGGESTIONS or number > _MAX_VETTED:
            dropped.append(f"suggestion {number} and any after it: only {MAX_SUGGESTIONS} were asked for")
            break
        try:
            suggestions.append(vetting.vet(entry))
        except Unfit as why:
            dropped.append(f"suggestion {number}: {why}")
    return Answer(tuple(suggestions), tuple(dropped))
