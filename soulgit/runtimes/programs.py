"""Finding a runtime's program, or the Python that it is installed in, wherever its installer put it."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from soulgit.errors import SoulgitError

# A service's PATH is short, and often lacks the folder that the user's shell finds the program in.
_USUAL_FOLDERS = ("~/.local/bin", "/usr/local/bin", "/opt/homebrew/bin")
_NODE_FOLDERS = ("~/.npm-global/bin", "~/.local/share/pnpm", "~/.bun/bin", "~/.volta/bin")
_PYTHON = re.compile(r"python[\d.]*")
_MAX_WRAPPERS = 4


def find_program(name: str, folders: Iterable[str | Path] = ()) -> Path:
    """The program that `SOULGIT_<NAME>` names, else the first on PATH, in `folders` or in a usual place."""
    variable = _variable(name)
    if chosen := os.environ.get(variable):
        found = shutil.which(Path(chosen).expanduser())
        cause = f"{variable} is {chosen}, which is not a program"
    else:
        places = [*os.get_exec_path(), *folders, *_USUAL_FOLDERS]
        # An empty or relative entry would run a file from whatever folder soulgit was started in.
        absolute = [str(place) for place in (Path(place).expanduser() for place in places) if place.is_absolute()]
        found = shutil.which(name, path=os.pathsep.join(absolute))
        cause = f"the `{name}` program is not on PATH or where its installer puts it"
    if not found:
        hint = f"set {variable} to the path of `{name}`; if it runs in a container, use --model NAME --endpoint URL"
        raise SoulgitError("runtime_not_found", cause, hint)
    return Path(found).absolute()


def node_folders() -> list[str | Path]:
    """Where npm and its kin put global programs. nvm's newest installation comes first."""
    versions = sorted(Path.home().glob(".nvm/versions/node/*/bin"), reverse=True)
    return [*_NODE_FOLDERS, *versions]


def find_python(name: str, package: str, folders: Iterable[str | Path] = ()) -> Path:
    """The interpreter behind the program `name`, which `package` provides."""
    tools = (f"~/.local/share/uv/tools/{package}/bin", f"~/.local/share/pipx/venvs/{package}/bin")
    first = program = find_program(name, (*folders, *tools))
    for _ in range(_MAX_WRAPPERS):
        # A virtual environment's interpreter is a symlink, and must be called by that name.
        if _PYTHON.fullmatch(program.name):
            return program
        launched = _launched_by(program.resolve(), name)
        if launched is None:
            break
        program = launched
    raise SoulgitError(
        "runtime_not_found",
        f"cannot tell which Python runs {first}",
        f"set {_variable(name)} to the `python` of the environment that {package} is installed in",
    )


def _launched_by(script: Path, name: str) -> Path | None:
    """What a launcher runs: the Python in its first line, what a shell wrapper `exec`s, or the Python beside it."""
    try:
        with script.open("rb") as file:
            lines = os.fsdecode(file.read(4096)).splitlines()
    except OSError:
        return None
    if not lines or not lines[0].startswith("#!"):
        return None
    shebang = lines[0].removeprefix("#!").split()
    # pip writes `'''exec' "/long path/python" …` where the path does not fit in a first line.
    commands = [_words(line) for line in lines if line.lstrip("' \t").startswith("exec")]
    for words in (shebang, *commands):
        for word in words:
            path = Path(os.path.expandvars(word))
            is_wanted = _PYTHON.fullmatch(path.name) or path.name == name
            if is_wanted and path.is_absolute() and shutil.which(path):
                return path
    found = shutil.which("python", path=script.parent) or shutil.which("python3", path=script.parent)
    if not found and shebang and _PYTHON.fullmatch(shebang[-1]):
        found = shutil.which(shebang[-1])
    if not found:
        return None
    return Path(found)


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return []


def _variable(name: str) -> str:
    return f"SOULGIT_{name.upper()}"
