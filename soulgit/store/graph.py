"""Walks of the commit graph that rely on no cache and on no commit's date."""

from collections.abc import Iterator

from soulgit.store.git import Commit, Git


def ancestors(git: Git, tip: str) -> Iterator[Commit]:
    """`tip` and every commit before it, first parents first."""
    seen, stack = {tip}, [tip]
    while stack:
        commit = git.commit(stack.pop())
        yield commit
        stack += [parent for parent in reversed(commit.parents) if parent not in seen]
        seen.update(commit.parents)


def contains(git: Git, tip: str, commit: str) -> bool:
    """Whether `commit`, which need not exist, is `tip` or comes before it."""
    return commit == tip or (git.revision(commit) == commit and git.merge_base(commit, tip) == commit)


def replay(git: Git, tip: str, start: str | None) -> Iterator[tuple[Commit, bool]]:
    """Parents before children. True marks a commit where the walk stops, because it is `start` or comes before it."""
    before: set[str] | None = None
    done: set[str] = set()
    stack: list[tuple[str, Commit | None]] = [(tip, None)]
    while stack:
        oid, commit = stack.pop()
        if oid in done:
            continue
        if commit is None:
            commit = git.commit(oid)
            if oid != start and oid not in (before or ()):
                if start and before is None and len(commit.parents) > 1:
                    # Only a merge can lead round `start`.
                    before = {earlier.id for earlier in ancestors(git, start)}
                stack += [(oid, commit), *((parent, None) for parent in reversed(commit.parents))]
                continue
        done.add(oid)
        yield commit, oid == start or oid in (before or ())
