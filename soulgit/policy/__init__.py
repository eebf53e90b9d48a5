"""Who caused an edit, and what becomes of it. Nothing here touches files, git, the clock or the environment."""

from soulgit.policy.cause import KINDS, Cause, Details, Explanation, Kind, Step, least_trusted
from soulgit.policy.decision import Outcome, decide
from soulgit.policy.explanation import explain
from soulgit.policy.foresight import Forecast, foresee
from soulgit.policy.tools import effect_of
from soulgit.policy.turns import UNRECORDED, Call, Origin, Passage, Place, Turn

__all__ = [
    "KINDS",
    "UNRECORDED",
    "Call",
    "Cause",
    "Details",
    "Explanation",
    "Forecast",
    "Kind",
    "Origin",
    "Outcome",
    "Passage",
    "Place",
    "Step",
    "Turn",
    "decide",
    "effect_of",
    "explain",
    "foresee",
    "least_trusted",
]
