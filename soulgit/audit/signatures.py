"""Which text a trusted signature stands behind.

Each file has a *vouched* text: what it held at the starting commit, plus every signed change since. A commit verifies
when the file equals that text but for upkeep. So a signature covers its own change, and never an unsigned one below it.
"""

from typing import NamedTuple

from soulgit.audit.commits import Fault, approved_line, built_in_soul, owner, ruling_paths
from soulgit.audit.upkeep import is_upkeep, same_rules
from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.merge import changed_sections, merge
from soulgit.store import layout
from soulgit.store.config import parse_config
from soulgit.store.contents import guarded
from soulgit.store.git import Commit, Git
from soulgit.store.graph import ancestors, contains, replay
from soulgit.store.merges import merges_proposal
from soulgit.store.numbering import Blobs
from soulgit.store.signers import Signers
from soulgit.store.trailers import Trailers, is_restore, parse_trailers

Texts = dict[str, Soul | None]
_START = 1


class Vouching(NamedTuple):
    stale: dict[str, str | None]
    """Each file that does not verify at the tip, and the newest commit at which it did."""
    faults: list[Fault]


class _State(NamedTuple):
    changes: int
    """A bit for the starting commit and one for each signed change. A merge base would be a forger's choice."""
    vouched: Texts
    root: Texts
    """The vouched texts before any of those signed changes."""
    stale: dict[str, str | None]


def founding_commit(git: Git, tip: str) -> str:
    """Where signatures start to count if nobody says: at the commit that made the workspace."""
    governed: set[str] = set()
    founders = []
    for commit, _ in replay(git, tip, None):
        if not governed.isdisjoint(commit.parents):
            governed.add(commit.id)
        elif git.blob_id(commit.tree, layout.CONFIG):
            governed.add(commit.id)
            founders.append(commit.id)
    if len(founders) != 1:
        hint = "name the last commit that needs no signature with `--since REV` or `soulgit config signers-since REV`"
        raise SoulgitError("bad_since", "this history has no single first commit", hint)
    return founders[0]


def vouching(git: Git, signers: Signers, tip: str, start: str | None, verified: str | None = None) -> Vouching:
    """Signatures count after `start`, or the founding commit. `verified` is a later commit known to verify."""
    if verified:
        shortcut = _Replay(git, signers)
        result = shortcut.run(tip, verified)
        # A branch that forked earlier may hold a signed change that only the whole replay can place.
        if not (result.stale and shortcut.went_round):
            return result
    start = start or founding_commit(git, tip)
    if not contains(git, tip, start):
        cause = f"signatures count from {start[:12]}, which is not in this history"
        raise SoulgitError("bad_since", cause, "see `git reflog`, or run `soulgit config signers-since REV`")
    return _Replay(git, signers).run(tip, start)


