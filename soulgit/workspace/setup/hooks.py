"""The hooks of a workspace, and of a server's bare repository."""

from dataclasses import replace
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.store import hooks
from soulgit.store.git import Git
from soulgit.store.hooks import SERVER_HOOKS, SERVER_SIGNERS, HookReport
from soulgit.store.signers import Signers
from soulgit.store.transport import run_git
from soulgit.workspace.core.context import Context, require_creator, role_of


def install_hooks(ctx: Context) -> HookReport:
    require_creator(ctx.role, "install hooks")
    return hooks.install(ctx.store.git)


def uninstall_hooks(ctx: Context) -> HookReport:
    require_creator(ctx.role, "uninstall hooks")
    return hooks.uninstall(ctx.store.git)


def has_hooks(ctx: Context) -> bool:
    return hooks.are_installed(ctx.store.git)


def install_server_hook(path: StrPath, signers: StrPath | None) -> HookReport:
    git = _server(path)
    file = None if signers is None else str(Signers(Path(signers)).file)
    report = hooks.install(git, SERVER_HOOKS)
    if file:
        run_git(git.root, "--git-dir=.", "config", SERVER_SIGNERS, file, hint="check the repository's permissions")
    return replace(report, signers=file or git.setting(SERVER_SIGNERS))


def uninstall_server_hook(path: StrPath) -> HookReport:
    return hooks.uninstall(_server(path), SERVER_HOOKS)


def _server(path: StrPath) -> Git:
    require_creator(role_of(None), "change a server's hooks")
    root = Path(path).expanduser().resolve()
    git = Git(root) if (root / "objects").is_dir() else None
    if git is None or git.root != git.git_dir:
        hint = "name one with `-C PATH`; `git init --bare PATH` makes one"
        raise SoulgitError("no_repository", f"{root} is not a bare repository", hint)
    return git
