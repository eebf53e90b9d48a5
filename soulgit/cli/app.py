"""The table of commands, and the one place where failures become exit statuses."""

import inspect
import io
import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from soulgit.cli.terminal import Options, options, report
from soulgit.errors import SoulgitError
from soulgit.release import VERSION

# Each command is the module of that name in `soulgit.cli.commands`: a function `run`, or a dict `COMMANDS`.
PANELS = {
    "Every day": ("status", "review", "log", "diff", "revert", "reflect", "serve"),
    "Start": ("setup", "demo", "adopt", "init", "unlink"),
    "Guard": ("sync", "watch", "mode", "config", "policy"),
    "Decide one by one": ("proposals", "approve", "reject"),
    "Change": ("update", "propose", "commit", "edit", "genesis", "convert"),
    "History": ("show", "blame", "alignment", "restore", "report"),
    "Check": ("validate", "verify", "hooks"),
    "Agents": ("prompt", "mcp", "personality"),
    "Remotes": ("clone", "push", "pull"),
}
NAMES = [name for names in PANELS.values() for name in names]
# What people type for a command. `undo` and `list` are the words of `/soul` in a chat.
_GUESSES = {
    "undo": "revert",
    "list": "proposals",
    "inbox": "proposals",
    "history": "log",
    "install": "setup",
    "uninstall": "setup --undo",
}
REFUSED, USAGE, BUG = 1, 2, 3
_HELP = ["-h", "--help"]
_PURPOSE = "Keep an AI agent's soul, instructions, memory and skills in git: the agent proposes, its creator decides."
_EPILOG = (
    "`soulgit` alone says how things stand, and `soulgit COMMAND -h` explains a command. "
    "Each takes `-p ID` (the agent), `-C PATH` (the workspace) and `--json`. "
    "There are also `--version`, `--install-completion` and `--show-completion`."
)

Workspace = Annotated[
    str | None, typer.Option("-C", "--workspace", metavar="PATH", help="The workspace.", rich_help_panel="Everywhere")
]
Personality = Annotated[
    str | None,
    typer.Option("-p", "--personality", metavar="ID", help="The agent, by its id.", rich_help_panel="Everywhere"),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.", rich_help_panel="Everywhere")]
_EVERYWHERE = {"at_workspace": (Workspace, None), "as_personality": (Personality, None), "as_json": (Json, False)}


def build(names: Iterable[str] = NAMES) -> typer.Typer:
    """The application, with only these commands: importing and building all would slow each of them."""
    app = _group(_PURPOSE, _root, runs_alone=True, epilog=_EPILOG)
    for name in names:
        panel = next(panel for panel, members in PANELS.items() if name in members)
        module = import_module(f"soulgit.cli.commands.{name}")
        if hasattr(module, "COMMANDS"):
            group = _group(
                module.__doc__ or "", _default_of(getattr(module, "DEFAULT", None)), hasattr(module, "DEFAULT")
            )
            for member, function in module.COMMANDS.items():
                group.command(member)(_with_options(function))
            app.add_typer(group, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(_with_options(module.run))
    return app


def run(arguments: list[str]) -> int:
    # Read before parsing, so that a usage error is JSON too.
    vars(options).update(vars(Options(json="--json" in arguments, arguments=arguments)))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        command = typer.main.get_command(build(_needed(arguments)))
        if any(word in _HELP for word in arguments):
            _tidy_help(command, is_root=True)
        status = command.main(arguments, "soulgit", standalone_mode=False)
        return status if isinstance(status, int) else 0
    except SoulgitError as error:
        report(error)
        return USAGE if error.code == "usage" else REFUSED
    except SystemExit as stop:  # shell completion, or a closed pipe
        return stop.code if isinstance(stop.code, int) else 0
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        report(
            SoulgitError(
                "usage", error.format_message(), f"see `{context.command_path if context else 'soulgit'} --help`"
            )
        )
        return USAGE
    except OSError as error:
        cause = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}"
        report(SoulgitError("io", cause, "check the path, its permissions and the free disk space"))
        return REFUSED
    except Exception as error:
        if isinstance(error, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
            cause = f"this locale's encoding, {sys.getfilesystemencoding()}, cannot spell a name that soulgit needs"
            report(SoulgitError("bad_locale", cause, "use a UTF-8 locale, or set PYTHONUTF8=1"))
            return REFUSED
        if os.environ.get("SOULGIT_DEBUG"):
            raise
        hint = "run it again with SOULGIT_DEBUG=1, and report the traceback"
        report(SoulgitError("bug", f"a bug in soulgit: {type(error).__name__}: {error}", hint))
        return BUG


def _needed(arguments: list[str]) -> list[str]:
    """The command that is named, or all of them for help, completion and a name that is misspelt."""
    rest = iter(arguments)
    for word in rest:
        if word in ("-C", "--workspace", "-p", "--personality"):
            next(rest, None)
        elif word in NAMES:
            return [word]
        elif word in _GUESSES:
            raise SoulgitError("usage", f"there is no command `{word}`", f"try `soulgit {_GUESSES[word]}`")
        elif word == "--version":
            return []
        elif word != "--json" and not word.startswith(("-C", "-p", "--workspace=", "--personality=")):
            return NAMES
    return NAMES if "_SOULGIT_COMPLETE" in os.environ else []


def _tidy_help(command: Any, is_root: bool = False) -> None:
    """Typer prints `<bool>` after a flag, as if it took a value, and a page's options above its commands."""
    for parameter in command.get_params(command.context_class(command, help_option_names=_HELP)):
        parameter.hidden = parameter.hidden or is_root
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for member in getattr(command, "commands", {}).values():
        _tidy_help(member)


def _group(help: str, callback: Callable[..., None], runs_alone: bool = False, epilog: str = "") -> typer.Typer:
    group = typer.Typer(
        help=help, epilog=epilog, rich_markup_mode="markdown", context_settings={"help_option_names": _HELP}
    )
    group.callback(help=help, invoke_without_command=runs_alone)(_with_options(callback))
    return group


def _default_of(command: Callable[[], None] | None) -> Callable[..., None]:
    """What a group does when it is given no subcommand."""

    def run(context: typer.Context) -> None:
        if command and context.invoked_subcommand is None:
            command()

    return run


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"soulgit {VERSION}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if context.invoked_subcommand is None:
        from soulgit.cli.commands.status import overview

        overview()


def _with_options(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def command(at_workspace: str | None, as_personality: str | None, as_json: bool, **arguments: object) -> Any:
        options.workspace = at_workspace or options.workspace
        options.personality = options.personality if as_personality is None else as_personality
        options.json = options.json or as_json
        return function(**arguments)

    signature = inspect.signature(function)
    extra = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in _EVERYWHERE.items()
    ]
    command.__signature__ = signature.replace(parameters=[*signature.parameters.values(), *extra])  # type: ignore[attr-defined]
    command.__annotations__ = {**function.__annotations__, **{name: kind for name, (kind, _) in _EVERYWHERE.items()}}
    return command
