"""The file that makes systemd or launchd run `soulgit watch`. Starting and stopping are left to the user."""

import hashlib
import os
import plistlib
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import default_folder
from soulgit.store.files import read_file, replace_file, writing_to


@dataclass(frozen=True)
class Service:
    file: str
    changed: bool
    commands: list[str]
    """What to run next: to start it after an install, to stop it after an uninstall."""


def install(workspace: Path, arguments: list[str]) -> Service:
    file = _file_for(workspace)
    command = [sys.executable, "-P", "-m", "soulgit", "-C", str(workspace), "watch", *arguments]
    # A service starts with a bare PATH, on which the notify command's programs may not be.
    search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    before = read_file(file)
    if sys.platform == "darwin":
        data = _launchd_agent(file.stem, command, search_path)
        commands = [_launchd_stop(file)] * (before is not None)
        commands.append(f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(file))}")
    else:
        data = _systemd_unit(command, search_path)
        commands = ["systemctl --user daemon-reload", f"systemctl --user enable --now {file.name}"]
        commands += [f"systemctl --user restart {file.name}"] * (before not in (None, data))
        commands.append("loginctl enable-linger")
    if data != before:
        with writing_to(file):
            file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, data)
    return Service(str(file), data != before, commands)


def uninstall(workspace: Path) -> Service:
    file = _file_for(workspace)
    if not file.exists():
        return Service(str(file), False, [])
    with writing_to(file):
        (file.parent / "default.target.wants" / file.name).unlink(missing_ok=True)
        file.unlink()
    if sys.platform == "darwin":
        return Service(str(file), True, [_launchd_stop(file)])
    return Service(str(file), True, [f"systemctl --user stop {file.name}", "systemctl --user daemon-reload"])


def _file_for(workspace: Path) -> Path:
    name = "soulgit-watch"
    if workspace.resolve() != default_folder().resolve():
        name += "-" + hashlib.sha256(os.fsencode(workspace.resolve())).hexdigest()[:8]
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    if sys.platform != "linux":
        hint = "have this system start `soulgit watch` at login, or run `soulgit sync` every minute"
        raise SoulgitError("unsupported_system", "only systemd and launchd services can be written", hint)
    from platformdirs import user_config_path

    return user_config_path() / "systemd" / "user" / f"{name}.service"


def _systemd_unit(command: list[str], search_path: str) -> bytes:
    # systemd expands `$` in a command's arguments, but not in its program or in `Environment`.
    words = [_quoted(command[0]), *(_quoted(word.replace("$", "$$")) for word in command[1:])]
    lines = [
        "[Unit]",
        "Description=soulgit: keep agents on their approved souls",
        "",
        "[Service]",
        f"ExecStart={' '.join(words)}",
        f"Environment={_quoted(f'PATH={search_path}')}",
        "Restart=always",
        "RestartSec=5",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    plain = (c if c.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(c)) for c in escaped)
    return f'"{"".join(plain)}"'


def _launchd_agent(label: str, command: list[str], search_path: str) -> bytes:
    log = str(Path.home() / "Library" / "Logs" / f"{label}.log")
    return plistlib.dumps(
        {
            "Label": label,
            "ProgramArguments": command,
            "EnvironmentVariables": {"PATH": search_path},
            "RunAtLoad": True,
            "KeepAlive": True,
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
    )


def _launchd_stop(file: Path) -> str:
    return f"launchctl bootout gui/{os.getuid()}/{file.stem}"
