import json
import signal
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import open_to_guard
from soulgit.cli.terminal import Line, Span, emit, options, out, warn
from soulgit.errors import SoulgitError

if TYPE_CHECKING:
    from soulgit.machine.service import Service
    from soulgit.workspace.watch.notices import Report


def run(
    reflect: Annotated[str | None, typer.Option(metavar="TIME", help="Also reflect this often, such as 1h.")] = None,
    remote: Annotated[
        str | None, typer.Option(metavar="TIME", help="Also pull and push this often, such as 5m.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The model that reflections ask: `runtime`, or one at SOULGIT_ENDPOINT."),
    ] = None,
    install: Annotated[bool, typer.Option("--install", help="Write a systemd user unit or launchd agent.")] = False,
    uninstall: Annotated[bool, typer.Option("--uninstall", help="Remove that file again.")] = False,
) -> None:
    """Sync whenever a guarded file changes, until stopped. With `--json`, each report is one line."""
    if uninstall and (install or reflect or remote or model):
        raise SoulgitError("usage", "`--uninstall` takes no other option", "see `soulgit watch --help`")
    ws = open_to_guard()
    if install or uninstall:
        service = ws.install_watch(reflect=reflect, remote=remote, model=model) if install else ws.uninstall_watch()
        emit(service, lambda: _service_lines(service, install))
        warn(service.notes)
        return
    stop = threading.Event()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for report in ws.watch(reflect=reflect, remote=remote, model=model, stop=stop):
            _show(report)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _show(report: "Report") -> None:
    from soulgit.results import to_json

    if options.json:
        out([json.dumps(to_json(report))])
    elif report.event in ("note", "problem"):
        warn([report.message], "note" if report.event == "note" else "error")
    else:
        out([[Span(f"{report.time}  ", "dim"), report.message]])


def _service_lines(service: "Service", installed: bool) -> Iterator[Line]:
    if installed:
        yield f"Wrote {service.file}" if service.changed else f"{service.file} is already up to date."
        yield "soulgit does not start it. To run it now and from now on:"
    elif service.changed:
        yield from (f"Removed {service.file}", "If it is still running, stop it with:")
    else:
        yield f"Nothing is installed at {service.file}"
    yield from (f"  {command}" for command in service.commands)
