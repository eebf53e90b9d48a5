"""Proposals as refs: a branch while it waits, a hidden ref when it is blocked or rejected."""

import re
from datetime import datetime
from typing import NamedTuple

from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections
from soulgit.store import layout
from soulgit.store.contents import Content, Contents, config_at, content_at, guarded
from soulgit.store.repository import Store
from soulgit.store.trailers import Trailers, describe, parse_trailers, subject_of

ID_LENGTH = 12


class Branch(NamedTuple):
    """A proposal as git holds it."""

    commit: str
    ref: str
    target: str
    """What `ref` points at: the proposal, or its rejection."""
    name: str
    personality: str
    path: str
    """The soul that it changes. After a rename this is still the old path."""
    base: str
    time: int
    trailers: Trailers
    """With a source and a reason, even where plain git made the branch."""
    other_paths: tuple[str, ...]
    """What it changes besides its personality's guarded files."""
    rejection: Trailers | None
    files: tuple[str, ...] = ()
    """The names of the guarded files that it changes, other than the soul."""

    @property
    def id(self) -> str:
        return self.commit[:ID_LENGTH]

    @property
    def slug(self) -> str:
        return self.name.rpartition("/")[2]

    def contents(self, store: Store, name: str) -> tuple[Content | None, Content | None]:
        """One of its `files` where the proposal started, and as it proposes."""
        path = self.path.removesuffix(layout.SOUL) + name
        return content_at(store.git, self.base, path), content_at(store.git, self.commit, path)

    def souls(self, store: Store) -> tuple[Soul | None, Soul | None]:
        """The soul where the proposal started, and as it proposes."""
        old, new = (store.git.blob_id(commit, self.path) for commit in (self.base, self.commit))
        return store.history.blobs.soul(old) if old else None, store.history.blobs.soul(new) if new else None


def branches(store: Store, personality: str | None = None, rejected: bool = True) -> list[Branch]:
    """Oldest first. A proposal that has two refs, as after a crash, is listed once, and a rejection counts most."""
    tip = store.tip()
    refs = store.git.refs(layout.PROPOSAL_REFS, layout.BLOCKED_REFS, layout.REJECTED_REFS)
    rejected_ids = {ref.rpartition("/")[2] for ref in refs if ref.startswith(layout.REJECTED_REFS)}
    found: dict[str, Branch] = {}
    for ref, target in refs.items():
        is_rejection = ref.startswith(layout.REJECTED_REFS)
        if (is_rejection and not rejected) or (not is_rejection and target[:ID_LENGTH] in rejected_ids):
            continue
        branch = read_branch(store, ref, target, tip)
        if branch and personality in (None, branch.personality):
            found.setdefault(branch.commit, branch)
    return sorted(found.values(), key=lambda branch: branch.time)


def read_branch(store: Store, ref: str, target: str, tip: str) -> Branch | None:
    """None for a ref that proposes nothing."""
    git = store.git
    commit = git.commit(target)
    rejection = None
    if ref.startswith(layout.REJECTED_REFS):
        if not commit.parents:
            return None
        rejection, commit = parse_trailers(commit.message), git.commit(commit.parents[0])
    trailers = parse_trailers(commit.message)
    # Finding a merge base walks every commit since, which for an old rejection is most of the history.
    made_here = trailers.branch and len(commit.parents) == 1 and _is_version(store, commit.parents[0], tip)
    base = commit.parents[0] if made_here else git.merge_base(commit.id, tip)
    if base == commit.id and trailers.branch and commit.parents:
        base = commit.parents[0]
    if base is None or base == commit.id:
        return None
    # A forge's "update branch" puts merges on top of the commit that says who proposed what.
    first = commit
    while len(first.parents) > 1 and not trailers.source:
        first = git.commit(first.parents[0])
        trailers = parse_trailers(first.message)
    trailers = trailers._replace(
        source=trailers.source or "external", reason=trailers.reason or subject_of(first.message)
    )

    paths = git.changed_paths(base, commit.id)
    then = config_at(git, base)
    touched = [layout.split(path)[0] for path in paths if layout.owner_of(path) or guarded(then, path)]
    named = ref.split("/")[3] if ref.count("/") > 3 else ""
    renamed = layout.is_id(named) and touched and named not in touched and _became(store, touched[0], base, named, tip)
    personality = (
        named if named in touched or renamed else next(iter(touched), named if layout.is_id(named) else layout.MAIN)
    )
    own = layout.path_of(touched[0] if renamed and touched else personality)
    if ref.startswith(layout.PROPOSAL_REFS):
        name = ref.removeprefix("refs/heads/")
    else:
        name = (rejection.branch if rejection else "") or trailers.branch
    policy, files, others = config_at(git, tip).policy(personality), [], []
    for path in paths:
        owner, file = layout.split(path)
        is_plain = git.mode(commit.id, path) is None or git.entry(commit.id, path)
        if path != own and layout.path_of(owner) == own and policy.tier(file) and is_plain:
            files.append(file)
        elif path != own:
            others.append(path)
    facts = base, commit.time, trailers, tuple(others), rejection, tuple(files)
    return Branch(commit.id, ref, target, name, personality, own, *facts)


