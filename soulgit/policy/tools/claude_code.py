"""The tools of Claude Code 2.1."""

from functools import partial

from soulgit.policy.tools.effect import (
    Arguments,
    Effect,
    Tool,
    Unplayable,
    Write,
    editing,
    existing,
    flag,
    items,
    listing,
    looking_outside,
    path_in,
    quiet,
    reading,
    text,
)
from soulgit.policy.tools.matching import BOM, QUOTES, curl_quotes, ending_like, exactly, folded, splice, with_lf
from soulgit.policy.tools.shell import running
from soulgit.policy.turns import Place


def _edited(edit: Arguments, original: str | None) -> str:
    old, new = with_lf(text(edit, "old_string")), with_lf(text(edit, "new_string"))
    if not old and not (original or "").strip():
        return new
    content = with_lf(existing(original))
    spans = exactly(content, old) or folded(content, old, QUOTES)
    if not spans or (len(spans) > 1 and not flag(edit, "replace_all")):
        raise Unplayable
    replacements = []
    for start, end in spans:
        styled = new
        if content[start:end] != old:
            styled = curl_quotes(content[start:end], new)
        if not new and not old.endswith("\n") and content[end : end + 1] == "\n":
            end += 1
        replacements.append(((start, end), styled))
    return ending_like(existing(original), splice(content, replacements))


def _write(arguments: Arguments, place: Place) -> Effect:
    content = text(arguments, "content")

    def saved(old: str | None) -> str:
        if content and old and old.startswith(BOM):
            return BOM + content.removeprefix(BOM)
        return content

    return Effect((Write(path_in(arguments, place), saved),))


def _multi_edit(arguments: Arguments, place: Place) -> Effect:
    return editing(*(Write(path_in(arguments, place), partial(_edited, edit)) for edit in items(arguments, "edits")))


TOOLS: dict[str, Tool] = {
    **quiet("TodoWrite TaskCreate TaskUpdate ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode"),
    **looking_outside("WebFetch WebSearch Skill"),
    "Bash": running,
    "Edit": lambda arguments, place: editing(Write(path_in(arguments, place), partial(_edited, arguments))),
    "Glob": listing,
    "Grep": reading,
    "MultiEdit": _multi_edit,
    "Read": reading,
    "Write": _write,
}
