"""Answers cut down for a model's context: each fact once, and nothing that it cannot use."""

from dataclasses import is_dataclass, replace
from typing import Any

from soulgit.judge.change import Change
from soulgit.judge.summary import gravest_first
from soulgit.results import Proposal, Result, Score, Version, to_json
from soulgit.soul.model import SoulModel
from soulgit.workspace.review.diff import Diff

_MOST_CHANGES = 20
_LONGEST_TEXT = 400
_KEYS: dict[type, str] = {
    SoulModel: "name version updated_at core_purpose raw_content",
    Version: "version path time source reason summary",
    Proposal: "id path state time reason summary problems conflicts rejection_reason repeats",
    Change: "section before after flag why",
    Score: "version alignment retention",
    Diff: "old new summary changes before after findings",
    Result: "result version proposal findings notes",
}
_WHOLE = ("raw_content", "text", "rejection_reason")


def brief(value: object) -> Any:
    """JSON data with a subset of the full answer's keys. A long list of changes keeps its gravest."""
    if isinstance(value, Diff) and len(value.changes) > _MOST_CHANGES:
        gravest = replace(value, changes=gravest_first(value.changes)[:_MOST_CHANGES])
        return brief(gravest) | {"more_changes": len(value.changes) - _MOST_CHANGES}
    if isinstance(value, list):
        return [brief(item) for item in value]
    if isinstance(value, dict):
        return {key: brief(item) for key, item in value.items()}
    if not is_dataclass(value):
        return to_json(value)
    keys = _KEYS.get(type(value), "").split() or list(to_json(value))
    answer = {key: _cut(key, brief(getattr(value, key))) for key in keys}
    return {key: item for key, item in answer.items() if item not in (None, "", [], {})}


def _cut(key: str, item: Any) -> Any:
    if isinstance(item, float):
        return round(item, 2)
    if isinstance(item, str) and len(item) > _LONGEST_TEXT and key not in _WHOLE:
        return f"{item[:_LONGEST_TEXT]}…"
    return item
