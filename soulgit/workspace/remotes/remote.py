"""A git remote, and what this machine remembers of it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.machine.json_file import JsonFile
from soulgit.store import layout
from soulgit.store.files import writing_to
from soulgit.store.git import Git, is_branch_name
from soulgit.store.graph import contains
from soulgit.store.repository import Store
from soulgit.store.transport import TIMEOUT_SECONDS, run_git, without_secrets

CHOSEN = "soulgit.remote"
_HIDDEN = (layout.BLOCKED_REFS, layout.REJECTED_REFS)


class Remote:
    def __init__(self, store: Store, name: str, interactive: bool) -> None:
        self.store, self.name, self._interactive = store, name, interactive
        self.url = url_of(store.git, name) or ""
        self.shown_url = without_secrets(self.url, [self.url])
        self._memory = JsonFile(store.local / "remotes.json")
        self._key = hashlib.sha256(self.url.encode(errors="replace")).hexdigest()[:16]

    @classmethod
    def usual(cls, store: Store, interactive: bool) -> "Remote":
        """The one last pushed to by name or address, else the approved branch's, else `origin`."""
        for name in (store.git.setting(CHOSEN), store.git.setting(f"branch.{store.branch}.remote"), "origin"):
            if name and url_of(store.git, name):
                return cls(store, name, interactive)
        raise SoulgitError("no_remote", "this workspace has no remote", "give it one with `soulgit push URL`")

    @contextmanager
    def fetched(self) -> Iterator[str | None]:
        """Its approved branch's tip. The workspace's own lock stays free, so a slow network stops no other write."""
        from filelock import FileLock

        lock = FileLock(self.store.local / "remote.lock")
        with writing_to(self.store.local):
            self.store.local.mkdir(exist_ok=True)
            try:
                lock.acquire(timeout=TIMEOUT_SECONDS)
            except TimeoutError:
                raise SoulgitError("busy", "another push or pull is running", "try again later") from None
        try:
            self.fetch()
            yield self.store.git.ref(self._mirror(f"refs/heads/{self.store.branch}"))
        finally:
            lock.release()

    def fetch(self) -> None:
        specs = [f"+{space}*:{self._mirror(space)}*" for space in ("refs/heads/", *_HIDDEN)]
        self.git("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--", self.name, *specs)

    def git(self, *arguments: str) -> str:
        return run_git(self.store.git.root, *arguments, interactive=self._interactive, urls=[self.url])

    def proposal_refs(self) -> dict[str, str]:
        """As they were fetched, under the names that they have there."""
        return {
            space + ref.removeprefix(self._mirror(space)): target
            for space in (layout.PROPOSAL_REFS, *_HIDDEN)
            for ref, target in self.store.git.refs(self._mirror(space)).items()
        }

    def track(self, refs: dict[str, str | None]) -> None:
        """After a push: what a fetch would now find."""
        for ref, target in refs.items():
            if (old := self.store.git.ref(self._mirror(ref))) != target:
                self.store.writer.set_ref(self._mirror(ref), target, old)

    def recall(self, fact: str) -> Any:
        return self._memory.read().get(self._key, {}).get(fact)

    def remember(self, **facts: object) -> None:
        with self.store.writer.locked(), self._memory.edit() as memory:
            memory.setdefault(self._key, {}).update(facts)

    def require_continuous(self, theirs: str, ours: str) -> None:
        """Joining a history to its rewritten self would bring back whatever the rewrite took out."""
        git, shared, branch = self.store.git, self.recall("tip"), self.store.branch
        if not shared or contains(git, theirs, ours):
            return
        here, there = contains(git, ours, shared), contains(git, theirs, shared)
        if here and not there:
            cause = f"the history on {self.name} was rewritten or cut: it no longer has {shared[:12]}"
            hint = f"if that was meant, clone it afresh; if not, put it back with `git push {self.name} {branch}`"
            raise SoulgitError("rewritten", cause, hint)
        if there and not here:
            cause = f"the history here was rewritten: {self.name} has {shared[:12]}, and {branch} no longer does"
            hint = f"join them with `git merge {self.name}/{branch}`, or publish the rewrite with git yourself"
            raise SoulgitError("rewritten", cause, hint)

    def _mirror(self, ref: str) -> str:
        if ref.startswith("refs/heads/"):
            return f"refs/remotes/{self.name}/{ref.removeprefix('refs/heads/')}"
        return f"refs/soulgit/remotes/{self.name}/{ref.removeprefix('refs/soulgit/')}"


def url_of(git: Git, name: str) -> str | None:
    return git.setting(f"remote.{name}.url") if is_branch_name(name) else None
