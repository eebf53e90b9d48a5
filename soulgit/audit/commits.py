"""What both replays ask about a commit."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.store import layout
from soulgit.store.contents import config_at, entries_at, guarded
from soulgit.store.git import Commit, Git
from soulgit.store.numbering import Blobs


class Fault(NamedTuple):
    commit: str
    finding: Finding
    corrected: bool = False
    """What it did no longer stands at the tip."""

    @property
    def stands(self) -> bool:
        return self.finding.severity == "error" and not self.corrected

    def __str__(self) -> str:
        return f"{self.commit[:12]} {self.finding.path}: {self.finding.message}"


def approved_line(tip: str, edges: Mapping[str, tuple[str, ...]]) -> set[str]:
    """The commits that `edges` lead to. Leaving out the edge to each proposal leaves out its drafts."""
    line, stack = {tip}, [tip]
    while stack:
        found = [parent for parent in edges.get(stack.pop(), ()) if parent not in line]
        line.update(found)
        stack += found
    return line


def owner(path: str) -> str | None:
    """The personality whose soul or genesis this is."""
    return layout.owner_of(path) or layout.owner_of(path, layout.GENESIS)


def ruling_paths(git: Git, commit: str) -> list[str]:
    """What needs a signature: the policy, each soul and genesis, and the other `review` files."""
    names = [layout.MAIN, *git.names(commit, layout.PERSONALITIES)]
    paths = [layout.path_of(name, file) for name in names for file in (layout.SOUL, layout.GENESIS)]
    found = [path for path in dict.fromkeys([layout.CONFIG, *filter(owner, paths)]) if git.blob_id(commit, path)]
    for name, policy in config_at(git, commit).policies.items():
        files = entries_at(git, commit, name, policy)
        found += [layout.path_of(name, file) for file in policy.reviewed(files)]
    return found


@cache
def built_in_soul() -> Soul:
    """What a session's missing personality is given, with nobody there to approve or sign it."""
    from soulgit.prompt.identity import BUILT_IN_IDENTITY

    return Soul(BUILT_IN_IDENTITY)


def credentials(git: Git, blobs: Blobs, commit: Commit, paths: list[str]) -> list[Fault]:
    """The credentials that a commit brings into its message and into those of `paths` that are soulgit's."""
    ours = [path for path in paths if path == layout.CONFIG or owner(path) or layout.owner_of(path, layout.METADATA)]
    configs = [config_at(git, oid) for oid in (commit.id, *commit.parents[:1])] if len(paths) > len(ours) else []
    ours += [path for path in paths if any(guarded(config, path) for config in configs)]
    faults = []
    for path in ours:
        soul = Soul(blobs.text(git.blob_id(commit.tree, path)))
        for found in find_credentials(soul.text):
            secret = soul.text[found.start : found.end]
            if not any(secret in blobs.text(git.blob_id(parent, path)) for parent in commit.parents):
                message = f"a credential ({found.kind}) entered history; revoke it"
                faults.append(
                    Fault(commit.id, Finding(path, "credential", "error", soul.line_at(found.start), None, message))
                )
                break
    if (ours or "Soul-" in commit.message) and (secrets := find_credentials(commit.message)):
        message = f"the commit message holds a credential ({secrets[0].kind}); revoke it"
        faults.append(Fault(commit.id, Finding(next(iter(ours), ""), "credential", "error", None, None, message)))
    return faults
