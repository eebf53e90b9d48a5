"""Every change, judged by the policy that was in force before it. No trailer excuses more than soulgit would."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from soulgit.audit import claims, files
from soulgit.audit.commits import (
    Fault,
    approved_line,
    built_in_soul,
    credentials,
    owner,
    ruling_paths,
)
from soulgit.audit.locked_parts import Locks, joined
from soulgit.audit.upkeep import is_upkeep, same_rules
from soulgit.errors import SoulgitError
from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding, unreadable_finding
from soulgit.soul.merge import changed_sections, merge
from soulgit.soul.policy import lock_findings
from soulgit.soul.schema import Limits
from soulgit.soul.validate import introduced
from soulgit.store import layout
from soulgit.store.config import parse_config
from soulgit.store.git import Commit, Git
from soulgit.store.graph import replay
from soulgit.store.history import History, Progress
from soulgit.store.merges import merges_proposal, proposal_trailers
from soulgit.store.trailers import Trailers, parse_trailers, subject_of


class Audit(NamedTuple):
    faults: list[Fault]
    """Oldest first."""
    renamed: dict[str, str]
    """The id at the start to the id at the tip."""


class _Track(NamedTuple):
    """One soul. It outlives its deletion, so that its locks bind whatever takes its place."""

    identity: tuple[str, str]
    """Its id and the commit when the replay first met it."""
    blob: str
    genesis_blob: str | None
    locks: Locks
    state: Literal["importing", "present", "missing", "retired"] = "present"
    """`retired` is deleted by the creator, and `missing` by anyone else."""

    @property
    def is_there(self) -> bool:
        return self.state in ("importing", "present")


class _State(NamedTuple):
    limits: Limits
    souls: dict[str, _Track]


class _Step(NamedTuple):
    commit: Commit
    trailers: Trailers
    line: list[str]
    """The parents that it changes: for the merge of a proposal, only the first."""
    paths: list[str]
    limits: Limits

    def about(self, name: str) -> "_Step":
        """Trailers speak only for the personalities that they name."""
        named = self.trailers.personality
        return self if not named or name in (*named, self.trailers.renamed_from) else self._replace(trailers=Trailers())


Mended = Callable[[Soul | None, _Track | None], bool]


def audit(git: Git, tip: str, start: str | None = None, progress: Progress | None = None) -> Audit:
    """Judge the commits after `start`, which is taken as it stands."""
    return _Replay(git, start).run(tip, progress)


class _Replay:
    def __init__(self, git: Git, start: str | None) -> None:
        self._git = git
        self._start = start
        self._history = History(git, None)
        self._blobs = self._history.blobs
        self._states: dict[str, _State] = {}
        """Commits from before the workspace was made have none."""
        self._edges: dict[str, tuple[str, ...]] = {}
        self._found: list[tuple[Fault, _Track | None, Mended | None]] = []

    def run(self, tip: str, progress: Progress | None = None) -> Audit:
        git, start = self._git, self._start
        for count, (commit, is_given) in enumerate(replay(git, tip, start), 1):
            if progress and count % 1000 == 0:
                progress("verifying commits", count)
            if not is_given and any(parent in self._states for parent in commit.parents):
                self._states[commit.id] = self._step(commit)
            elif git.blob_id(commit.tree, layout.CONFIG):
                self._states[commit.id] = self._given(commit.id)
                self._scan(commit, [] if is_given else ruling_paths(git, commit.id))
        souls = self._states[tip].souls if tip in self._states else {}
        names = {track.identity: name for name, track in souls.items() if track.is_there}
        line, faults = approved_line(tip, self._edges), []
        for fault, then, mended in self._found:
            path, now = fault.finding.path, None
            if then and (name := names.get(then.identity) or owner(path)) in names.values():
                path, now = layout.path_of(name or "", path.rpartition("/")[2]), souls[name or ""]
            if fault.commit in line or fault.finding.rule == "credential":
                faults.append(fault._replace(corrected=bool(mended and mended(self._text(tip, path), now))))
        return Audit(
            faults, {old: name for (old, met), name in names.items() if met not in self._edges and old != name}
        )

    def _given(self, commit: str) -> _State:
        names = [name for path in ruling_paths(self._git, commit) if (name := layout.owner_of(path))]
        tracks = {name: track for name in names if (track := self._read(commit, name))}
        souls = {name: t._replace(locks=t.locks._replace(assumed=t.identity)) for name, t in tracks.items()}
        limits = self._limits(commit)
        return _State(limits if isinstance(limits, Limits) else Limits(), souls)

    def _step(self, commit: Commit) -> _State:
        git, trailers = self._git, parse_trailers(commit.message)
        line = [parent for parent in commit.parents if parent in self._states]
        if line[0] == commit.parents[0] and merges_proposal(git, commit, trailers):
            line = line[:1]
            trailers = trailers._replace(unlock=(), imported_from="", renamed_from="")
        elif len(line) == 2 and " into proposal/" in subject_of(commit.message):
            # Fast-forwarded after "update branch": the approved line is the second parent.
            branch = proposal_trailers(git, line[0]).branch or "proposal/"
            line, trailers = line[1:], Trailers(branch=branch)
        self._edges[commit.id] = tuple(line)
        paths = sorted({path for parent in line for path in git.changed_paths(parent, commit.id)})
        before = self._states[line[0]]
        step = _Step(commit, trailers, line, paths, before.limits)

        souls = dict(before.souls)
        for other in line[1:]:
            souls = self._states[other].souls | souls
        names = {name for path in paths if (name := owner(path))}
        names.update(souls if len(line) > 1 else ())
        self._follow_rename(step, souls, names)
        upkeep = True
        for name in sorted(names):
            old = souls.get(name)
            new = self._merge(step.about(name), name) if len(line) > 1 else self._change(step.about(name), name, old)
            souls.update({name: new} if new else {})
            upkeep = upkeep and bool(old and new and is_upkeep(self._soul(old), self._soul(new)))
        for name, track in souls.items():
            if track.state == "importing" and not (trailers.imported_from and name in trailers.personality):
                souls[name] = track._replace(state="present")
        if (strays := claims.strays(git, commit, trailers, paths)) and len(line) == 1:
            blob = self._text(commit.id, strays.path)
            self._add(commit, strays, None, lambda text, _: text != blob)
        for finding in files.faults(git, commit, trailers, line, paths):
            self._add_for_file(commit, finding, line[0])
        if len(line) < len(commit.parents) and (loss := claims.left_out(git, self._blobs, commit, line[0])):
            self._add(commit, loss)
        # Plain reflection lines hold no credential, and most commits change nothing else.
        self._scan(commit, [path for path in paths if not (upkeep and layout.owner_of(path))])
        limits = self._policy(step) if layout.CONFIG in paths else before.limits
        return _State(limits, souls)

    def _follow_rename(self, step: _Step, souls: dict[str, _Track], names: set[str]) -> None:
        """It is a rename only if the old soul goes and the new id was free. The text is then judged as any change."""
        old, new = step.trailers.renamed_from, next(iter(step.trailers.personality), "")
        track, ghost = souls.get(old), souls.get(new)
        if not (track and track.is_there and len(step.line) == 1 and claims.is_creators(step.trailers)):
            return
        gone, come = (self._git.blob_id(step.commit.tree, layout.path_of(name)) for name in (old, new))
        if come and not gone and new in names and old != layout.MAIN and (not ghost or ghost.state == "retired"):
            souls[new], souls[old] = track, track._replace(state="retired")
            names.discard(old)

    def _change(self, step: _Step, name: str, old: _Track | None) -> _Track | None:
        commit, trailers = step.commit, step.trailers
        new = self._read(commit.id, name)
        if new is None:
            return self._deletion(step, name, old) if old and old.is_there else old
        if old is None or (
            old.state == "retired" and (trailers.source in ("genesis", "system") or trailers.imported_from)
        ):
            return self._birth(step, name, new, old)
        if old.state == "importing" and trailers.imported_from:
            return new._replace(identity=old.identity, state="importing", locks=old.locks.moved_to(new.locks, ()))
        before, after = self._soul(old), self._soul(new)
        same = old.is_there and old.genesis_blob == new.genesis_blob and self._blobs.read(new.blob)[1]
        if same and is_upkeep(before, after):
            if not (before.same_content(after) or trailers.source):
                self._claim(step, name, old, before, after)
            return old._replace(blob=new.blob, state="present")
        self._claim(step, name, old, before, after)
        self._validate(step, name, new._replace(identity=old.identity), [(before, step.limits)])
        return self._locked(step, name, old, new, [old], [])

    def _merge(self, step: _Step, name: str) -> _Track | None:
        """Each side has been judged already, so what is left is whatever the merge adds to them."""
        sides = [self._states[parent].souls.get(name) for parent in step.line]
        known = [side for side in sides if side]
        new = self._read(step.commit.id, name)
        if not known:
            return self._change(step, name, None)
        fork = self._git.merge_base(*step.line[:2])
        start = self._states.get(fork or "") or (self._given(fork) if fork else None)
        base = start.souls.get(name) if start else None
        if base:
            # A side where the replay began has no record of a soul that it had deleted before.
            known = [side or base._replace(state="retired") for side in sides]
        old, disputed = known[0], list[str]()
        for side in known[1:]:
            if base and not (base.is_there and old.is_there and side.is_there and old.identity[0] == side.identity[0]):
                untouched = old.is_there == base.is_there and is_upkeep(self._soul(base), self._soul(old))
                old = side if untouched else old
                continue
            locks, names = joined(base.locks if base else None, old.locks, side.locks)
            genesis_blob = side.genesis_blob if base and old.genesis_blob == base.genesis_blob else old.genesis_blob
            old, disputed = old._replace(locks=locks, genesis_blob=genesis_blob), disputed + names
        if new is None or not old.is_there:
            return self._change(step, name, old)
        texts = [self._soul(side) for side in known if side.is_there]
        expected, conflicts = texts[0], tuple[str, ...]()
        for text in texts[1:]:
            expected, conflicts = merge(self._soul(base) if base else Soul(""), expected, text)
        after = self._soul(new)
        if conflicts or not is_upkeep(expected, after) or old.genesis_blob != new.genesis_blob:
            self._claim(step, name, old, expected, after)
        if all(side.blob != new.blob for side in known):
            limits = [self._states[parent].limits for parent in step.line]
            self._validate(
                step, name, new._replace(identity=old.identity), [(t, each) for t in texts for each in limits]
            )
        return self._locked(step, name, old, new, known, disputed)

    def _birth(self, step: _Step, name: str, new: _Track, earlier: _Track | None) -> _Track:
        """A soul that people already run is taken with its faults."""
        trailers, soul = step.trailers, self._soul(new)
        if earlier and self._broken(earlier.locks, new.locks):
            message = "this is a new soul under the id of a deleted one, with other locked parts"
            self._add(step.commit, Finding(layout.path_of(name), "recreated", "warning", None, None, message))
        if trailers.imported_from and not (trailers.branch or trailers.proposal):
            return new._replace(state="importing")
        if trailers.source != "genesis" and not (trailers.source == "system" and soul == built_in_soul()):
            self._claim(step, name, new, None, soul)
            self._validate(step, name, new, [(None, step.limits)])
        return new

    def _deletion(self, step: _Step, name: str, old: _Track) -> _Track:
        if name == layout.MAIN:
            finding = Finding(layout.SOUL, "deleted", "error", None, None, "this soul cannot be deleted")
            self._add(step.commit, finding, old, lambda text, _: text is not None)
        else:
            self._claim(step, name, old, self._soul(old), None)
        return old._replace(state="retired" if name != layout.MAIN and claims.is_creators(step.trailers) else "missing")

    def _claim(self, step: _Step, name: str, track: _Track, before: Soul | None, after: Soul | None) -> None:
        """Whether the commit's author could make this change."""
        objection = claims.judge(self._git, self._blobs, step.commit, step.trailers, len(step.line) > 1, before, after)
        if objection is None:
            return
        section = next(iter(changed_sections(before, after)), None) if before and after else None
        finding = Finding(layout.path_of(name), objection.rule, objection.severity, None, section, objection.message)

        def mended(text: Soul | None, _: _Track | None) -> bool:
            if not (text and before and after):
                return text is None if after else text is not None
            if same_rules(before, after):
                return is_upkeep(before, text) and not is_upkeep(before, after)
            return same_rules(merge(after, text, before).soul, text) and not same_rules(after, text)

        self._add(step.commit, finding, track, mended if objection.severity == "error" else None)

    def _validate(self, step: _Step, name: str, new: _Track, pasts: list[tuple[Soul | None, Limits]]) -> None:
        path = layout.path_of(name)
        if not self._blobs.read(new.blob)[1]:
            try:
                Soul.parse(self._git.blob(new.blob))
            except SoulgitError as error:
                finding = unreadable_finding(error, path)
                self._add(step.commit, finding, new, lambda _, now: not now or self._blobs.read(now.blob)[1])
            return
        errors, before, limits = min(
            ((introduced(past, self._soul(new), limits, path), past, limits) for past, limits in pasts),
            key=lambda entry: len(entry[0]),
        )
        for finding in {error.rule: error for error in reversed(errors) if error.rule != "credential"}.values():

            def mended(text: Soul | None, _: _Track | None, rule: str = finding.rule) -> bool:
                return not text or all(error.rule != rule for error in introduced(before, text, limits))

            message = f"committed past the hook: {finding.message}"
            self._add(step.commit, replace(finding, message=message), new, mended)

    def _locked(
        self, step: _Step, name: str, old: _Track, new: _Track, sides: list[_Track], disputed: list[str]
    ) -> _Track:
        """The track after a change. Locks that were broken stay in force, so that putting them back is no error."""
        unlocked = step.trailers.unlock if claims.is_creators(step.trailers) else ()
        broken = [part for part in {*disputed, *self._broken(old.locks, new.locks)} if part not in unlocked]
        if not broken:
            return new._replace(identity=old.identity, locks=old.locks.moved_to(new.locks, unlocked))
        if disputed or all(self._stated(side).parts != new.locks.parts for side in sides):
            for finding in lock_findings(sorted(broken), self._soul(new), layout.path_of(name)):
                how = "its `Soul-Unlock` is not the creator's" if "soul-unlock" in step.commit.message.lower() else ""
                finding = replace(
                    finding, message=f"{finding.message}, {f'and {how}' if how else 'with no `Soul-Unlock`'}"
                )

                def mended(_: Soul | None, now: _Track | None) -> bool:
                    stated = now and self._stated(now)
                    return not (now and stated and (self._broken(now.locks, stated) or disputed))

                self._add(step.commit, finding, old, mended)
        return new._replace(identity=old.identity, locks=old.locks)

    def _broken(self, locks: Locks, now: Locks) -> list[str]:
        """A change may put back what was locked before the replay began, or write down the genesis of that time."""
        broken = locks.broken(now)
        if not (broken and locks.assumed):
            return broken
        name, commit = locks.assumed
        if (past := self._past) and commit in past._states and (track := past._states[commit].souls.get(name)):
            return min(broken, past._broken(track.locks, now), key=len)
        node = self._history.at(name, commit)
        return (
            min(broken, Locks(json.loads(node.locks), self._history.genesis(node)).broken(now), key=len)
            if node
            else broken
        )

    @cached_property
    def _past(self) -> "_Replay | None":
        if self._start is None:
            return None
        past = _Replay(self._git, None)
        past.run(self._start)
        return past

    def _policy(self, step: _Step) -> Limits:
        """The limits from now on. A policy that is missing or unreadable lifts none."""
        commit, limits = step.commit, self._limits(step.commit.id)
        now = self._text(commit.id, layout.CONFIG)
        texts = [self._text(parent, layout.CONFIG) for parent in step.line]
        fork = self._git.merge_base(*step.line[:2]) if len(step.line) > 1 else None
        if fork and now in texts and now != self._text(fork, layout.CONFIG):
            return self._states[step.line[texts.index(now)]].limits
        if isinstance(limits, str):
            finding = Finding(layout.CONFIG, "policy", "error", None, None, limits)
            self._add(
                commit, finding, None, lambda text, _: bool(text and isinstance(_parsed(text.to_bytes()), Limits))
            )
            return step.limits
        if objection := claims.judge_policy(step.trailers):
            finding = Finding(layout.CONFIG, objection.rule, objection.severity, None, None, objection.message)
            self._add(commit, finding, None, (lambda text, _: text != now) if objection.severity == "error" else None)
        return limits

    def _add_for_file(self, commit: Commit, finding: Finding, parent: str) -> None:
        """It counts as corrected once none of the lines that it added is left, and all that it removed are back."""
        before, after = (_lines(self._text(oid, finding.path)) for oid in (parent, commit.id))

        def mended(text: Soul | None, _: _Track | None) -> bool:
            return (after - before).isdisjoint(_lines(text)) and before - after <= _lines(text)

        self._add(commit, finding, None, mended if finding.severity == "error" else None)

    def _scan(self, commit: Commit, paths: list[str]) -> None:
        for fault in credentials(self._git, self._blobs, commit, paths):
            self._add(commit, fault.finding, None, lambda text, _: not (text and find_credentials(text.text)))

    def _add(self, commit: Commit, finding: Finding, track: _Track | None = None, mended: Mended | None = None) -> None:
        self._found.append((Fault(commit.id, finding), track, mended))

    def _read(self, commit: str, name: str) -> _Track | None:
        blob, genesis = (self._git.blob_id(commit, layout.path_of(name, f)) for f in (layout.SOUL, layout.GENESIS))
        if blob is None:
            return None
        return _Track((name, commit), blob, genesis, Locks.of(self._blobs.soul(blob), self._blobs.text(genesis)))

    def _stated(self, track: _Track) -> Locks:
        return Locks.of(self._soul(track), self._blobs.text(track.genesis_blob))

    def _soul(self, track: _Track) -> Soul:
        return self._blobs.soul(track.blob)

    def _text(self, commit: str, path: str) -> Soul | None:
        blob = self._git.blob_id(commit, path) if path else None
        return self._blobs.soul(blob) if blob else None

    def _limits(self, commit: str) -> Limits | str:
        return _parsed(self._git.read(commit, layout.CONFIG))


def _lines(text: Soul | None) -> set[str]:
    return {line for line in (text.unstamped if text else "").splitlines() if line.strip()}


def _parsed(policy: bytes | None) -> Limits | str:
    """Its limits, or what is wrong with it."""
    try:
        return "the policy was removed" if policy is None else parse_config(policy).limits
    except SoulgitError as error:
        return error.message
