"""The part of the API that needs no workspace."""

from pathlib import Path

from soulgit.judge import compare as comparing
from soulgit.judge.compare import Change, Judge
from soulgit.soul import validate as validating
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding


def compare(soul: Soul, other: Soul, meaning: bool | str = False) -> list[Change]:
    """What changed from `soul` to `other`, rule by rule. `meaning` adds the entailment model, or names another."""
    return comparing.compare(soul, other, judge_for(meaning))


def validate(soul: Soul) -> list[Finding]:
    """Errors and warnings under the default limits."""
    return validating.validate(soul)


def judge_for(meaning: bool | str, cache: Path | None = None) -> Judge | None:
    if not meaning:
        return None
    from platformdirs import user_cache_path

    from soulgit.meaning import load_judge

    return load_judge(
        None if meaning is True else meaning, (cache or user_cache_path("soulgit", appauthor=False)) / "meaning"
    )
