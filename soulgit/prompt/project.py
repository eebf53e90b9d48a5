"""Which of a project's instruction files go into the prompt."""

from pathlib import Path
from typing import Literal

from soulgit.errors import SoulgitError
from soulgit.prompt.reader import Reader

Layout = Literal["hermes", "veles"]


def project_blocks(reader: Reader, shared: Path, project: Path | None, layout: Layout) -> list[str]:
    """With no project named, Veles's layout reads the workspace root, where Veles keeps these files."""
    if layout not in ("hermes", "veles"):
        raise SoulgitError("bad_layout", f"there is no layout {layout!r}", "choose `hermes` or `veles`")
    if project is not None and not reader.is_folder(project):
        raise SoulgitError("no_project", f"{project} is not a folder", "give --project the project's folder")
    if layout == "veles":
        return _all_of(reader, project or shared, ["AGENTS.md", "TOOLS.md"])
    if project is None:
        return []
    folder = project.resolve()
    return (
        _hermes_file(reader, folder)
        or _first_of(reader, folder, ["AGENTS.md", "agents.md", "CLAUDE.md", "claude.md"])
        or _cursor_rules(reader, folder)
    )


def _all_of(reader: Reader, folder: Path, names: list[str]) -> list[str]:
    return [reader.block(name, folder / name, text) for name in names if (text := reader.read(folder / name))]


def _first_of(reader: Reader, folder: Path, names: list[str]) -> list[str]:
    return next((blocks for name in names if (blocks := _all_of(reader, folder, [name]))), [])


def _hermes_file(reader: Reader, folder: Path) -> list[str]:
    """The nearest one up to the repository's root. Outside a repository, a parent's file could be anyone's."""
    upwards = [folder, *folder.parents]
    root = next((index for index, parent in enumerate(upwards) if reader.exists(parent / ".git")), 0)
    candidates = (parent / name for parent in upwards[: root + 1] for name in (".hermes.md", "HERMES.md"))
    # As in Hermes, the nearest file ends the search even when it is empty.
    path = next(filter(reader.is_file, candidates), None)
    if path is None or not (text := reader.read(path)):
        return []
    text = text.lstrip("\ufeff")
    if text.startswith("---"):
        text = text.partition("\n---")[2] or text
    return [reader.block(path.name, path, text)]


def _cursor_rules(reader: Reader, folder: Path) -> list[str]:
    rules = [path.name for path in reader.children(folder / ".cursor" / "rules") if path.name.endswith(".mdc")]
    return _all_of(reader, folder, [".cursorrules", *(f".cursor/rules/{name}" for name in rules)])
