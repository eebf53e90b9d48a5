"""A workspace's repository: its approved branch, its history and its writer."""

from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store import layout
from soulgit.store.config import Config, parse_config
from soulgit.store.git import Git, is_branch_name
from soulgit.store.history import History
from soulgit.store.trailers import Trailers, parse_trailers
from soulgit.store.writer import Writer


class Store:
    def __init__(self, git: Git, branch: str) -> None:
        if not is_branch_name(branch):
            raise SoulgitError("bad_config", f"{branch!r} is not a branch name", f"correct `branch` in {layout.CONFIG}")
        self.git = git
        self.branch = branch
        self.local: Path = git.common_dir / "soulgit"
        """This machine's own state. It is never committed."""
        self.history = History(git, self.local / "cache" / "history.sqlite")
        self.writer = Writer(git, branch, self.local)

    def tip(self) -> str:
        if tip := self.git.ref(f"refs/heads/{self.branch}"):
            return tip
        hint = f"if it was renamed, correct `branch` in {layout.CONFIG}; in a new repository, run `soulgit init`"
        raise SoulgitError("no_branch", f"the approved branch {self.branch} has no commit", hint)

    def config(self, commit: str) -> Config:
        """The policy as it was committed. An uncommitted edit of the file has no say."""
        data = self.git.read(commit, layout.CONFIG)
        return Config(self.branch) if data is None else parse_config(data)

    def trailers(self, commit: str) -> Trailers:
        return parse_trailers(self.git.commit(commit).message)

    def personalities(self, commit: str) -> list[str]:
        names = sorted(filter(layout.is_id, self.git.names(commit, layout.PERSONALITIES)))
        ids = dict.fromkeys([layout.MAIN, *names])
        return [name for name in ids if self.git.blob_id(commit, layout.path_of(name))]
