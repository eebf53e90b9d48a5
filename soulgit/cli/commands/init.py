from pathlib import Path
from typing import Annotated

import typer

from soulgit.cli.terminal import emit, options, say, warn
from soulgit.cli.views import finding_line


def run(
    folder: Annotated[str | None, typer.Argument(metavar="DIR", help="By default, this folder.")] = None,
    genesis: Annotated[str | None, typer.Option(metavar="TEXT", help="What the agent is for.")] = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="The agent's name.")] = None,
    address: Annotated[str | None, typer.Option(metavar="TEXT", help="The agent's address. Locked.")] = None,
    creator: Annotated[str | None, typer.Option(metavar="TEXT", help="Who made it. Locked.")] = None,
    constitution: Annotated[str | None, typer.Option(metavar="FILE", help="Lock this file's SHA-256 in.")] = None,
) -> None:
    """Make a workspace. A SOUL.md that is already there is kept as it is."""
    from soulgit.workspace.api import Workspace
    from soulgit.workspace.setup.init import is_workspace

    root = Path(options.workspace or ".", folder or ".").expanduser()
    existed = is_workspace(root)
    ws = Workspace.init(root, genesis=genesis, name=name, address=address, creator=creator, constitution=constitution)
    versions = [ws.using(personality).log(1)[0] for personality in ws.covered()]
    lines = [f"{ws.path} is already a workspace; nothing changed." if existed else f"Made a workspace at {ws.path}."]
    lines += [f"  {version.personality}: v{version.version}" for version in versions]
    emit({"workspace": ws.path, "created": not existed, "versions": versions}, lambda: lines)
    if not existed:
        say(*map(finding_line, ws.validate().findings))
        if not ws.has_hooks():
            warn(["the repository's hooks are left alone; `soulgit hooks install` makes plain git validate too"])
        warn(['try `soulgit update boundaries --add "Ask before spending money." -m "first rule"`'], "next")
