"""OpenClaw's settings as it reads them: its variables, `.env` files, `openclaw.json` and all that this includes."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from soulgit.runtimes.config import current_folder, path_variable, read_config, read_dotenv, read_value, several, table
from soulgit.runtimes.places import Locator
from soulgit.runtimes.runtime import Record, dig, is_file, is_folder, same_place

CONFIG = "openclaw.json"
MAIN = "main"
# Until early 2026 OpenClaw had another name, under which it still finds its files.
OLD_CONFIG = "clawdbot.json"
_OLD_ROOT = ".clawdbot"
_INCLUDE = "$include"
_DEEPEST = 10
_MOST_INCLUDES = 500
# These speak of one root. Those in soulgit's own environment say nothing about any other.
OF_ONE_ROOT = ("OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR", "OPENCLAW_PROFILE")


@dataclass(frozen=True)
class Config:
    locator: Locator
    settings: Record
    files: list[Path]
    """Every file that was looked for."""
    problems: list[str]

    @property
    def root(self) -> Path:
        return self.locator.root

    @property
    def file(self) -> Path:
        return self.locator.config

    @property
    def defaults(self) -> Record:
        return table(dig(self.settings, "agents", "defaults"))

    @property
    def roster(self) -> dict[str, Record]:
        """Each agent's own settings, with the default agent first."""
        entries = dig(self.settings, "agents", "entries")
        if isinstance(entries, dict):
            listed = list(entries.items())
        else:
            listed = [(dig(entry, "id"), entry) for entry in several(dig(self.settings, "agents", "list"))]
        roster: dict[str, Record] = {}
        for name, entry in sorted(listed, key=lambda item: dig(item[1], "default") is not True):
            if isinstance(name, str):
                roster.setdefault(_normal_id(name), table(entry))
        return roster or {MAIN: {}}

    def agent_folder(self, name: str) -> Path:
        moved = self.locator.place(dig(self.roster, name, "agentDir"))
        if moved:
            return moved.path
        return self.root / "agents" / name / "agent"


def _normal_id(name: str) -> str:
    name = name.strip().lower()
    if re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", name):
        return name
    return re.sub("[^a-z0-9_-]+", "-", name).strip("-")[:64] or MAIN


def user_home() -> Path:
    return path_variable("OPENCLAW_HOME") or Path.home()


def default_root() -> Path:
    root, old = user_home() / ".openclaw", user_home() / _OLD_ROOT
    if is_folder(old) and not is_folder(root):
        return old
    return root


def active_root() -> Path:
    """The root that soulgit's own variables select."""
    if moved := _path(os.environ.get("OPENCLAW_STATE_DIR")):
        return moved
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    if profile.lower() in ("", "default"):
        return default_root()
    return user_home() / f".openclaw-{profile}"


def _path(variable: str | None) -> Path | None:
    text = (variable or "").strip()
    if not text or "\0" in text:
        return None
    if text == "~" or text.startswith("~/"):
        return Path(os.path.normpath(user_home() / text[2:]))
    return Path(os.path.normpath(current_folder() / text))


def read(root: Path) -> Config:
    """A `.env` can move the state elsewhere, so the result's root may be another."""
    problems: list[str] = []
    variables, files = _variables(active_root(), problems)
    state = _path(variables.get("OPENCLAW_STATE_DIR")) or active_root()
    chosen = same_place(root, state) or same_place(root, active_root())
    if not chosen:
        problems.clear()
        variables, own_files = _variables(root, problems)
        files += own_files
    elif not same_place(root, state):
        root = state
    candidates = [root / CONFIG, root / OLD_CONFIG]
    if moved := _path(variables.get("OPENCLAW_CONFIG_PATH")):
        candidates = [moved]
    file = next(filter(is_file, candidates), candidates[0])
    includes = _Includes(file, variables, problems)
    settings = table(includes.resolve(read_config(file, problems, _json5), (file,)))
    own = table(settings.get("env")) | table(dig(settings, "env", "vars"))
    variables = {name: value for name, value in own.items() if isinstance(value, str) and "${" not in value} | variables
    locator = Locator(root, ".openclaw", file, variables, user_home(), chosen)
    return Config(locator, settings, [*files, *candidates, *includes.files], problems)


def _variables(root: Path, problems: list[str]) -> tuple[dict[str, str], list[Path]]:
    """What OpenClaw would have in its environment, and the files that add to it. A variable that is set wins."""
    variables = {name: value for name, value in os.environ.items() if value}
    if not same_place(root, active_root()):
        variables = {name: value for name, value in variables.items() if name not in OF_ONE_ROOT}
    files = [root / ".env"]
    if same_place(root, default_root()):
        files.append(user_home() / ".config/openclaw/gateway.env")
    for file in files:
        variables = read_dotenv(file, problems) | variables
    return variables, files


def _json5(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        import json5  # Hundreds of times slower, and OpenClaw itself writes plain JSON.

        return json5.loads(text)


class _Includes:
    """Puts in place of each `{"$include": FILE or [FILES]}` what the files hold, with the keys beside it on top."""

    def __init__(self, config: Path, variables: dict[str, str], problems: list[str]) -> None:
        extra = map(_path, variables.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep))
        self._allowed = [os.path.realpath(folder) for folder in (config.parent, *extra) if folder]
        self._problems = problems
        self.files: list[Path] = []

    def resolve(self, value: object, chain: tuple[Path, ...]) -> object:
        try:
            return self._resolved(value, chain)
        except RecursionError:
            self._problems.append(f"{chain[-1]} is nested too deeply")
            return {}

    def _resolved(self, value: object, chain: tuple[Path, ...]) -> object:
        if isinstance(value, list):
            return [self._resolved(item, chain) for item in value]
        if not isinstance(value, dict):
            return value
        own = {key: self._resolved(item, chain) for key, item in value.items() if key != _INCLUDE}
        if _INCLUDE not in value:
            return own
        included: object = {}
        for name in several(value[_INCLUDE]):
            included = _merged(included, self._file(name, chain))
        if own:
            return _merged(included, own)
        return included

    def _file(self, name: object, chain: tuple[Path, ...]) -> object:
        if not isinstance(name, str) or "\0" in name:
            self._problems.append(f"an {_INCLUDE} in {chain[-1]} is not a path")
            return {}
        file = Path(os.path.normpath(chain[-1].parent / name))
        if file in chain or len(chain) > _DEEPEST or len(self.files) >= _MOST_INCLUDES:
            return self._unfollowed(file, chain, "the includes go in a circle, or too deep")
        self.files.append(file)
        try:
            value = read_value(file, _json5)
        except OSError as error:
            return self._unfollowed(file, chain, str(error.strerror))
        except ValueError:
            return self._unfollowed(file, chain, "it is not valid JSON5")
        if not any(map(Path(os.path.realpath(file)).is_relative_to, self._allowed)):
            self._problems.append(
                f"OpenClaw refuses the {_INCLUDE} of {file} in {chain[-1]} unless OPENCLAW_INCLUDE_ROOTS has its folder"
            )
        return self.resolve(value, (*chain, file))

    def _unfollowed(self, file: Path, chain: tuple[Path, ...], cause: str) -> Record:
        self._problems.append(f"the {_INCLUDE} of {file} in {chain[-1]} was not followed: {cause}")
        return {}


def _merged(base: object, top: object) -> object:
    if isinstance(base, list) and isinstance(top, list):
        return base + top
    if isinstance(base, dict) and isinstance(top, dict):
        return base | {key: _merged(base.get(key), value) for key, value in top.items()}
    return top