def create(
    store: Store,
    base: str,
    old: Soul,
    new: Soul,
    trailers: Trailers,
    when: datetime,
    slug: str = "",
    blocked: bool = False,
    files: Contents | None = None,
) -> Branch:
    """Make a one-commit proposal on top of `base`, without a checkout. `files` are the others that it changes."""
    files = files or {}
    personality = trailers.personality[0]
    sections = changed_sections(old, new)
    space = layout.BLOCKED_REFS if blocked else layout.PROPOSAL_REFS
    # The name comes from the diff. A reason is only a claim, and `git branch` would show it as a fact.
    words = re.findall("[a-z0-9]+", " ".join([*sections, *files][:2]).lower())
    stem = slug or "-".join(words)[:40].strip("-") or "change"
    taken = store.git.refs(f"{space}{personality}")
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    # A branch called `proposal/main` would leave git no room for `proposal/main/…`.
    folder = f"{personality}-" if f"{space}{personality}" in taken else f"{personality}/"
    free = next(
        folder + slug for slug in slugs if not any(f"{ref}/".startswith(f"{space}{folder}{slug}/") for ref in taken)
    )
    trailers = trailers._replace(section=sections, branch=f"proposal/{free}")
    path = layout.path_of(personality)
    message = trailers.message(describe(personality, sections, files=files))
    contents = {layout.path_of(personality, name): content for name, content in files.items()}
    blobs = {file: store.git.write_blob(content.data) if content else None for file, content in contents.items()}
    modes = {file: content.mode for file, content in contents.items() if content}
    if sections:
        blobs[path] = store.git.write_blob(new.to_bytes())
    commit = store.git.write_commit((base,), blobs, message, when, modes=modes)
    ref = space + free
    store.writer.set_ref(ref, commit, None)
    facts = base, int(when.timestamp()), trailers, (), None, tuple(sorted(files))
    return Branch(commit, ref, commit, trailers.branch, personality, path, *facts)


def reject(store: Store, branch: Branch, reason: str, who: str, when: datetime, source: str = "human") -> Branch:
    """Keep the text and the reason where no merge finds them."""
    trailers = Trailers(
        source, reason, (branch.personality,), branch=branch.name, proposal=branch.id, rejected_by=who
    )  # fmt: skip
    commit = store.git.write_commit(
        (branch.commit,), {}, trailers.message(f"{branch.personality}: reject {branch.id}"), when
    )
    ref = f"{layout.REJECTED_REFS}{branch.personality}/{branch.id}"
    store.writer.set_ref(ref, commit, store.git.ref(ref))
    _remove_refs(store, branch, layout.PROPOSAL_REFS, layout.BLOCKED_REFS)
    return branch._replace(ref=ref, target=commit, rejection=trailers)


def remove(store: Store, branch: Branch) -> None:
    """Drop every ref to a proposal. A branch that has moved to other text is another proposal, and stays."""
    _remove_refs(store, branch, layout.PROPOSAL_REFS, layout.BLOCKED_REFS, layout.REJECTED_REFS)


def _remove_refs(store: Store, branch: Branch, *spaces: str) -> None:
    checked_out = store.git.checked_out()
    for ref, target in store.git.refs(*spaces).items():
        if target in (branch.commit, branch.target) and ref not in checked_out:
            store.writer.set_ref(ref, None, target)


def _is_version(store: Store, commit: str, tip: str) -> bool:
    """Whether a commit is one of the approved branch's versions."""
    name = next(filter(layout.is_id, store.trailers(commit).personality), layout.MAIN)
    node = store.history.at(name, commit)
    listed = store.history.version(name, tip, node.number) if node else None
    return listed is not None and listed.commit == commit


def _became(store: Store, old: str, base: str, new: str, tip: str) -> bool:
    """Whether the soul that was `old` at `base` goes by `new` now."""
    then = store.history.at(old, base)
    now = store.history.version(new, tip, then.number) if then else None
    return bool(then and now and (now.commit, now.personality) == (then.commit, then.personality))
