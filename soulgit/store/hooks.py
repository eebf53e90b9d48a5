"""Installing the git hooks beside any that are already there."""

import os
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.files import read_file, replace_file, writing_to
from soulgit.store.git import Git

HOOKS = ("pre-commit", "pre-merge-commit", "commit-msg", "post-merge")
SERVER_HOOKS = ("pre-receive",)
SERVER_SIGNERS = "soulgit.signers"
_SHARED = "soulgit-hook.sh"
_CHAINED = ".before-soulgit"
_LEGACY = ".legacy"
"""The pre-commit framework renames the hook that it finds like this, and goes on running it."""


@dataclass(frozen=True)
class HookReport:
    folder: str
    hooks: list[str]
    chained: list[str]
    """Hooks that were there before. They run first, and come back on uninstall."""
    signers: str | None = None
    """On a server: the file that lists the keys which may sign a change."""


def hooks_folder(git: Git) -> Path:
    custom = git.setting("core.hooksPath")
    return git.root / Path(custom).expanduser() if custom else git.common_dir / "hooks"


def install(git: Git, names: Iterable[str] = HOOKS) -> HookReport:
    folder = hooks_folder(git)
    hooks = [_place(folder, name) for name in names]
    foreign = [hook for hook in hooks if (hook.exists() or hook.is_symlink()) and not _is_ours(hook)]
    for hook in foreign:
        if _chained(hook).exists():
            cause = f"{hook} was replaced since soulgit chained {_chained(hook).name}"
            raise SoulgitError("hook_exists", cause, "merge the two into one of them, and install again")
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        shared = _script(_SHARED).replace(b"@PYTHON@", shlex.quote(sys.executable).encode(errors="surrogateescape"))
        replace_file(folder / _SHARED, shared, mode=0o644)
        for hook in hooks:
            if hook in foreign:
                hook.rename(_chained(hook))
            replace_file(hook, _script(hook.stem), mode=0o755)
    chained = [hook.stem for hook in hooks if _chained(hook).exists()]
    return HookReport(str(folder), [hook.stem for hook in hooks], chained)


def install_if_private(git: Git) -> None:
    """A `core.hooksPath` outside the repository is shared with others, so it is only written on request."""
    if git.root in hooks_folder(git).parents:
        install(git)


def are_installed(git: Git) -> bool:
    return all(_is_ours(_place(hooks_folder(git), name)) for name in HOOKS)


def uninstall(git: Git, names: Iterable[str] = HOOKS) -> HookReport:
    folder = hooks_folder(git)
    hooks = [hook for name in names for hook in (folder / name, folder / f"{name}{_LEGACY}") if _is_ours(hook)]
    chained = [hook for hook in hooks if os.path.lexists(_chained(hook))]
    with writing_to(folder):
        for hook in hooks:
            if os.path.lexists(_chained(hook)):
                _chained(hook).replace(hook)
            else:
                hook.unlink()
        if folder.is_dir() and not any(file.name != _SHARED and _is_ours(file) for file in folder.iterdir()):
            (folder / _SHARED).unlink(missing_ok=True)
    return HookReport(str(folder), [hook.stem for hook in hooks], [hook.stem for hook in chained])


def _place(folder: Path, name: str) -> Path:
    """Where the framework has taken our hook in, it stays. In front of the framework, each would call the other."""
    legacy = folder / f"{name}{_LEGACY}"
    return legacy if _is_ours(legacy) and not _is_ours(folder / name) and (folder / name).exists() else folder / name


def _chained(hook: Path) -> Path:
    return hook.with_name(hook.stem + _CHAINED)


def _is_ours(hook: Path) -> bool:
    return _SHARED.encode() in (read_file(hook, 4096) or b"")


def _script(name: str) -> bytes:
    """The wheel carries `hooks/` inside the package; a checkout has it beside."""
    package = Path(__file__).parents[1]
    folder = package / "_hooks" if (package / "_hooks").is_dir() else package.parent / "hooks"
    return (folder / name).read_bytes()
