"""Suggestions from a language model: preferences that no pattern finds, and upkeep of the rules."""

from dataclasses import dataclass

from soulgit.llm import Model
from soulgit.llm.replies import bad_reply, json_in
from soulgit.reflection.briefing import Briefing
from soulgit.reflection.entries import Unfit
from soulgit.reflection.suggestions import Suggestion
from soulgit.reflection.task import MAX_SUGGESTIONS, SCHEMA, TASK
from soulgit.reflection.vetting import Vetting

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
