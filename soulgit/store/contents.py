"""The guarded files beside a soul, as commits hold them."""

from functools import lru_cache
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.store import layout
from soulgit.store.checkout import EXECUTABLE, PLAIN
from soulgit.store.config import Config, parse_config
from soulgit.store.git import Entry, Git
from soulgit.store.patterns import Policy, Tier, fixed_part

MAX_FILE_BYTES = 16 * 2**20
MAX_FILES = 20_000
"""For each personality."""


class Content(NamedTuple):
    data: bytes
    executable: bool = False

    @property
    def mode(self) -> int:
        return EXECUTABLE if self.executable else PLAIN


Contents = dict[str, Content | None]
"""By name. None is a file that does not exist."""


class Guarded(NamedTuple):
    personality: str
    name: str
    tier: Tier


def data_of(content: Content | None) -> bytes | None:
    return content.data if content else None


def content_of(git: Git, entry: Entry | None) -> Content | None:
    return Content(git.blob(entry.id), entry.mode == EXECUTABLE) if entry else None


def content_at(git: Git, commit: str | None, path: str) -> Content | None:
    return content_of(git, git.entry(commit, path)) if commit else None


def entries_at(git: Git, commit: str, personality: str, policy: Policy) -> dict[str, Entry]:
    """The regular files that a policy guards, by name, without the soul."""
    found: dict[str, Entry] = {}
    for start in {fixed_part(pattern) for pattern, _ in policy.files}:
        path = layout.path_of(personality, start).rstrip("/")
        if tree := git.tree_id(commit, path):
            found |= _entries_below(git, tree, start, policy)
        elif (entry := git.entry(commit, path)) and start != layout.SOUL and policy.tier(start):
            found[start] = entry
    return found


@lru_cache(maxsize=16)
def _entries_below(git: Git, tree: str, folder: str, policy: Policy) -> dict[str, Entry]:
    """Most commits leave most folders as they were, and one sync asks about several commits."""
    prefix = f"{folder}/" if folder else ""
    entries = ((prefix + name, entry) for name, entry in git.entries(tree, "").items())
    plain = ((name, entry) for name, entry in entries if entry.mode in (PLAIN, EXECUTABLE) and name != layout.SOUL)
    return {name: entry for name, entry in plain if policy.tier(name)}


def guarded(config: Config, path: str) -> Guarded | None:
    """What a path of the repository is, if it is a guarded file other than a soul."""
    if not config.policies:
        return None
    personality, name = layout.split(path)
    tier = config.policy(personality).tier(name)
    return Guarded(personality, name, tier) if tier and name != layout.SOUL else None


def config_at(git: Git, commit: str | None) -> Config:
    """For walks through history, where a policy that is missing or spoilt guards nothing."""
    data = git.read(commit, layout.CONFIG) if commit else None
    try:
        return Config() if data is None else parse_config(data)
    except SoulgitError as error:
        if error.code == "newer_format":
            raise
        return Config()
