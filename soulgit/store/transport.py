"""The `git` program, for what needs the user's own credentials and configuration."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.soul.credentials import mask
from soulgit.store.trailers import one_line

TIMEOUT_SECONDS = 300
# A hook or an alias may have set these for another repository.
_FOREIGN = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE")
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
_CHECK = "check the address, and that plain `git` reaches it without asking for a password"


def run_git(
    folder: Path, *arguments: str, interactive: bool = False, urls: Iterable[str] = (), hint: str = _CHECK
) -> str:
    """Git's output. Unless `interactive` it has no terminal to ask on, and a time limit. `urls` may hold secrets."""
    environment = {name: value for name, value in os.environ.items() if name not in _FOREIGN} | {"LC_ALL": "C"}
    try:
        process = subprocess.Popen(
            ["git", *arguments],
            cwd=folder,
            env=environment if interactive else environment | _UNATTENDED,
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=not interactive,
        )
    except OSError as error:
        raise SoulgitError("no_git", f"could not run git: {error.strerror}", "install git") from None
    with process:
        try:
            out, err = process.communicate(timeout=None if interactive else TIMEOUT_SECONDS)
        except BaseException as error:
            _stop(process, group=not interactive)
            if isinstance(error, subprocess.TimeoutExpired):
                cause = f"git {arguments[0]} did not finish in {TIMEOUT_SECONDS} seconds"
                raise SoulgitError("remote_timeout", cause, "check the network, and try again") from None
            raise
    if process.returncode:
        raise _failure(arguments[0], without_secrets(err.decode(errors="replace"), urls), hint)
    return os.fsdecode(out)


def checked_url(url: str) -> str:
    """A local path becomes absolute, because git will run in another folder."""
    if not url.strip() or url.startswith("-") or not url.isprintable():
        raise SoulgitError("bad_url", "that is not the address of a git repository", "give a URL or a path")
    is_path = os.path.exists(url) or not re.match(r"[^/]+:", url)  # noqa: PTH110 (never raises)
    return os.path.abspath(os.path.expanduser(url)) if is_path else url  # noqa: PTH100, PTH111


def without_secrets(text: str, urls: Iterable[str] = ()) -> str:
    """`text` less the user, password and query of any URL."""
    for url in urls:
        scheme, _, rest = url.partition("://")
        login, _, place = rest.rpartition("@")
        # Git splits a password that holds `/` or `@` in the wrong place, and then quotes the pieces.
        password = login.partition(":")[2] or ("" if "/" in login or not scheme.startswith("http") else login)
        pieces = [piece for piece in re.split("[/@]", password) if len(piece) > 3]
        text = text.replace(f"{login}@", "") if password else text
        for secret in filter(None, (place.partition("?")[2], *pieces)):
            text = text.replace(secret, "…")
    return mask(re.sub(r"(?<=://)[^/\s]*@", "", text))


def _stop(process: subprocess.Popen[bytes], group: bool) -> None:
    """Git removes its lock files when it is asked to end, and ssh ends with it."""
    with suppress(OSError):
        if group and hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()


def _failure(command: str, output: str, hint: str) -> SoulgitError:
    lines = [one_line(line) for line in output.split("\n")]
    said = [line.removeprefix("remote: ") for line in lines if line.startswith("remote: ")]
    if any("[remote rejected]" in line for line in lines):
        hints = [line.removeprefix("hint: ") for line in said if line.startswith("hint: ")]
        causes = [line.removeprefix("error: ") for line in said if not line.startswith("hint: ")] or lines[1:2]
        cause = f"the remote refused the push: {'; '.join(causes[:6])}"
        return SoulgitError("push_refused", cause[:2000], hints[0][:500] if hints else "nothing was changed there")
    if any("[rejected]" in line for line in lines):
        return SoulgitError("remote_moved", "the remote changed meanwhile", "run `soulgit pull`, then push again")
    causes = [line.removeprefix("fatal: ") for line in lines if line and not line.startswith("hint: ")]
    return SoulgitError("remote_failed", f"git {command} failed: {'; '.join(causes[:3])}"[:1000], hint)
