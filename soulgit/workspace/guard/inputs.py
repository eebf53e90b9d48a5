"""The files, present or absent, whose state decides which text should be live and whether it is."""

from pathlib import Path

from soulgit.store import layout
from soulgit.workspace.core.context import Base

# These change without changing any answer.
_VOLATILE = ("answers", "cache", "checked", "lock", "lock-next", "mark", "watch.lock")


def state_files(ws: Base) -> list[Path]:
    git, local = ws._store.git, ws._store.local
    refs = (f"refs/heads/{ws._store.branch}", "packed-refs", "shallow", "info/grafts", "config")
    own = {"machine.json", "placed.json", "journal.json", "witness.json"}
    own.update(file.name for file in local.glob("*") if file.name not in _VOLATILE)
    signers = [Path(file)] if (file := ws._machine.setting("signers")) else []
    return [
        ws.path / layout.CONFIG,
        git.git_dir / "HEAD",
        *(git.common_dir / name for name in refs),
        *(local / name for name in own),
        *signers,
    ]


def guarded_files(ws: Base) -> list[Path]:
    links = (ws._machine.link(name) for name in ws.covered())
    return [*(ws.path / layout.path_of(name) for name in ws.covered()), *(link.file for link in links if link)]
