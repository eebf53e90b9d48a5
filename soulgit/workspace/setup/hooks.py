"""Installing the git hooks beside any that are already there."""

import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.store.files import read_file, replace_file, writing_to
from soulgit.store.git import Git
from soulgit.workspace.core.context import Base, require_creator, role_of

HOOKS = ("pre-commit", "pre-merge-commit", "commit-msg", "post-merge")
SERVER_SIGNERS = "soulgit.signers"
_SERVER_HOOKS = ("pre-receive",)
_SHARED = "soulgit-hook.sh"
_CHAINED = ".before-soulgit"


@dataclass(frozen=True)
class HookReport:
    folder: str
    hooks: list[str]
    chained: list[str]
    """Hooks that were there before. They run first, and come back on uninstall."""
    signers: str | None = None
    """On a server: the file that lists the keys which may sign a change."""


class Hooking(Base):
    def install_hooks(self) -> HookReport:
        require_creator(self._role, "install hooks")
        return install(self._store.git)

    def uninstall_hooks(self) -> HookReport:
        require_creator(self._role, "uninstall hooks")
        return uninstall(self._store.git)

    @staticmethod
    def install_server_hook(path: StrPath, signers: StrPath | None = None) -> HookReport:
        """Make a bare repository refuse what does not verify. Without `signers` it keeps the file that it had."""
        from soulgit.store.signers import Signers
        from soulgit.store.transport import run_git

        git = _server(path)
        file = None if signers is None else str(Signers(Path(signers)).file)
        report = install(git, _SERVER_HOOKS)
        if file:
            run_git(git.root, "--git-dir=.", "config", SERVER_SIGNERS, file, hint="check the repository's permissions")
        return replace(report, signers=file or git.setting(SERVER_SIGNERS))

    @staticmethod
    def uninstall_server_hook(path: StrPath) -> HookReport:
        return uninstall(_server(path), _SERVER_HOOKS)

    def has_hooks(self) -> bool:
        return all(_is_ours(hooks_folder(self._store.git) / name) for name in HOOKS)


def _server(path: StrPath) -> Git:
    require_creator(role_of(None), "change a server's hooks")
    root = Path(path).expanduser().resolve()
    git = Git(root) if (root / "objects").is_dir() else None
    if git is None or git.root != git.git_dir:
        hint = "name one with `-C PATH`; `git init --bare PATH` makes one"
        raise SoulgitError("no_repository", f"{root} is not a bare repository", hint)
    return git


def hooks_folder(git: Git) -> Path:
    custom = git.setting("core.hooksPath")
    return git.root / Path(custom).expanduser() if custom else git.common_dir / "hooks"


def install(git: Git, names: Iterable[str] = HOOKS) -> HookReport:
    folder = hooks_folder(git)
    hooks = [folder / name for name in names]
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
            replace_file(hook, _script(hook.name), mode=0o755)
    return HookReport(
        str(folder), [hook.name for hook in hooks], [hook.name for hook in hooks if _chained(hook).exists()]
    )


def uninstall(git: Git, names: Iterable[str] = HOOKS) -> HookReport:
    folder = hooks_folder(git)
    hooks = [folder / name for name in names if _is_ours(folder / name)]
    chained = [hook for hook in hooks if _chained(hook).exists() or _chained(hook).is_symlink()]
    with writing_to(folder):
        for hook in hooks:
            if hook in chained:
                _chained(hook).replace(hook)
            else:
                hook.unlink()
        # The pre-commit framework moves our hook to `pre-commit.legacy` and goes on running it.
        if folder.is_dir() and not any(file.name != _SHARED and _is_ours(file) for file in folder.iterdir()):
            (folder / _SHARED).unlink(missing_ok=True)
    return HookReport(str(folder), [hook.name for hook in hooks], [hook.name for hook in chained])


def _chained(hook: Path) -> Path:
    return hook.with_name(hook.name + _CHAINED)


def _is_ours(hook: Path) -> bool:
    return _SHARED.encode() in (read_file(hook, 4096) or b"")


def _script(name: str) -> bytes:
    """The wheel carries `hooks/` inside the package; a checkout has it beside."""
    package = Path(__file__).parents[2]
    folder = package / "_hooks" if (package / "_hooks").is_dir() else package.parent / "hooks"
    return (folder / name).read_bytes()
