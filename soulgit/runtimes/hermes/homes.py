"""Where Hermes keeps its root and its profiles, and their settings."""

import re
from collections.abc import Sequence
from pathlib import Path

from soulgit.runtimes.config import path_variable, read_config
from soulgit.runtimes.database import tables_in
from soulgit.runtimes.places import doubted_by, gone
from soulgit.runtimes.runtime import SOUL, Agent, Record, Standing, agent_id, is_file, is_folder, same_place

CONFIG = "config.yaml"
TABLES = frozenset({"sessions", "messages"})
_PROFILE = r"[a-z0-9][a-z0-9_-]{0,63}"
# A profile that was set up has one of the first. A service that outlived its profile makes only the second.
_SET_UP = (CONFIG, ".env", "profile.yaml")
_MADE_BY_A_SERVICE = ("cron", "logs")


def installed() -> list[Path]:
    homes = [Path.home() / ".hermes"]
    if local := path_variable("LOCALAPPDATA"):
        homes.append(local / "hermes")
    if chosen := path_variable("HERMES_HOME"):
        homes.insert(0, root_of(chosen))
    return homes


def root_of(home: Path) -> Path:
    if home.parent.name == "profiles":
        return home.parent.parent
    return home


def _is_root(folder: Path) -> bool:
    if folder.name == ".hermes" or any(same_place(folder, home) for home in installed()):
        return True
    marks = (CONFIG, "memories", "sessions", "skills", "cron", "state.db")
    found = {mark for mark in marks if (folder / mark).exists()}
    return (len(found) >= 4 and "memories" in found) or (CONFIG in found and _has_database(folder))


def _has_database(folder: Path) -> bool:
    return tables_in(folder / "state.db") >= TABLES


def owns(folder: Path) -> bool:
    return _is_root(folder) or (folder.parent.name == "profiles" and _is_root(folder.parent.parent))


def agents(home: Path, notes: list[str]) -> list[Agent]:
    if not (owns(home) or _has_database(home)):
        return []
    if home.parent.name == "profiles":
        return [_profile(home)]
    return [Agent("hermes", "hermes", home / SOUL, home), *map(_profile, _profiles(home))]


def _profiles(root: Path) -> list[Path]:
    if not (root / "profiles").is_dir():
        return []
    folders = sorted((root / "profiles").iterdir())
    return [folder for folder in folders if re.fullmatch(_PROFILE, folder.name) and folder.is_dir()]


def _profile(folder: Path) -> Agent:
    return Agent("hermes", agent_id("hermes", folder.name), folder / SOUL, folder)


def standing(agent: Agent, adopted: Sequence[Agent]) -> Standing:
    """Hermes always loads the soul in its home, so only renaming the home moves it."""
    home, root = agent.home, root_of(agent.home)
    if not is_folder(root):
        return gone("Hermes", root)
    depends_on = (home, root / "profiles")
    if home == root or (is_folder(home) and not _is_stub(home)):
        return doubted_by("HERMES_HOME", Standing(depends_on=depends_on), Path.home() / ".hermes", agent, adopted)
    others = [folder for folder in _profiles(root) if is_file(folder / SOUL)]
    others = [folder for folder in others if not any(same_place(folder, known.home) for known in (agent, *adopted))]
    instead = None
    if len(others) == 1:
        instead = others[0] / SOUL
    renamed = f"it may have been renamed to {' or '.join(map(str, others))}, which is not guarded"
    if not is_folder(home):
        reason = f"the Hermes profile {home} is gone"
        if others:
            reason += f"; {renamed}"
        return Standing("not_loaded", reason, instead, depends_on)
    if others:
        return Standing("unsure", f"the Hermes profile {home} has no settings; {renamed}", instead, depends_on)
    return Standing(depends_on=depends_on)


def _is_stub(home: Path) -> bool:
    if any(is_file(home / name) for name in _SET_UP):
        return False
    return any(is_folder(home / name) for name in _MADE_BY_A_SERVICE)


def settings(home: Path, notes: list[str]) -> Record:
    return read_config(home / CONFIG, notes, parse_yaml)


def parse_yaml(text: str) -> object:
    import yaml  # type: ignore[import-untyped, unused-ignore]

    try:
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except yaml.YAMLError:
        return None
