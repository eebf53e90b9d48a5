"""Arguments that several commands share, and the workspace that they name."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.terminal import options, progress, warn
from soulgit.errors import SoulgitError

if TYPE_CHECKING:
    from soulgit.workspace.api import Workspace


def open_workspace() -> "Workspace":
    from soulgit.workspace.api import Workspace

    return Workspace.open(options.workspace, options.personality, progress=progress)


def open_to_guard() -> "Workspace":
    """Spoiling or deleting `soulgit.toml` without a commit must not turn the guard off."""
    from soulgit.workspace.api import Workspace

    try:
        return open_workspace()
    except SoulgitError as error:
        if error.code not in ("bad_config", "encoding", "no_workspace"):
            raise
        ws = Workspace.open(options.workspace, options.personality, progress=progress, committed=True)
        cause = "soulgit.toml is missing" if error.code == "no_workspace" else error.message
        warn([f"{cause}; the committed one is used, and `git restore soulgit.toml` puts it back"], "warning")
        return ws


def optional_workspace() -> "Workspace | None":
    try:
        return open_workspace()
    except SoulgitError as error:
        if error.code in ("no_workspace", "no_repository") and not options.workspace:
            return None
        raise


def each_personality(ws: "Workspace") -> "list[Workspace]":
    """The one named with `-p`, or all."""
    return [ws.using(name) for name in ws.covered()]


def meant_or_all(ws: "Workspace") -> "list[Workspace]":
    """The one that a command without `-p` means, or all where that is not clear."""
    try:
        return [ws.using(ws.personality)]
    except SoulgitError:
        if ws.covered():
            return each_personality(ws)
        raise


def read_input(file: str, path: str | None = None) -> bytes:
    """A soul, or the text for the guarded file at `path`, from a file, or from stdin for `-`."""
    from soulgit.store.contents import MAX_FILE_BYTES
    from soulgit.workspace.review.validation import read_bytes, read_soul

    if file == "-":
        return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    return read_bytes(file, MAX_FILE_BYTES) if path else read_soul(file).to_bytes()


def _complete_proposal(incomplete: str) -> list[str]:
    try:
        return [proposal.id for proposal in open_workspace().proposals() if proposal.id.startswith(incomplete)]
    except SoulgitError:
        return []


def _complete_section(incomplete: str) -> list[str]:
    try:
        keys = open_workspace().soul().by_key
    except SoulgitError:
        return []
    # Some shells evaluate what they are offered.
    return [key for key in keys if key.startswith(incomplete) and key.replace("_", "").isalnum()]


Reason = Annotated[str, typer.Option("-m", "--reason", metavar="WHY", help="Why. It is recorded as a claim.")]
ProposalIds = Annotated[
    list[str],
    typer.Argument(metavar="ID", help="Proposals' ids, or their starts.", autocompletion=_complete_proposal),
]
Rev = Annotated[
    str | None,
    typer.Argument(metavar="REV", help="`v3`, a proposal's id, or a git revision.", autocompletion=_complete_proposal),
]
SectionName = Annotated[
    str,
    typer.Argument(metavar="SECTION", help="Its heading or key, in any spelling.", autocompletion=_complete_section),
]
SectionFilter = Annotated[
    str | None,
    typer.Option("--section", metavar="SECTION", help="Only this section.", autocompletion=_complete_section),
]
SetText = Annotated[str | None, typer.Option("--set", metavar="TEXT", help="Replace the section's text.")]
AddRule = Annotated[str | None, typer.Option("--add", metavar="RULE", help="Add a rule.")]
RemoveRule = Annotated[
    str | None,
    typer.Option("--remove", metavar="RULE", help="Remove the rule with this text. With `--add`, replace it."),
]
Create = Annotated[bool, typer.Option("--create", help="Add the section even though it is not a standard one.")]
Sign = Annotated[
    bool | None, typer.Option("--sign/--no-sign", help="Sign the commit with your SSH key.", show_default=False)
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")]
FilePath = Annotated[
    str | None, typer.Option("--path", metavar="NAME", help="A guarded file, such as AGENTS.md. By default, the soul.")
]
