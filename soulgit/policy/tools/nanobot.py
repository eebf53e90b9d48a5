"""The tools of nanobot 0.3."""

from functools import partial

from soulgit.policy.paths import absolute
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
    overwriting,
    path_in,
    quiet,
    reading,
    text,
)
from soulgit.policy.tools.matching import (
    QUOTES,
    Span,
    by_line,
    curl_quotes,
    ending_like,
    exactly,
    fold,
    folded,
    indent_of,
    splice,
    with_lf,
)
from soulgit.policy.tools.shell import running
from soulgit.policy.turns import Place


def _plain(line: str) -> str:
    return fold(line.strip(), QUOTES)


def _edit_file(arguments: Arguments, place: Place) -> Effect:
    path = path_in(arguments, place)
    return editing(Write(path, partial(_edited, arguments, path.lower().endswith((".md", ".mdx", ".markdown")))))


def _edited(arguments: Arguments, is_markdown: bool, original: str | None) -> str:
    old, new = with_lf(text(arguments, "old_text")), text(arguments, "new_text")
    if not old and not (original or "").strip():
        return new
    content, new = with_lf(existing(original)), with_lf(new)
    if not is_markdown:
        new = "\n".join(line.rstrip() for line in new.split("\n"))
    lines = old.splitlines()
    spans = (
        exactly(content, old)
        or by_line(content, lines, str.strip)
        or by_line(content, lines, _plain)
        or folded(content, old, QUOTES)
    )
    replacements = []
    for start, end in _chosen(arguments, content, spans):
        found = content[start:end]
        styled = _styled(found, old, new)
        whole_lines = content[start - 1 : start] in ("", "\n") and content[end : end + 1] == "\n"
        if not styled and whole_lines and not found.endswith("\n"):
            end += 1
        replacements.append(((start, end), styled))
    return ending_like(existing(original), splice(content, replacements))


def _chosen(arguments: Arguments, content: str, spans: list[Span]) -> list[Span]:
    occurrence, line = str(arguments.get("occurrence")), str(arguments.get("line_hint"))
    if spans and flag(arguments, "replace_all"):
        return spans
    if occurrence.isdecimal():
        spans = spans[int(occurrence) - 1 : int(occurrence)]
    elif line.isdecimal():
        above = int(line) - 1
        spans = [span for span in spans if content.count("\n", 0, span[0]) <= above]
        spans = [span for span in spans if content.count("\n", 0, span[1] - 1) >= above]
    if len(spans) != 1:
        raise Unplayable
    return spans


def _styled(found: str, old: str, new: str) -> str:
    """After a loose match, the new text takes the quotes and the indent of what it replaces."""
    if found != old and _plain(found) == _plain(old):
        new = curl_quotes(found, new)
    if found.count("\n") != old.count("\n"):
        return new
    pairs = [pair for pair in zip(old.split("\n"), found.split("\n"), strict=True) if all(map(str.strip, pair))]
    if not pairs or any(_plain(one) != _plain(other) for one, other in pairs):
        return new
    assumed, actual = map(indent_of, pairs[0])
    if not actual.startswith(assumed):
        return new
    return "\n".join(line and actual.removeprefix(assumed) + line for line in new.split("\n"))


def _apply_patch(arguments: Arguments, place: Place) -> Effect:
    if flag(arguments, "dry_run"):
        return Effect()
    edits = items(arguments, "edits")
    return Effect(tuple(Write(absolute(text(edit, "path").strip(), place), partial(_patched, edit)) for edit in edits))


def _patched(edit: Arguments, original: str | None) -> str:
    content, new = with_lf(original or ""), with_lf(text(edit, "new_text"))
    if edit.get("action") == "add":
        if content and new and not content.endswith("\n") and not new.startswith("\n"):
            content += "\n"
        content += new
    else:
        spans = exactly(content, with_lf(text(edit, "old_text")))
        if edit.get("action") != "replace" or len(spans) != 1:
            raise Unplayable
        content = splice(content, [(spans[0], new)])
    if content and not content.endswith("\n"):
        content += "\n"
    return ending_like(original or "", content)


TOOLS: dict[str, Tool] = {
    **quiet("message"),
    **looking_outside("web_search web_fetch search_sessions read_session"),
    "apply_patch": _apply_patch,
    "cron": lambda arguments, place: Effect(outside=arguments.get("action") == "list"),
    "edit_file": _edit_file,
    "exec": running,
    "find_files": listing,
    "grep": reading,
    "list_dir": listing,
    "read_file": reading,
    "write_file": overwriting,
}
