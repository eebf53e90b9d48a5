"""What suggestions are made from: the agent's files, its owners, and the rules that are already settled or waiting."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.judge.files import ENTRY_BREAK
from soulgit.reflection.briefing import Briefing
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence
from soulgit.store import proposals
from soulgit.store.contents import Content, content_of
from soulgit.store.files import read_file
from soulgit.store.patterns import matches
from soulgit.store.proposals import Branch
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.file_revisions import as_text
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.proposals import standing
from soulgit.workspace.core.trust import files_in_force

_MOST_FILES = 50
_MOST_BYTES = 200_000
"""No runtime puts more of one file into a prompt."""
_PROSE = (".md", ".mdc", ".txt", ".cursorrules")


def brief(ctx: Context, head: Approved, evidence: Evidence, notes: list[str]) -> Briefing:
    folder = Folder(ctx, head.personality, files_in_force(ctx, head))
    others = _other_files(ctx, folder, notes)
    rejected, proposed = _rules_in_proposals(ctx, head)
    return Briefing(
        head.soul,
        evidence,
        rejected=rejected,
        proposed=proposed,
        owners=ctx.machine.owners(),
        other_files=others,
        reviewed=[name for name in others if folder.in_force.policy.tier(name) == "review"],
        size_cap=_size_cap(folder.agent),
    )


def _size_cap(agent: runtimes.Agent) -> int | None:
    cap = runtimes.size_cap(agent, agent.soul)
    if cap and cap.unit == "characters":
        return cap.limit
    return None


def _other_files(ctx: Context, folder: Folder, notes: list[str]) -> dict[str, str]:
    """A `review` file counts as approved, since an edit of it is about to be undone. Any other counts as it is."""
    in_force, texts = folder.in_force, {}
    why_private = runtimes.never_guarded(folder.agent)
    for name, file in islice(_always_loaded(folder).items(), _MOST_FILES):
        try:
            if in_force.policy.tier(name) == "review":
                content = content_of(ctx.store.git, in_force.entries.get(name))
            elif file.is_symlink() or why_private(file):
                continue
            else:
                content = Content(read_file(file, _MOST_BYTES + 1) or b"")
            if content and len(content.data) > _MOST_BYTES:
                notes.append(f"{name} is too large to be read, so what it says may be proposed again")
            elif content and content.data:
                texts[name] = mask(as_text(content, name).text).replace(ENTRY_BREAK, "\n\n")
        except (SoulgitError, OSError):
            notes.append(f"{name} cannot be read as text, so what it says may be proposed again")
    return texts


def _always_loaded(folder: Folder) -> dict[str, Path]:
    """The instructions and memory in every prompt, guarded or not. Skills and daily logs are read only on demand."""
    usual = runtimes.loaded_files(folder.agent).files
    found = {name: file for each in usual if not each.on_demand for name, file in each.matches(folder.root)}
    # Of the other guarded files only the policy tells. It takes in a whole tree of records for logs and skills.
    on_demand = ["skills/**", *(each.pattern for each in usual if each.on_demand)]
    on_demand += [pattern for pattern, tier in folder.in_force.policy.files if tier == "record" and "**" in pattern]
    for name in folder.in_force.entries:
        if name not in found and not any(matches(pattern, name) for pattern in on_demand):
            found[name] = folder.place(name).file
    return {name: file for name, file in found.items() if name.endswith(_PROSE) and file != folder.agent.soul}


def _rules_in_proposals(ctx: Context, head: Approved) -> tuple[list[str], list[str]]:
    """The rules that were turned down and those that wait, each newest first."""
    rejected, proposed = [], []
    for branch in reversed(proposals.branches(ctx.store, head.personality)):
        rules = list(_added_rules(ctx, branch))
        cause = branch.trailers.stated_cause()
        if not branch.rejection:
            if rules and standing(ctx, branch).is_open:
                proposed += rules
        # Turning down a larger edit says nothing against each rule in it, unless someone else dictated them.
        elif len(rules) == 1 or branch.trailers.source == "reflection" or (cause and cause.is_doubted):
            rejected += rules
    return rejected, proposed


def _added_rules(ctx: Context, branch: Branch) -> Iterator[str]:
    pairs: list[tuple[Soul | None, Soul | None]] = [branch.souls(ctx.store)]
    for name in islice((name for name in branch.files if name.endswith(_PROSE)), _MOST_FILES):
        before, after = branch.contents(ctx.store, name)
        with suppress(SoulgitError):  # it is not text
            pairs.append((as_text(before, name), as_text(after, name)))
    for old, new in pairs:
        if old and new:
            known = {rule.text for _, rule in old.rules()}
            yield from (rule.text.strip("§ ") for _, rule in new.rules() if rule.text not in known)
