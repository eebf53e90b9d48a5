"""The file that makes systemd or launchd run `soulgit watch`. Only `setup` starts it."""

import hashlib
import os
import plistlib
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import default_folder
from soulgit.store import layout
from soulgit.store.files import read_file, replace_file, writing_to

_NAME = "soulgit-watch"
_LINGER = "loginctl enable-linger"
# A service starts with next to no environment. These say where things are, and none holds a secret.
_CARRIED = (
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
    *("HERMES_HOME", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_PROFILE"),
    "CLAUDE_CONFIG_DIR",
)
_CARRIED_FOR_A_MODEL = ("SOULGIT_ENDPOINT", "SOULGIT_HERMES", "SOULGIT_NANOBOT", "SOULGIT_OPENCLAW", "SOULGIT_CLAUDE")


@dataclass(frozen=True)
class Service:
    file: str
    changed: bool
    commands: list[str]
    """What to run next: to start it after an install, to stop it after an uninstall."""
    notes: list[str] = field(default_factory=list)


def install(workspace: Path, arguments: list[str]) -> Service:
    file = file_for(workspace)
    environment = {"PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))}
    environment |= {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    before = read_file(file)
    notes = []
    if "--model" in arguments:
        environment |= {name: os.environ[name] for name in _CARRIED_FOR_A_MODEL if os.environ.get(name)}
        if os.environ.get("SOULGIT_API_KEY"):
            notes.append("SOULGIT_API_KEY is a secret, so it is not written there; give it to the service yourself")
    if sys.platform == "darwin":
        environment.pop("SSH_AUTH_SOCK", None)  # launchd sets it anew at each login
        data = _launchd_agent(file.stem, _command(workspace, arguments), environment)
        commands = _stop_commands(file) if before else []
        commands.append(f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(file))}")
    else:
        data = _systemd_unit(_command(workspace, arguments), environment)
        commands = ["systemctl --user daemon-reload", f"systemctl --user enable --now {file.name}"]
        if before not in (None, data):
            commands.append(f"systemctl --user restart {file.name}")
        commands.append(_LINGER)
        if "--remote" in arguments and environment.get("SSH_AUTH_SOCK", "").startswith("/tmp/"):
            notes.append("this SSH agent ends with your login; for `--remote`, use one whose socket stays, or a key")
    if data != before:
        with writing_to(file):
            file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, data)
    return Service(str(file), data != before, commands, notes)


def has_manager() -> bool:
    import shutil

    manager = {"linux": "systemctl", "darwin": "launchctl"}.get(sys.platform)
    return bool(manager and shutil.which(manager))


def start(installed: Service) -> tuple[str | None, list[str]]:
    """Run its commands. Returns why one failed, if one did, and those that are left to the user."""
    import subprocess

    # Lingering changes the whole account, and may need a password.
    own = [command for command in installed.commands if command != _LINGER]
    for index, command in enumerate(own):
        try:
            done = subprocess.run(shlex.split(command), stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
        except (OSError, subprocess.TimeoutExpired):
            return f"`{command}` did not run to its end", installed.commands[index:]
        # Stopping one that is not running is no failure.
        if done.returncode and not (sys.platform == "darwin" and command in _stop_commands(Path(installed.file))):
            said = " ".join(done.stderr.decode(errors="replace").split())[:200]
            return said or f"`{command}` exited with status {done.returncode}", installed.commands[index:]
    if Path("/var/lib/systemd/linger", os.environ.get("USER") or "?").exists():
        return None, []
    return None, installed.commands[len(own) :]


def installed_arguments(workspace: Path) -> list[str] | None:
    """What follows `watch` in this workspace's service. None if it has none."""
    if sys.platform not in ("linux", "darwin") or not file_for(workspace).is_file():
        return None
    words = _words_in(file_for(workspace))
    return words[words.index("watch") + 1 :] if "watch" in words else []


def is_current(workspace: Path, arguments: list[str]) -> bool:
    return _words_in(file_for(workspace)) == _command(workspace, arguments)


def _command(workspace: Path, arguments: list[str]) -> list[str]:
    return [sys.executable, "-P", "-m", "soulgit", "-C", str(workspace), "watch", *arguments]


def uninstall(workspace: Path, noted: str | None) -> Service:
    """`noted` is the file that an install wrote, perhaps before the workspace was moved."""
    own = file_for(workspace)
    files = _installed(workspace, noted)
    commands = []
    for file in files:
        with writing_to(file):
            (file.parent / "default.target.wants" / file.name).unlink(missing_ok=True)
            file.unlink()
        commands += _stop_commands(file)
    return Service(str(files[0] if files else own), bool(files), commands)


def faults(workspace: Path, noted: str | None) -> list[str]:
    """Why an installed service cannot start."""
    if sys.platform not in ("linux", "darwin"):
        return []
    found = []
    for file in _installed(workspace, noted):
        program, watched = _command_in(file)
        if not os.access(program, os.X_OK):
            cause = f"its program {program} is gone"
        elif not _is_workspace(watched):
            cause = f"it watches {watched}, where there is no workspace now"
        else:
            continue
        found.append(f"the service {file} cannot start: {cause}; run `soulgit watch --uninstall`, then `--install`")
    return found


def _installed(workspace: Path, noted: str | None) -> list[Path]:
    """A copy of a workspace has the original's note too, so that counts only if the original is gone."""
    own = file_for(workspace)
    files = [own] if own.is_file() else []
    if noted and noted != str(own) and Path(noted).is_file() and not _is_workspace(_command_in(Path(noted))[1]):
        files.append(Path(noted))
    return files


def _is_workspace(folder: str) -> bool:
    return os.path.isfile(Path(folder, layout.CONFIG))  # noqa: PTH113 (never raises)


def _command_in(file: Path) -> tuple[str, str]:
    """The program that a service file runs, and the workspace that it names."""
    words = _words_in(file)
    try:
        return words[0], words[words.index("-C") + 1] if "-C" in words else str(default_folder())
    except IndexError:
        return "(none is named)", ""


def _words_in(file: Path) -> list[str]:
    """Someone may have edited it."""
    data = read_file(file) or b""
    try:
        if file.suffix == ".plist":
            return list(plistlib.loads(data)["ProgramArguments"])
        line = re.findall(r"(?m)^ExecStart=(.*)", os.fsdecode(data))[-1]
        return shlex.split(line.replace("%%", "%").replace("$$", "$").replace("%h", str(Path.home())))
    except (ValueError, LookupError):
        return []


def file_for(workspace: Path) -> Path:
    name = _NAME
    if workspace.resolve() != default_folder().resolve():
        name += "-" + hashlib.sha256(os.fsencode(workspace.resolve())).hexdigest()[:8]
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    if sys.platform != "linux":
        hint = "have this system start `soulgit watch` at login, or run `soulgit sync` every minute"
        raise SoulgitError("unsupported_system", "only systemd and launchd services can be written", hint)
    from platformdirs import user_config_path

    return user_config_path() / "systemd" / "user" / f"{name}.service"


def _systemd_unit(command: list[str], environment: dict[str, str]) -> bytes:
    # systemd expands `$` in a command's arguments, but not in its program or in `Environment`.
    words = [_quoted(command[0]), *(_quoted(word.replace("$", "$$")) for word in command[1:])]
    lines = [
        "[Unit]",
        "Description=soulgit: keep agents on their approved souls",
        "",
        "[Service]",
        f"ExecStart={' '.join(words)}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
        "Restart=always",
        "RestartSec=1",
        "# Notifications, and the news that the watcher has stopped, are sent by processes that outlive it.",
        "KillMode=process",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    plain = (c if c.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(c)) for c in escaped)
    return f'"{"".join(plain)}"'


def _launchd_agent(label: str, command: list[str], environment: dict[str, str]) -> bytes:
    log = str(Path.home() / "Library" / "Logs" / f"{label}.log")
    return plistlib.dumps(
        {
            "Label": label,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": True,
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
    )


def _stop_commands(file: Path) -> list[str]:
    if sys.platform == "darwin":
        return [f"launchctl bootout gui/{os.getuid()}/{file.stem}"]
    return [f"systemctl --user stop {file.name}", "systemctl --user daemon-reload"]
