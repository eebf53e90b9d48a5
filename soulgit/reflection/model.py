"""Suggestions from a language model: preferences that no pattern finds, and upkeep of the rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from soulgit.llm import Model
from soulgit.llm.endpoint import Endpoint
from soulgit.llm.replies import bad_reply, json_in
from soulgit.reflection.briefing import Briefing
from soulgit.reflection.entries import Unfit
from soulgit.reflection.suggestions import Suggestion
from soulgit.reflection.task import MAX_SUGGESTIONS, SCHEMA, TASK
from soulgit.reflection.vetting import Vetting
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence

_MAX_VETTED = 4 * MAX_SUGGESTIONS


@dataclass(frozen=True)
class Answer:
    suggestions: tuple[Suggestion, ...]
    dropped: tuple[str, ...]
    """Why each of the model's other suggestions was left out."""


def consult(model: Model, briefing: Briefing) -> Answer:
    """Ask once, and keep the suggestions that their evidence bears out."""
    entries = json_in(model(TASK, briefing.data, SCHEMA), "suggestions") or []
    if not isinstance(entries, list):
        raise bad_reply("the model's reply is JSON, but holds no list of suggestions")
    vetting = Vetting(briefing)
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


def request(soul: Soul, evidence: Evidence, rejected: Sequence[str] = ()) -> list[dict[str, str]]:
    """The messages that `ask` sends."""
    return Briefing(soul, evidence, rejected=rejected).messages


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
    """`consult` a model at an endpoint about the soul alone."""
    server = Endpoint(endpoint, model, api_key=api_key, timeout=timeout)
    return consult(server, Briefing(soul, evidence, rejected=rejected))
