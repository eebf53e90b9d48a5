import sys
from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import Span, emit, table, warn
from soulgit.errors import SoulgitError


def run(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="A setting; a bare `config` lists them."),
    ] = None,
    value: Annotated[
        str | None, typer.Argument(metavar="VALUE", help="By default, show it. `-` reads it from stdin.")
    ] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Remove the setting.")] = False,
) -> None:
    """Show or change this machine's settings. They are never committed."""
    from soulgit.workspace.guard.settings import setting_name

    if unset and (name is None or value is not None):
        raise SoulgitError("usage", "`--unset` takes a name and no value", "try `soulgit config notify --unset`")
    ws = open_workspace()
    name = None if name is None else setting_name(name)
    if value == "-":
        value = _typed_secret(f"{name}: ")
    if name and (unset or value is not None):
        ws.configure(name, value)
        if name == "signers" and value and (since := ws.settings()["signers-since"]):
            warn([f"approvals after {since!s:.12} must be signed; `soulgit config signers-since REV` moves that"])
    settings = {key: found for key, found in ws.settings().items() if name in (None, key)}
    if name and value is None and not unset:
        emit({"settings": settings}, lambda: [] if settings[name] is None else [_text(settings[name])])
    else:
        emit({"settings": settings}, lambda: table((key, _text(found)) for key, found in settings.items()))


def _typed_secret(prompt: str) -> str:
    """This way it is in no shell's history, and on no screen."""
    from getpass import getpass

    return (getpass(prompt) if sys.stdin.isatty() else sys.stdin.read()).strip()


def _text(value: str | bool | None) -> Span:
    if value is None:
        return Span("not set", "dim")
    return Span(value if isinstance(value, str) else str(value).lower(), "")
