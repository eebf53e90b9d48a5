"""A workspace's repository: its approved branch, its history and its writer."""

from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store import layout
from soulgit.store.config import Config, parse_config
from soulgit.store.file_history import FileHistory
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
        self.files = FileHistory(git, self.local / "cache" / "files.sqlite")
        self.writer = Writer(git, branch, self.local)

    def tip(self) -> str:
        if tip := self.git.ref(f"refs/heads/{self.branch}"):
            return tip
        hint = f"if it was renamed, correct `branch` in {layout.CONFIG} and commit that; else run `soulgit init`"
        raise SoulgitError("no_branch", f"the approved branch {self.branch} has no commit", hint)

    def config(self, commit: str) -> Config:
        """The policy as it was committed. An uncommitted edit of the file has no say."""
        data = self.git.read(commit, layout.CONFIG)
        return Config(self.branch) if data is None else parse_config(data)

    def config_in_force(self, commit: str) -> tuple[Config, SoulgitError | None]:
        """The newest policy that can be read, and what is wrong with a newer one that got past the hook."""
        fault = None
        while True:
            try:
                return self.config(commit), fault
            except SoulgitError as error:
                parents = self.git.commit(commit).parents
                if error.code not in ("bad_config", "encoding") or not parents:
                    raise
                commit, fault = parents[0], fault or error

    def trailers(self, commit: str) -> Trailers:
        return parse_trailers(self.git.commit(commit).message)

    def personalities(self, commit: str) -> list[str]:
        names = sorted(filter(layout.is_id, self.git.names(commit, layout.PERSONALITIES)))
        ids = dict.fromkeys([layout.MAIN, *names])
        return [name for name in ids if self.git.blob_id(commit, layout.path_of(name))]


def named_branch(git: Git, commit: str) -> str | None:
    """The approved branch, as the policy at this commit has it."""
    data = git.read(commit, layout.CONFIG)
    try:
        return None if data is None else parse_config(data).branch
    except SoulgitError as error:
        if error.code == "newer_format":
            raise
        return None
