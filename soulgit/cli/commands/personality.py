"""List, create, rename, delete and choose personalities: the agents in a workspace, each with its own soul."""

from pathlib import Path
from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace, read_input
from soulgit.cli.terminal import Span, emit, say, table, warn
from soulgit.cli.views import finding_line

Id = Annotated[str, typer.Argument(metavar="ID", help="The personality's id.")]


def list_() -> None:
    """List them. `*` marks the one meant when `-p` is not given."""
    found = open_workspace().personalities()
    rows = (("*" * entry.active, Span(entry.id, "bold"), entry.name, Span(entry.live_file, "dim")) for entry in found)
    emit({"personalities": found}, lambda: table(rows))
    if not found:
        warn(["there is none yet; run `soulgit adopt` or `soulgit personality create ID`"])


def create(
    id: Annotated[str, typer.Argument(metavar="ID", help="1 to 64 of a-z, 0-9, _ and -.")],
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Its name for people.")] = None,
    copy_from: Annotated[str | None, typer.Option("--from", metavar="ID", help="Copy this personality.")] = None,
    file: Annotated[str | None, typer.Option("--file", metavar="FILE", help="Its soul; `-` is stdin.")] = None,
    genesis: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
    reason: Annotated[str | None, typer.Option("-m", "--reason", metavar="WHY", help="Why.")] = None,
) -> None:
    """Add a personality, with versions, a genesis and proposals of its own."""
    from soulgit.soul.starter import DEFAULT_GENESIS

    text = None if file is None else read_input(file)
    ws = open_workspace()
    new = ws.create_personality(id, name=name, copy_from=copy_from, text=text, genesis=genesis, reason=reason)
    emit(new, lambda: [f"Created {new.id} at {new.live_file}."])
    say(*map(finding_line, ws.using(new.id).validate().findings))
    if ws.using(new.id).genesis().text == DEFAULT_GENESIS:
        steps = f"`soulgit -p {new.id} edit`, then `soulgit -p {new.id} genesis --set TEXT -m WHY`"
        warn([f"its purpose and genesis are the general {DEFAULT_GENESIS!r}; make them its own with {steps}"])


def rename(id: Id, new_id: Annotated[str, typer.Argument(metavar="NEW", help="Its new id.")]) -> None:
    """Change an id. Versions, skills, proposals, the link and the mode go with it."""
    renamed = open_workspace().rename_personality(id, new_id)
    emit(renamed, lambda: [f"Renamed {id} to {renamed.id}."])
    warn([f"an MCP configuration or a session key that names {id} needs the new id"])


def delete(
    id: Id,
    sessions: Annotated[
        str | None, typer.Option(metavar="DIR", help="Also move its conversations in this folder to the backup.")
    ] = None,
) -> None:
    """Delete a personality, in a commit that `restore` undoes."""
    done = open_workspace().delete_personality(id, sessions=sessions)
    lines = [f"Deleted {done.id} in {done.commit[:12]}. Its files are kept in {done.backup}."]
    lines += [f"Conversations moved there: {len(done.sessions)}."] * (sessions is not None)
    lines += [f"Waiting proposals, now rejected: {', '.join(done.proposals)}."] * bool(done.proposals)
    lines += [f"{done.unlinked} is left as it is, and is no longer guarded."] * bool(done.unlinked)
    emit(done, lambda: lines)
    warn([f"`soulgit personality restore {done.id}`"], "undo")


def restore(id: Id) -> None:
    """Undo a deletion: versions, files, proposals and conversations come back. A link needs `adopt` again."""
    back = open_workspace().restore_personality(id)
    emit(back, lambda: [f"Restored {back.id} at {back.live_file}."])
    warn([f"if it was linked to an agent, link it again with `soulgit adopt PATH --as {back.id}`"])


def use(id: Id) -> None:
    """Choose the personality that commands on this machine mean when `-p` is not given."""
    chosen = open_workspace().use(id)
    emit(chosen, lambda: [f"Using {chosen.id}."])


def migrate(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="Sessions, archives, cron jobs and tasks.")],
    to: Annotated[str | None, typer.Option(metavar="DIR", help="The new folder; by default DIR-migrated.")] = None,
) -> None:
    """Write a copy of DIR in which `agent:` keys are `personality:` keys. It needs no workspace."""
    from soulgit.prompt import sessions

    source = Path(folder).expanduser().resolve()
    done = sessions.migrate(source, Path(to or f"{source}-migrated").expanduser().absolute())
    counts = f"files: {done.files}, rewritten: {len(done.rewritten)}, renamed: {len(done.renamed)}, keys: {done.keys}"
    emit(done, lambda: [f"Wrote {done.target} ({counts}). {done.source} is unchanged."])
    warn(done.notes)


DEFAULT = list_
COMMANDS = {
    "list": list_,
    "create": create,
    "rename": rename,
    "delete": delete,
    "restore": restore,
    "use": use,
    "migrate": migrate,
}
