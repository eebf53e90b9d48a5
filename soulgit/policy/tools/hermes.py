"""The tools of Hermes 0.19."""

import posixpath
from functools import partial

from soulgit.policy.paths import ANY_DEPTH, absolute
from soulgit.policy.tools import hermes_matching, patches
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
    unplayable,
)
from soulgit.policy.tools.matching import BOM, with_lf
from soulgit.policy.tools.shell import running
from soulgit.policy.turns import Place

_BETWEEN_MEMORIES = "\n§\n"


def _universal(content: str) -> str:
    return with_lf(content).replace("\r", "\n")


def _saved(content: str, old: str | None) -> str:
    """A file keeps its byte order mark and its CRLF endings."""
    old = old or ""
    if "\r\n" in old[:4096]:
        content = _universal(content).replace("\n", "\r\n")
    if old.startswith(BOM) and not content.startswith(BOM):
        content = BOM + content
    return content


def _write_file(arguments: Arguments, place: Place) -> Effect:
    return Effect((Write(path_in(arguments, place), partial(_saved, text(arguments, "content"))),))


def _replaced(arguments: Arguments, content: str) -> str:
    old, new = text(arguments, "old_string"), text(arguments, "new_string")
    return hermes_matching.replace(content, old, new, flag(arguments, "replace_all"))


def _patch(arguments: Arguments, place: Place) -> Effect:
    def replace(old: str | None) -> str:
        content = _replaced(arguments, existing(old).removeprefix(BOM))
        if "\n" in existing(old)[:4096]:
            content = _universal(content)
        return _saved(content, old)

    if arguments.get("mode") != "patch":
        return editing(Write(path_in(arguments, place), replace))
    writes = []
    for file in patches.parse(text(arguments, "patch"), blank_is_context=False):
        writes.append(Write(absolute(file.path, place), partial(_patched, file)))
        if file.moved_to:
            writes.append(Write(absolute(file.moved_to, place), unplayable))
    return editing(*writes)


def _patched(file: patches.FilePatch, old: str | None) -> str | None:
    if file.action == "Add":
        return _saved("\n".join(file.added), old)
    if file.action != "Update":
        return None
    content = existing(old).removeprefix(BOM)
    for hunk in file.hunks:
        new = "\n".join(hunk.new)
        hint = hunk.hint.rpartition("@@")[0].strip()
        if hunk.old == hunk.new:
            continue
        if hunk.old:
            content = _replace_near(content, "\n".join(hunk.old), new, hint)
        elif hint and hint in content:
            end = f"{content}\n".index("\n", content.index(hint))
            content = f"{content[:end]}\n{new}{content[end:]}"
        else:
            content = content.rstrip("\n") + f"\n{new}\n"
    return _saved(content, old)


def _replace_near(content: str, old: str, new: str, hint: str) -> str:
    try:
        return hermes_matching.replace(content, old, new)
    except Unplayable:
        if not hint or hint not in content:
            raise
    start, end = max(0, content.index(hint) - 500), content.index(hint) + 2000
    return content[:start] + hermes_matching.replace(content[start:end], old, new) + content[end:]


def _memory(arguments: Arguments, place: Place) -> Effect:
    operations = [arguments]
    if arguments.get("operations"):
        operations = items(arguments, "operations")
    name = {"memory": "MEMORY.md", "user": "USER.md"}.get(text(arguments, "target", default="memory"))
    if not name:
        return Effect()
    return Effect((Write(f"{place.home}/memories/{name}", partial(_remembered, operations)),))


def _remembered(operations: list[Arguments], old: str | None) -> str:
    stored = _universal(old or "").split(_BETWEEN_MEMORIES)
    entries = list(dict.fromkeys(filter(None, map(str.strip, stored))))
    for operation in operations:
        action = text(operation, "action")
        content, wanted = (text(operation, name, default="").strip() for name in ("content", "old_text"))
        matches = [entry for entry in entries if wanted and wanted in entry]
        if action == "add" and content:
            if content not in entries:
                entries.append(content)
        elif action == "replace" and content and len(set(matches)) == 1:
            entries[entries.index(matches[0])] = content
        elif action == "remove" and len(set(matches)) == 1:
            entries.remove(matches[0])
        else:
            raise Unplayable
    return _BETWEEN_MEMORIES.join(entries)


def _skill_file(arguments: Arguments, place: Place, name: str = "") -> str:
    """A skill is found by its name, in any category."""
    name = name or text(arguments, "file_path", default="") or "SKILL.md"
    inside = posixpath.normpath(f"{text(arguments, 'name')}/{name}")
    if inside.startswith(("/", "..")):
        raise Unplayable
    return f"{place.home}/skills{ANY_DEPTH}{inside}"


def _skill_manage(arguments: Arguments, place: Place) -> Effect:
    action = arguments.get("action")
    if action == "create":
        folder = f"{place.home}/skills/{text(arguments, 'category', default='')}/{text(arguments, 'name')}"
        write = Write(posixpath.normpath(f"{folder}/SKILL.md"), lambda old: text(arguments, "content"))
    elif action == "edit":
        write = Write(_skill_file(arguments, place, "SKILL.md"), lambda old: text(arguments, "content"))
    elif action == "patch":
        write = Write(_skill_file(arguments, place), lambda old: _replaced(arguments, _universal(existing(old))))
    elif action == "write_file":
        write = Write(_skill_file(arguments, place), lambda old: text(arguments, "file_content"))
    elif action == "remove_file":
        write = Write(_skill_file(arguments, place), lambda old: None)
    elif action == "delete":
        write = Write(_skill_file(arguments, place, "**"), lambda old: None)
    else:
        raise Unplayable
    return Effect((write,))


def _search_files(arguments: Arguments, place: Place) -> Effect:
    if arguments.get("target") == "files":
        return listing(arguments, place)
    return reading(arguments, place)


def _cronjob(arguments: Arguments, place: Place) -> Effect:
    return Effect(outside=arguments.get("action") not in ("create", "remove", "pause", "resume"))


TOOLS: dict[str, Tool] = {
    **quiet("todo clarify skills_list text_to_speech"),
    **looking_outside("web_search web_extract x_search session_search vision_analyze video_analyze"),
    **looking_outside("browser_navigate browser_snapshot browser_scroll browser_back browser_vision"),
    "cronjob": _cronjob,
    "memory": _memory,
    "patch": _patch,
    "read_file": reading,
    "search_files": _search_files,
    "skill_manage": _skill_manage,
    "skill_view": lambda arguments, place: Effect(reads=(_skill_file(arguments, place),)),
    "terminal": running,
    "write_file": _write_file,
}
