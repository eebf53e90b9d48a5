"""Earlier versions of one file, read with the `git` program from a repository that is someone else's."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from soulgit.runtimes.files import repository_of
from soulgit.runtimes.recent import utc
from soulgit.runtimes.runtime import PastVersion
from soulgit.soul.schema import MAX_SOUL_BYTES

MAX_VERSIONS = 5_000
_TIMEOUT = 120

# The agent can write its repository's config, so everything through which reading could run a program is off.
_SETTINGS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "log.showSignature=false", "log.showRoot=true")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    # Older versions of git lack the variable above, but cannot fetch when no protocol is allowed.
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
_LOG = (
    *("log", "--first-parent", "-m", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-follow", "--no-color"),
    *("--no-ext-diff", "--no-textconv", "--encoding=UTF-8", f"--max-count={MAX_VERSIONS}"),
    "--format=%H%n%at%n%an%n%ae%n%s%n%b",
)
_AGENTS = ("nanobot@dream", "automaton@conway.tech")


class _GitFailed(Exception):
    """Why a repository could not be read."""


def committed_versions(soul: Path, notes: list[str]) -> list[PastVersion]:
    """Oldest first. Empty where there is no repository or no commit. What cannot be read is added to the notes."""
    soul = Path(os.path.realpath(soul))
    repository = repository_of(soul.parent)
    if repository is None:
        return []
    try:
        return _versions(soul, notes)
    except _GitFailed as cause:
        notes.append(f"the commits of {soul.name} in {repository} are not imported: {cause}")
        return []


def _versions(soul: Path, notes: list[str]) -> list[PastVersion]:
    changes = []
    header = ""
    fields = iter(
        _git(soul.parent, *_LOG, "--ignore-missing", "HEAD", "--", soul.name).decode(errors="replace").split("\0")
    )
    for field in fields:
        if not field.lstrip("\n").startswith(":"):
            header = field.lstrip("\n")
            continue
        _, mode, _, blob, _ = field.split()
        if next(fields).rpartition("/")[2] == soul.name and mode.startswith("100"):
            changes.append((header, blob))
    blobs = _blobs(soul.parent, {blob for _, blob in changes}) if changes else {}
    if lost := sum(blob not in blobs for _, blob in changes):
        notes.append(f"commits of {soul.name} whose text is too large or missing are not imported ({lost:,})")
    if len(changes) == MAX_VERSIONS:
        notes.append(f"only the latest {MAX_VERSIONS:,} commits of {soul.name} are imported")
    return [_version(header, blobs[blob]) for header, blob in reversed(changes) if blob in blobs]


def merged(*histories: list[PastVersion]) -> list[PastVersion]:
    """In time order without consecutive repeats. A wrong clock never reorders one history's own versions."""
    dated = []
    for history in histories:
        latest = datetime.min.replace(tzinfo=UTC)
        # git keeps whole seconds, so within one second the earlier history, which knows more, comes first.
        dated += [
            (latest := max(latest, past.time - timedelta(microseconds=past.time.microsecond)), past) for past in history
        ]
    dated.sort(key=lambda pair: pair[0])
    return [next(repeats) for _, repeats in groupby((past for _, past in dated), key=lambda past: past.data)]


def _version(header: str, data: bytes) -> PastVersion:
    commit, seconds, name, email, subject, body = [*header.split("\n", 5), *[""] * 5][:6]
    source = "external"
    if email in _AGENTS:
        source = "genesis" if subject.startswith(("genesis:", "init:")) else "agent"
    time = utc(int(seconds)) if seconds.isdecimal() else None
    return PastVersion(
        data, time or datetime.fromtimestamp(0, UTC), source, subject, (name, email), commit, body.strip()
    )


def _blobs(folder: Path, ids: set[str]) -> dict[str, bytes]:
    """Those of the blobs that are present and small enough to be a soul."""
    sizes = [line.split() for line in _git(folder, "cat-file", "--batch-check", lines=ids).decode().splitlines()]
    wanted = {size[0] for size in sizes if size[1:2] == ["blob"] and int(size[2]) <= MAX_SOUL_BYTES}
    output = _git(folder, "cat-file", "--batch", lines=wanted)
    blobs = {}
    position = 0
    while (end := output.find(b"\n", position)) > 0:
        blob, *rest = output[position:end].decode().split()
        position = end + 1
        if rest[0] == "blob":
            blobs[blob] = output[position : position + int(rest[1])]
            position += int(rest[1]) + 1
    return blobs


def _git(folder: Path, *arguments: str, lines: set[str] | None = None) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        return subprocess.run(
            ["git", "--no-pager", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            cwd=folder,
            env=inherited | _ENVIRONMENT,
            input="".join(f"{line}\n" for line in lines or ()).encode(),
            capture_output=True,
            timeout=_TIMEOUT,
            check=True,
        ).stdout
    except OSError as error:
        raise _GitFailed(f"git cannot be run ({error.strerror})") from None
    except subprocess.TimeoutExpired:
        raise _GitFailed(f"git took more than {_TIMEOUT} seconds") from None
    except subprocess.CalledProcessError as error:
        complaint = error.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise _GitFailed(f"git says {complaint[:200]!r}") from None
