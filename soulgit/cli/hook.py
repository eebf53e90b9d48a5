"""`soulgit hook NAME`, which the scripts in `hooks/` call. It is not for people, and does not load typer."""

import sys
from pathlib import Path

from soulgit.cli.terminal import report, say, warn
from soulgit.cli.views import finding_line
from soulgit.errors import SoulgitError


def run(arguments: list[str]) -> int:
    try:
        return _run(*arguments[1:])
    except SoulgitError as error:
        report(error)
        return 1


def _run(name: str = "", argument: str = "", *_: str) -> int:
    if name == "pre-receive":
        from soulgit.workspace.remotes.server import check_push

        warn(check_push(Path.cwd(), sys.stdin.buffer.read().decode(errors="replace")))
        return 0
    from soulgit.workspace.core.opening import open_context
    from soulgit.workspace.review import plain_git

    # Git runs a hook at the root of the work tree, whatever SOULGIT_WORKSPACE says.
    if name in ("pre-commit", "pre-merge-commit"):
        if errors := plain_git.check_staged(open_context(".")):
            say(*map(finding_line, errors))
            warn(["correct it, or run `soulgit sync` to set the edit aside and put the approved text back"], "hint")
        return 1 if errors else 0
    if name == "commit-msg":
        plain_git.complete_message(open_context("."), Path(argument))
    elif name == "post-merge":
        warn(plain_git.after_merge(open_context(".")))
    else:
        raise SoulgitError("usage", f"{name!r} is not one of soulgit's hooks", "see `soulgit hooks --help`")
    return 0
