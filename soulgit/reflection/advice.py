"""Everything that one run suggests: what needs no model, and then what a model adds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from soulgit.errors import SoulgitError
from soulgit.llm import Model
from soulgit.reflection.briefing import Briefing
from soulgit.reflection.model import consult
from soulgit.reflection.owners import owner_notes
from soulgit.reflection.suggestions import Suggestion, suggest


@dataclass(frozen=True)
class Advice:
    suggestions: list[Suggestion] = field(default_factory=list)
    """Best first. One with a `path` is for that file, not the soul."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why the model gave no answer."""
    request: list[dict[str, str]] | None = None
    """In a dry run with a model: what would be sent."""


def advise(briefing: Briefing, connect: Callable[[], Model] | None = None, *, dry_run: bool = False) -> Advice:
    """`connect` gives the model, if one is wanted. If it or the model fails, the other suggestions still stand."""
    soul, evidence, owners = briefing.soul, briefing.evidence, briefing.owners
    settled = [*briefing.rejected, *briefing.proposed]
    found = suggest(soul, evidence, settled, owners=owners, other_files=briefing.other_files)
    notes = owner_notes(evidence, owners)
    if connect is None:
        return Advice(found, notes)
    offline = [suggestion.add for suggestion in found if suggestion.add]
    briefing = replace(briefing, proposed=list(dict.fromkeys([*offline, *briefing.proposed])))
    if dry_run:
        return Advice(found, notes, request=briefing.messages)
    try:
        answer = consult(connect(), briefing)
    except SoulgitError as error:
        return Advice(found, notes, [f"{error.message}; {error.hint}"])
    return Advice([*found, *answer.suggestions], [*notes, *(f"dropped {why}" for why in answer.dropped)])