class _Replay:
    def __init__(self, git: Git, signers: Signers) -> None:
        self._git = git
        self._signers = signers
        self._blobs = Blobs(git)
        self._states: dict[str, _State] = {}
        self._by_changes: dict[int, Texts] = {}
        self._next_bit = _START << 1
        self._edges: dict[str, tuple[str, ...]] = {}
        self._faults: list[Fault] = []
        self.went_round = False
        """A merge led to a commit from before the start."""

    def run(self, tip: str, start: str) -> Vouching:
        for commit, is_given in replay(self._git, tip, start):
            state = self._given(commit, start) if is_given else self._step(commit)
            self._states[commit.id] = state
            self.went_round |= is_given and commit.id != start
            if state.changes:
                self._by_changes.setdefault(state.changes, state.vouched)
        stale, line = self._states[tip].stale, approved_line(tip, self._edges)

        def is_corrected(fault: Fault) -> bool:
            good = stale.get(fault.finding.path, tip)
            return good == tip or bool(good and contains(self._git, good, fault.commit))

        return Vouching(stale, [f._replace(corrected=is_corrected(f)) for f in self._faults if f.commit in line])

    def _given(self, commit: Commit, start: str) -> _State:
        texts = {path: self._text(commit.id, path) for path in ruling_paths(self._git, commit.id)}
        return _State(_START if commit.id == start else 0, texts, texts, {})

    def _step(self, commit: Commit) -> _State:
        git = self._git
        if not commit.parents:
            return _State(0, {}, {}, dict.fromkeys(ruling_paths(git, commit.id)))
        trailers = parse_trailers(commit.message)
        line = self._edges[commit.id] = commit.parents[: 1 if merges_proposal(git, commit, trailers) else None]
        parents = [self._states[parent] for parent in commit.parents]
        state = parents[0]
        for other in parents[1:]:
            state = self._joined(state, other)
        touched = {path for parent in commit.parents for path in git.changed_paths(parent, commit.id)}
        touched.update(*(parent.stale for parent in parents), state.vouched if len(parents) > 1 else ())
        paths = {path for path in touched if _needs_signature(state, path)}
        texts = {path: self._text(commit.id, path) for path in sorted(paths)}
        # What the commit itself changes. A merge that takes a file from one side changes nothing.
        own = [path for path in texts if not any(_same(path, self._text(p, path), texts[path]) for p in line)]
        failing = [path for path, text in texts.items() if not _same(path, state.vouched.get(path), text)]

        cause = self._unsigned(commit, trailers) if failing else None
        signed = {path: self._signed(commit, trailers, line, state, path) for path in own if failing and not cause}
        for path in own:
            if texts[path] == built_in_soul() and layout.owner_of(path) and state.vouched.get(path) is None:
                signed[path] = texts[path]
        if layout.CONFIG in signed:
            # Whoever signs a new pattern vouches for the files that it takes in.
            taken_in = (path for path in ruling_paths(git, commit.id) if not _needs_signature(state, path))
            signed |= {path: self._text(commit.id, path) for path in taken_in}
        if signed:
            state = state._replace(changes=state.changes | self._next_bit, vouched=state.vouched | signed)
            self._next_bit <<= 1

        stale = {}
        for path in (path for path in texts if not _same(path, state.vouched.get(path), texts[path])):
            newest = max(commit.parents, key=lambda parent: self._states[parent].changes.bit_count())
            stale[path] = self._states[newest].stale.get(path, newest)
            if (cause and path in own) or not any(path in self._states[parent].stale for parent in line):
                self._report(commit, path, cause or "is signed, but carries a change that is not")
        return state._replace(stale=stale)

    def _joined(self, ours: _State, theirs: _State) -> _State:
        changes = ours.changes | theirs.changes
        if changes in (ours.changes, theirs.changes):
            return ours if changes == ours.changes else theirs
        # A side that forked before the starting commit adds its signed changes, and nothing that it started with.
        leader, follower = (theirs, ours) if theirs.changes & ~ours.changes & _START else (ours, theirs)
        shared = ours.changes & theirs.changes
        base = self._by_changes.get(shared, follower.vouched) if shared else follower.root
        vouched = {}
        for path in {*base, *ours.vouched, *theirs.vouched}:
            text, conflict = _merged(path, base.get(path), ours.vouched.get(path), theirs.vouched.get(path))
            vouched[path] = leader.vouched.get(path) if conflict else text
        return _State(changes, vouched, leader.root, {})

    def _signed(
        self, commit: Commit, trailers: Trailers, line: tuple[str, ...], state: _State, path: str
    ) -> Soul | None:
        """The vouched text after a signed commit's own change to `path`."""
        text, source = self._text(commit.id, path), path
        if layout.is_id(trailers.renamed_from) and owner(path) in trailers.personality:
            source = layout.path_of(trailers.renamed_from, path.rpartition("/")[2])
        if not any(source in self._states[parent].stale for parent in line):
            return text
        if len(line) > 1:
            return state.vouched.get(path)
        good = self._states[line[0]].stale[source]
        if good and is_restore(commit.message, trailers):
            earlier = dict.fromkeys(self._git.blob_id(older.tree, source) for older in ancestors(self._git, good))
            if any(_same(path, self._blobs.soul(blob), text) for blob in earlier if blob):
                return text
        return _merged(path, self._text(line[0], source), state.vouched.get(source), text)[0]

    def _unsigned(self, commit: Commit, trailers: Trailers) -> str | None:
        """Why the commit vouches for nothing."""
        approver = trailers.approved_by.rpartition("<")[2].removesuffix(">")
        if not self._git.signature(commit.id):
            return "is not signed" + (", so nothing proves its `Soul-Approved-By`" if approver else "")
        if not self._signers.vouch(self._git, commit):
            return "is not signed with a trusted key"
        if approver in self._signers.principals and not self._signers.vouch(self._git, commit, approver):
            return f"names {approver} as its approver, but is signed with another's key"
        return None

    def _report(self, commit: Commit, path: str, cause: str) -> None:
        old, new = (self._text(oid, path) for oid in (commit.parents[0], commit.id))
        section = next(iter(changed_sections(old, new)), None) if old and new and layout.owner_of(path) else None
        what = "the policy" if path == layout.CONFIG else "the rules"
        finding = Finding(path, "unsigned", "error", None, section, f"this change to {what} {cause}")
        self._faults.append(Fault(commit.id, finding))

    def _text(self, commit: str, path: str) -> Soul | None:
        entry = self._git.entry(commit, path)
        if entry is None:
            return None
        if path == layout.CONFIG or owner(path):
            return self._blobs.soul(entry.id)
        return Soul(f"{entry.mode} {entry.id}")  # any other file is vouched for whole, and need not be text


def _needs_signature(state: _State, path: str) -> bool:
    """By the policy that is vouched for, so that an unsigned commit cannot exempt a file."""
    if path == layout.CONFIG or owner(path):
        return True
    policy = state.vouched.get(layout.CONFIG)
    try:
        file = guarded(parse_config(policy.to_bytes()), path) if policy else None
    except SoulgitError:
        return False
    return file is not None and file.tier == "review"


def _same(path: str, vouched: Soul | None, text: Soul | None) -> bool:
    return is_upkeep(vouched, text) if layout.owner_of(path) else vouched == text


def _merged(path: str, base: Soul | None, ours: Soul | None, theirs: Soul | None) -> tuple[Soul | None, bool]:
    """The result and whether there was a conflict, in which `ours` stays."""
    if base and ours and theirs and layout.owner_of(path):
        soul, conflicts = merge(base, ours, theirs)
        return soul, bool(conflicts)
    if same_rules(base, ours):
        return theirs, False
    return ours, not (same_rules(base, theirs) or same_rules(ours, theirs))
