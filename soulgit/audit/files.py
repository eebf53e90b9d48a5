"""Whether a commit was entitled to change the guarded files that it changes, by the policy before it."""

from collections.abc import Iterator, Sequence

from soulgit.audit import claims
from soulgit.audit.kept import Edit, Surroundings, could_stay, may_stay
from soulgit.judge.combining import merge_files
from soulgit.policy.cause import KINDS
from soulgit.release import VERSION
from soulgit.soul.finding import Finding
from soulgit.store import layout
from soulgit.store.config import Config
from soulgit.store.contents import Content, Contents, config_at, content_at, content_of, data_of, entries_at, guarded
from soulgit.store.git import Commit, Git
from soulgit.store.patterns import Policy
from soulgit.store.trailers import Trailers

REJUDGED = "rejudged"


def faults(git: Git, commit: Commit, trailers: Trailers, line: Sequence[str], paths: list[str]) -> Iterator[Finding]:
    """`line` has the parents that it changes. A soul is judged here only if the policy is said to have kept it."""
    before = config_at(git, line[0])
    if trailers.is_kept:
        yield from _against_policy(git, commit, trailers, line, paths, before)
        return
    after = config_at(git, commit.id)
    for path in paths:
        file = guarded(before, path) or guarded(after, path)
        if file is None:
            continue
        is_about_it = not trailers.personality or file.personality in (*trailers.personality, trailers.renamed_from)
        objection = _objection(git, commit, trailers if is_about_it else Trailers(), line, path)
        if objection:
            yield Finding(path, objection.rule, objection.severity, None, None, objection.message)


def standing_texts(git: Git, commit: str, personality: str, policy: Policy) -> Contents:
    """The `review` files, soul included. A rule that is in one of them is not lost."""
    reviewed = Policy(tuple(entry for entry in policy.files if entry[1] == "review"))
    entries = entries_at(git, commit, personality, reviewed)
    texts = {name: content_of(git, entries[name]) for name in policy.reviewed(entries)}
    return {layout.SOUL: content_at(git, commit, layout.path_of(personality)), **texts}


def _objection(git: Git, commit: Commit, trailers: Trailers, line: Sequence[str], path: str) -> claims.Objection | None:
    now = content_at(git, commit.id, path)
    if len(line) > 1:
        if _is_merge_of(git, git.merge_base(*line[:2]), line[0], line[1], path, now):
            return None
    elif trailers.proposal and not trailers.branch:
        proposed = claims.proposed_range(git, commit, trailers)
        if trailers.approval in ("partial", "edited") and trailers.approved_by:
            return None
        if proposed and _is_merge_of(git, proposed[0], line[0], proposed[1], path, now):
            return None
        return claims.mismatch(commit, trailers, is_known=proposed is not None)
    return claims.by_source(commit, trailers, len(line) > 1, git.entry(line[0], path) is not None, now is not None)


def _is_merge_of(git: Git, base: str | None, ours: str, theirs: str, path: str, now: Content | None) -> bool:
    old, mine, yours = (data_of(content_at(git, commit, path)) for commit in (base, ours, theirs))
    return merge_files(path, old, mine, yours, prefer_theirs=True)[0] == data_of(now)


def _against_policy(
    git: Git, commit: Commit, trailers: Trailers, line: Sequence[str], paths: list[str], config: Config
) -> Iterator[Finding]:
    personality = next(iter(trailers.personality), "")
    policy = config.policy(personality)
    cause = trailers.cause if trailers.cause in KINDS else "stranger"
    names = {path: layout.split(path) for path in paths}
    own = {path: name for path, (owner, name) in names.items() if owner == personality and policy.tier(name)}
    edits = {
        path: Edit(name, content_at(git, line[0], path), content_at(git, commit.id, path)) for path, name in own.items()
    }
    changed = {edit.name: edit.after for edit in edits.values()}
    others = Surroundings(standing_texts(git, line[0], personality, policy) if edits else {}, changed)
    for path in paths:
        edit = edits.get(path)
        if edit is None or len(commit.parents) > 1 or (edit.name == layout.SOUL and not (edit.before and edit.after)):
            message = "no policy can keep a change to this file"
        elif may_stay(edit, cause, policy, others) == edit.after:
            continue
        elif trailers.judged_by not in ("", VERSION) and could_stay(edit, cause, policy):
            # Judges improve. What one release kept in good faith must not fail the next one's pull or server.
            message = f"soulgit {trailers.judged_by} kept this change, and this release would have asked; read it"
            yield Finding(path, REJUDGED, "warning", None, None, message)
            continue
        else:
            message = f"the policy of that time does not keep this change when its cause is `{cause}`"
        yield Finding(path, "not-allowed", "error", None, None, message)
