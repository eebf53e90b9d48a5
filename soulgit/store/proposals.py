"""Proposals as refs: a branch while it waits, a hidden ref when it is blocked or rejected."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import count
from typing import NamedTuple
from weakref import WeakKeyDictionary

from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections
from soulgit.store import layout
from soulgit.store.contents import Content, Contents, config_at, content_at, guarded
from soulgit.store.repository import Store
from soulgit.store.trailers import Trailers, describe, parse_trailers, subject_of

ID_LENGTH = 12
_SPACES = (layout.PROPOSAL_REFS, layout.BLOCKED_REFS, layout.REJECTED_REFS)
_FROZEN: WeakKeyDictionary[Store, dict[str, str]] = WeakKeyDictionary()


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


def refs(store: Store, rejected: bool = True) -> dict[str, str]:
    """Where a crash has left a proposal both its branch and its rejection, the rejection counts."""
    found = _FROZEN[store] if store in _FROZEN else store.git.refs(*_SPACES)
    rejected_ids = {ref.rpartition("/")[2] for ref in found if ref.startswith(layout.REJECTED_REFS)}
    return {
        ref: target
        for ref, target in found.items()
        if (rejected if ref.startswith(layout.REJECTED_REFS) else target[:ID_LENGTH] not in rejected_ids)
    }


def freeze(store: Store) -> None:
    """Read the refs now, and never again through this store. It is for drawing one page, which writes nothing."""
    _FROZEN[store] = store.git.refs(*_SPACES)


def named(among: Mapping[str, str], name: str) -> dict[str, str]:
    """The refs that an id, the start of one, or a branch name may mean."""
    prefix, found = name.strip().lower(), {}
    spellings = f"refs/heads/{name}", layout.BLOCKED_REFS + name.removeprefix("proposal/")
    for ref, target in among.items() if prefix else ():
        if ref.startswith(layout.REJECTED_REFS):
            matches = ref.rpartition("/")[2].startswith(prefix[:ID_LENGTH])
        else:
            matches = target.startswith(prefix) or (ref in spellings and name.startswith("proposal/"))
        if matches:
            found[ref] = target
    return found


def branches(store: Store, personality: str | None = None, rejected: bool = True) -> list[Branch]:
    return read_all(store, refs(store, rejected), personality)


def read_all(store: Store, among: Mapping[str, str], personality: str | None = None) -> list[Branch]:
    """Oldest first. A proposal that has two refs is listed once."""
    tip = store.tip()
    found: dict[str, Branch] = {}
    for ref, target in among.items():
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
        is_plain = git.mode(commit.id, path) is None or git.entry(commit.id, path) or git.tree_id(commit.id, path)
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
    free = _free_name(space, personality, stem, store.git.refs(f"{space}{personality}"))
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


def reject(
    store: Store, rejected: Sequence[Branch], reason: str, who: str, when: datetime, source: str = "human"
) -> list[Branch]:
    """Keep each text, and the reason, where no merge finds them."""
    existing, done = store.git.refs(*_SPACES), []
    for branch in rejected:
        trailers = Trailers(source, reason, (branch.personality,), branch=branch.name, proposal=branch.id)
        trailers = trailers._replace(rejected_by=who)
        message = trailers.message(f"{branch.personality}: reject {branch.id}")
        commit = store.git.write_commit((branch.commit,), {}, message, when)
        ref = f"{layout.REJECTED_REFS}{branch.personality}/{branch.id}"
        done.append(branch._replace(ref=ref, target=commit, rejection=trailers))
    moves = {branch.ref: (branch.target, existing.get(branch.ref)) for branch in done}
    store.writer.set_refs(moves, _refs_to(store, existing, {branch.commit for branch in rejected}))
    return done


def reopen(store: Store, rejected: Sequence[tuple[Branch, bool]]) -> None:
    """Make rejected proposals wait again, under their own ids. Each comes with whether it is blocked."""
    taken = store.git.refs(*_SPACES)
    moves: dict[str, tuple[str, str | None]] = {}
    for branch, blocked in rejected:
        space = layout.BLOCKED_REFS if blocked else layout.PROPOSAL_REFS
        stem = branch.slug if re.fullmatch(r"[\w-]+", branch.slug, re.ASCII) else "change"
        ref = space + _free_name(space, branch.personality, stem, taken)
        taken[ref], moves[ref] = branch.commit, (branch.commit, None)
    store.writer.set_refs(moves, {branch.ref: branch.target for branch, _ in rejected})


def remove(store: Store, *removed: Branch) -> None:
    """Drop every ref to these proposals. A branch that has moved to other text is another proposal, and stays."""
    targets = {target for branch in removed for target in (branch.commit, branch.target)}
    if targets:
        store.writer.set_refs({}, _refs_to(store, store.git.refs(*_SPACES), targets))


def _refs_to(store: Store, among: Mapping[str, str], targets: Collection[str]) -> dict[str, str | None]:
    checked_out = store.git.checked_out()
    return {ref: target for ref, target in among.items() if target in targets and ref not in checked_out}


def _free_name(space: str, personality: str, stem: str, taken: Collection[str]) -> str:
    # A branch called `proposal/main` would leave git no room for `proposal/main/…`.
    folder = f"{personality}-" if f"{space}{personality}" in taken else f"{personality}/"
    used = {ref.removeprefix(space + folder).partition("/")[0] for ref in taken if ref.startswith(space + folder)}
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return folder + next(slug for slug in slugs if slug not in used)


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
