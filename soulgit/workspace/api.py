"""`Workspace`: the Python API. Each method imports its job when it is called, so a command loads only what it uses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from soulgit.workspace.core.context import Context, Role
from soulgit.workspace.core.opening import open_context

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from pathlib import Path
    from threading import Event as Flag

    from soulgit.machine.folders import StrPath
    from soulgit.machine.service import Service
    from soulgit.prompt import Layout, Prompt
    from soulgit.results import Event, Proposal, Result, Score, Version
    from soulgit.soul.document import Soul
    from soulgit.soul.model import SoulModel
    from soulgit.store.history import Progress
    from soulgit.store.hooks import HookReport
    from soulgit.workspace.guard.policy import PolicyInfo
    from soulgit.workspace.guard.run import SyncResult
    from soulgit.workspace.guard.settings import Duration, ModeInfo
    from soulgit.workspace.guard.status import Status
    from soulgit.workspace.history.blame import Blame
    from soulgit.workspace.history.scores import Drift
    from soulgit.workspace.history.verify import Verification
    from soulgit.workspace.personalities.listing import Personality
    from soulgit.workspace.personalities.move import Deletion
    from soulgit.workspace.reflecting.evidence import Activity
    from soulgit.workspace.reflecting.reflect import Reflection
    from soulgit.workspace.remotes.results import PullResult, PushResult
    from soulgit.workspace.review.diff import Diff
    from soulgit.workspace.review.editing import GenesisInfo
    from soulgit.workspace.review.validation import Validation
    from soulgit.workspace.setup.adopt import Adoption
    from soulgit.workspace.setup.links import Unlinked
    from soulgit.workspace.setup.report import Setup
    from soulgit.workspace.watch.notices import Notice


class Workspace:
    """A git repository of souls. Get one from `Workspace.open` or `Workspace.init`.

    It prints nothing, asks nothing, and holds no lock between calls. Every refusal is a `SoulgitError`.
    Give each thread an object of its own. Where a method takes a `path`, that names another guarded file than the soul.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    @classmethod
    def open(
        cls,
        path: StrPath | None = None,
        personality: str | None = None,
        *,
        role: Role | None = None,
        progress: Progress | None = None,
        committed: bool = False,
    ) -> Self:
        """Open the workspace at or above `path`. As `role="agent"` it can read, reflect and propose, but not decide.

        Only the committed `soulgit.toml` counts. With `committed`, a spoilt one in the work tree is not even refused.
        """
        return cls(open_context(path, personality, role, progress, committed))

    @property
    def path(self) -> Path:
        return self._context.path

    @property
    def role(self) -> Role:
        return self._context.role

    @property
    def personality(self) -> str:
        """The one that was asked for, else the one chosen with `use`, else `main`, else the only one."""
        return self._context.personality

    def using(self, personality: str | None) -> Self:
        """The same workspace, for another personality."""
        return type(self)(self._context.using(personality))

    def covered(self) -> list[str]:
        """The ids that `status`, `sync` and `proposals` take in: the one that was named, else all."""
        return self._context.covered()

    def modes(self) -> list[ModeInfo]:
        from soulgit.workspace.guard.settings import modes

        return modes(self._context)

    def set_mode(self, mode: str, duration: Duration | None = None) -> list[ModeInfo]:
        """For the personality that was named, else for all. With `duration`, `observe` is a pause of the guard."""
        from soulgit.workspace.guard.settings import set_mode

        return set_mode(self._context, mode, duration)

    def settings(self) -> dict[str, str | bool | None]:
        """Every setting, with None for one that is not set."""
        from soulgit.workspace.guard.settings import settings

        return settings(self._context)

    def configure(self, name: str, value: StrPath | bool | None) -> str | bool | None:
        """Set one setting, or unset it with None. Returns the value as it is stored."""
        from soulgit.workspace.guard.settings import configure

        return configure(self._context, name, value)

    def policy(self) -> PolicyInfo:
        """Which files beside the soul are guarded, and which causes may change a `review` file unasked."""
        from soulgit.workspace.guard.policy import policy_info

        return policy_info(self._context)

    def add_patterns(self, *patterns: str, tier: str | None = None, sign: bool | None = None) -> PolicyInfo:
        """Guard the files that match, by default as `review`. With no pattern, the runtime's usual files."""
        from soulgit.workspace.guard.policy import add_patterns

        return add_patterns(self._context, patterns, tier, sign)

    def remove_patterns(self, *patterns: str, sign: bool | None = None) -> PolicyInfo:
        """The files and their history stay."""
        from soulgit.workspace.guard.policy import remove_patterns

        return remove_patterns(self._context, patterns, sign)

    def set_allowed(self, cause: str, allowed: bool = True, *, sign: bool | None = None) -> PolicyInfo:
        """Whether harmless edits of `review` files are kept when their cause is `owner`, or `schedule`."""
        from soulgit.workspace.guard.policy import set_allowed

        return set_allowed(self._context, cause, allowed, sign)

    def status(self) -> Status:
        from soulgit.workspace.guard.status import status

        return status(self._context)

    def sync(self) -> SyncResult:
        """Keep each unapproved edit as a proposal; then, in `guard` mode, put the approved text back."""
        from soulgit.workspace.guard.sync import sync

        return sync(self._context)

    def watch(
        self,
        *,
        reflect: Duration | None = None,
        remote: Duration | None = None,
        model: str | None = None,
        stop: Flag | None = None,
    ) -> Iterator[Event | Notice]:
        """Sync whenever a file changes, and yield what happens. It guards only while it is being iterated.

        `reflect` and `remote` (pull, then push) are intervals, and the reflections ask `model`.
        Setting `stop` ends it, from any thread.
        """
        from soulgit.workspace.guard.settings import seconds_in
        from soulgit.workspace.watch.watcher import watch

        return watch(self._context, seconds_in(reflect), seconds_in(remote), stop, model)

    def install_watch(
        self, *, reflect: Duration | None = None, remote: Duration | None = None, model: str | None = None
    ) -> Service:
        """Write the systemd user unit or launchd agent that runs `watch`. Nothing is started."""
        from soulgit.workspace.watch.service import install_watch

        return install_watch(self._context, reflect=reflect, remote=remote, model=model)

    def uninstall_watch(self) -> Service:
        """Remove what `install_watch` wrote. A watcher that is running is not stopped."""
        from soulgit.workspace.watch.service import uninstall_watch

        return uninstall_watch(self._context)

    def blame(
        self,
        rev: str | None = None,
        *,
        deleted: bool = False,
        section: str | None = None,
        path: str | None = None,
        grep: str | None = None,
    ) -> list[Blame]:
        """Every rule in file order; with `deleted`, those that were removed or loosened, the latest first.

        `grep` keeps the rules that have all of its words.
        """
        from soulgit.workspace.history.blame import blame

        return blame(self._context, rev, deleted=deleted, section=section, path=path, grep=grep)

    def soul(self, rev: str | None = None, *, path: str | None = None) -> Soul:
        """The approved soul, or the one at `rev`. A credential that plain git let in is masked."""
        from soulgit.workspace.history.log import soul

        return soul(self._context, rev, path=path)

    def read(self, rev: str | None = None, *, path: str | None = None) -> bytes:
        """The same as bytes, which also suits a file that is not text."""
        from soulgit.workspace.history.log import read

        return read(self._context, rev, path=path)

    def show(self, rev: str | None = None, *, path: str | None = None) -> SoulModel:
        """The same as a flat record, with the version, time and alignment that history gives it."""
        from soulgit.workspace.history.log import show

        return show(self._context, rev, path=path)

    def log(
        self,
        limit: int | None = None,
        *,
        section: str | None = None,
        source: str | None = None,
        grep: str | None = None,
        before: int | None = None,
        path: str | None = None,
        all_files: bool = False,
        cause: str | None = None,
        older_than: str | None = None,
    ) -> list[Version]:
        """Versions, newest first. `grep` keeps those where a phrase came or went; `before` pages by number.

        `all_files` gives one line across the guarded files. So does `cause`, which is a kind or a sender's id.
        `older_than` pages any listing: it is the commit of the last version on the page before.
        """
        from soulgit.workspace.history.log import log

        return log(
            self._context,
            limit,
            section=section,
            source=source,
            grep=grep,
            before=before,
            path=path,
            all_files=all_files,
            cause=cause,
            older_than=older_than,
        )

    def version_range(self, *, path: str | None = None) -> tuple[int, int]:
        """The numbers of the first version and the newest."""
        from soulgit.workspace.history.log import version_range

        return version_range(self._context, path)

    def made_in(self, diff: Diff) -> list[int | None]:
        """For each change of a diff between two versions, the version that made it, where one can be named."""
        from soulgit.workspace.history.made_in import made_in

        return made_in(self._context, diff)

    def restore(
        self,
        rev: str,
        *,
        section: str | None = None,
        reason: str | None = None,
        dry_run: bool = False,
        base: str | None = None,
        sign: bool | None = None,
        path: str | None = None,
    ) -> Result:
        """Bring back the text of `rev`, or one section of it. Locked parts and reflection lines stay as they are.

        With `base`, the commit that a preview was shown against, it refuses if the rules have changed since.
        """
        from soulgit.workspace.history.restore import restore

        return restore(
            self._context, rev, section=section, reason=reason, dry_run=dry_run, base=base, sign=sign, path=path
        )

    def revert(
        self,
        rev: str,
        *,
        reason: str | None = None,
        dry_run: bool = False,
        sign: bool | None = None,
        path: str | None = None,
    ) -> Result:
        """Undo what one version changed, and keep the later ones. A conflict with them changes nothing."""
        from soulgit.workspace.history.restore import revert

        return revert(self._context, rev, reason=reason, dry_run=dry_run, sign=sign, path=path)

    def alignment_history(self, since: str | None = None) -> list[Score]:
        """Both scores of every version, oldest first; with `since`, from that version on."""
        from soulgit.workspace.history.scores import alignment_history

        return alignment_history(self._context, since)

    def drift(self, since: str | None = None) -> Drift:
        """How far today is from the genesis, or from `since`, and which versions took it there."""
        from soulgit.workspace.history.scores import drift

        return drift(self._context, since)

    def verify(
        self,
        *,
        strict: bool = False,
        signers: StrPath | None = None,
        since: str | None = None,
        accept_rewrite: bool = False,
    ) -> Verification:
        """Replay every personality's history after `since`. `signers` defaults to this machine's setting."""
        from soulgit.workspace.history.verify import verify

        return verify(self._context, strict=strict, signers=signers, since=since, accept_rewrite=accept_rewrite)

    def undo_rewrite(self) -> list[str]:
        """Merge back the commits that a rewrite dropped, and update the live files. Returns notes on those files."""
        from soulgit.workspace.remotes.undo_rewrite import undo_rewrite

        return undo_rewrite(self._context)

    def personalities(self) -> list[Personality]:
        """`main` first, then by id."""
        from soulgit.workspace.personalities.listing import personalities

        return personalities(self._context)

    def create_personality(
        self,
        id: str,
        *,
        name: str | None = None,
        copy_from: str | None = None,
        text: bytes | str | None = None,
        genesis: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        reason: str | None = None,
    ) -> Personality:
        """Start from `text`, a copy of another, the SOUL.md already in its folder, or else the soul/v1 starter."""
        from soulgit.workspace.personalities.create import create_personality

        return create_personality(
            self._context,
            id,
            name=name,
            copy_from=copy_from,
            text=text,
            genesis=genesis,
            metadata=metadata,
            reason=reason,
        )

    def patch_personality(self, id: str, metadata: Mapping[str, Any]) -> Personality:
        """Merge into `personality.json` as a JSON merge patch does: objects merge, and None removes a key."""
        from soulgit.workspace.personalities.metadata import patch_personality

        return patch_personality(self._context, id, metadata)

    def rename_personality(self, id: str, new_id: str) -> Personality:
        """Its versions, folder, proposals, link and mode go with it."""
        from soulgit.workspace.personalities.move import rename_personality

        return rename_personality(self._context, id, new_id)

    def delete_personality(self, id: str, *, sessions: StrPath | None = None) -> Deletion:
        """One commit, which `restore_personality` undoes. Its conversations in `sessions` move to the backup."""
        from soulgit.workspace.personalities.move import delete_personality

        return delete_personality(self._context, id, sessions=sessions)

    def restore_personality(self, id: str) -> Personality:
        """Undo its latest deletion: versions, files, proposals and sessions come back. A link does not."""
        from soulgit.workspace.personalities.move import restore_personality

        return restore_personality(self._context, id)

    def use(self, id: str) -> Personality:
        """Make it the one meant, on this machine, when none is named."""
        from soulgit.workspace.personalities.listing import use

        return use(self._context, id)

    def prompt(
        self,
        *,
        project: StrPath | None = None,
        layout: Layout = "hermes",
        identity: str = "",
        message: str = "",
        overlay: str = "",
        raw: bool = False,
        session: str | None = None,
        max_chars: int | None = None,
    ) -> Prompt:
        """The layers of the prompt. It writes nothing, unless `session` names a personality that is missing.

        `overlay` is a name from `[overlays]` in soulgit.toml, or else the text itself.
        """
        from soulgit.workspace.personalities.prompt import prompt

        return prompt(
            self._context,
            project=project,
            layout=layout,
            identity=identity,
            message=message,
            overlay=overlay,
            raw=raw,
            session=session,
            max_chars=max_chars,
        )

    @classmethod
    def clone(cls, url: StrPath, path: StrPath | None = None, *, interactive: bool = False) -> Self:
        """Copy a workspace with its proposals and rejections. Links and settings belong to a machine, and stay."""
        from soulgit.workspace.remotes.clone import clone

        return cls.open(clone(str(url), path, interactive))

    def push(self, url: StrPath | None = None, *, interactive: bool = False, with_records: bool = False) -> PushResult:
        """Send the approved branch, proposals and decisions. `url`, or a remote's name, is remembered.

        The first push that would send `record` files to a remote needs `with_records`.
        """
        from soulgit.workspace.remotes.push import push

        return push(self._context, None if url is None else str(url), interactive, with_records)

    def pull(self, *, confirm: str | None = None, interactive: bool = False) -> PullResult:
        """Verify and take in what the remote has, and update the live files. A held pull changes nothing."""
        from soulgit.workspace.remotes.pull import pull

        return pull(self._context, confirm, interactive)

    def approve(
        self,
        id: str,
        *,
        sections: Sequence[str] | None = None,
        changes: Sequence[int] | None = None,
        text: bytes | str | None = None,
        base: str | None = None,
        force: bool = False,
        sign: bool | None = None,
        paths: Sequence[str] | None = None,
        settle: str | None = None,
        reject_rest: str | None = None,
        rejections: Sequence[str] | None = None,
    ) -> Result:
        """Merge exactly the text that has this id. `force` accepts one that the linked runtime would not load.

        `sections`, or `changes` (indexes into `diff(id).changes`), take only those, and the rest becomes the new
        proposal that the result names. `text` is the whole soul as it should be instead; start from `draft(id)`.
        `paths` takes only those files, or says which one `text` is for.
        `settle` is `mine` or `theirs`: whose text a rule that conflicts gets. `reject_rest` is a reason to reject
        what is not taken. With `base` (`diff(id).base`) it refuses if the rules have changed since the review, and
        with `rejections` (the ids in `diff(id).rejections`) if a change that it takes has been rejected since.
        """
        from soulgit.workspace.review.approving import Choice, approve

        choice = Choice(sections, changes, paths, text, settle, reject_rest)
        return approve(self._context, id, choice, base=base, rejections=rejections, force=force, sign=sign)

    def approve_all(
        self,
        *ids: str,
        bases: Mapping[str, str] | None = None,
        rejections: Sequence[str] | None = None,
        reject: Sequence[str] = (),
        reason: str = "",
        force: bool = False,
        sign: bool | None = None,
    ) -> list[Result]:
        """Approve each whole, in this order, and `reject` others for a `reason`. If one is refused, none is decided.

        `bases`, by id, and `rejections` are as for `approve`.
        """
        from soulgit.workspace.review.several import approve_all

        return approve_all(
            self._context,
            ids,
            bases=bases or {},
            rejections=rejections,
            reject=reject,
            reason=reason,
            force=force,
            sign=sign,
        )

    def reopen(self, *ids: str) -> list[Proposal]:
        """Take decisions back, so that their proposals wait again. An approval is reverted, and gets a new id."""
        from soulgit.workspace.history.reopening import reopen

        return reopen(self._context, *ids)

    def draft(
        self, id: str, *, path: str | None = None, text: bytes | str | None = None, base: str | None = None
    ) -> Soul:
        """The file that approving would give, to edit. A rule that conflicts has the proposal's text.

        With `text`, an edit that began at `base`: that edit, with whatever has been approved since.
        """
        from soulgit.workspace.review.drafts import draft

        return draft(self._context, id, path, text, base)

    def review_edit(self, id: str, text: bytes | str, *, path: str | None = None) -> Diff:
        """What `approve(id, text=text)` would do."""
        from soulgit.workspace.review.drafts import review_edit

        return review_edit(self._context, id, text, path)

    def diff(
        self,
        rev: str | None = None,
        other: str | None = None,
        *,
        since: str | None = None,
        meaning: bool | str = False,
        path: str | None = None,
    ) -> Diff:
        """With nothing: approved against live. A proposal: what approving it would do. A version: what it changed.

        `since` compares a revision with today. `meaning` adds the entailment model, or names another.
        """
        from soulgit.workspace.review.diff import diff

        return diff(self._context, rev, other, since=since, meaning=meaning, path=path)

    def reviews(self, *, meaning: bool | str = False) -> list[Diff]:
        """What each waiting proposal would do: those that weaken a rule first, then those to read, oldest first."""
        from soulgit.workspace.review.diff import reviews

        return reviews(self._context, meaning=meaning)

    def second_opinion(self, diff: Diff, model: str, *, endpoint: str | None = None, timeout: float = 120) -> Diff:
        """`diff` as a language model also read it. The model may raise a flag, and lowers none.

        `model` is a name at `endpoint`, or "runtime" for the agent's own. The text of the changes is sent to it.
        """
        from soulgit.workspace.review.second_opinion import read_again

        return read_again(self._context, diff, model, endpoint, timeout)

    def update(
        self,
        section: str,
        *,
        set: str | None = None,
        add: str | None = None,
        remove: str | None = None,
        reason: str,
        source: str = "human",
        create: bool = False,
        sign: bool | None = None,
        path: str | None = None,
    ) -> Result:
        """Set a section, or add or remove one rule (both replace it). The policy picks commit or proposal."""
        from soulgit.workspace.review.editing import update

        return update(
            self._context,
            section,
            set=set,
            add=add,
            remove=remove,
            reason=reason,
            source=source,
            create=create,
            sign=sign,
            path=path,
        )

    def propose(
        self,
        section: str | None = None,
        *,
        set: str | None = None,
        add: str | None = None,
        remove: str | None = None,
        text: bytes | str | None = None,
        reason: str,
        source: str = "agent",
        create: bool = False,
        path: str | None = None,
    ) -> Result:
        """Put an edit of one section, or the whole `text`, on a branch. One with an error is kept as `blocked`."""
        from soulgit.workspace.review.editing import propose

        return propose(
            self._context,
            section,
            set=set,
            add=add,
            remove=remove,
            text=text,
            reason=reason,
            source=source,
            create=create,
            path=path,
        )

    def commit(
        self,
        reason: str,
        *,
        text: bytes | str | None = None,
        base: str | None = None,
        unlock: bool = False,
        sign: bool | None = None,
        path: str | None = None,
    ) -> Result:
        """Record the creator's edit of the live file or the work tree's copy, or `text` if it is given.

        `base` is the revision that `text` was made from; what was approved since is kept.
        """
        from soulgit.workspace.review.editing import commit

        return commit(self._context, reason, text=text, base=base, unlock=unlock, sign=sign, path=path)

    def genesis(self) -> GenesisInfo:
        """What alignment is measured against."""
        from soulgit.workspace.review.editing import genesis

        return genesis(self._context)

    def set_genesis(
        self, text: str | None = None, *, rev: str | None = None, reason: str, sign: bool | None = None
    ) -> Result:
        """Measure from now on against `text`, or against the purpose (else the whole text) at `rev`."""
        from soulgit.workspace.review.editing import set_genesis

        return set_genesis(self._context, text, rev=rev, reason=reason, sign=sign)

    def convert(self, purpose: str = "") -> Result:
        """Propose the same text as soul/v1. A soul with no purpose and no stated genesis needs `purpose`."""
        from soulgit.workspace.review.editing import convert

        return convert(self._context, purpose)

    def proposals(self, all: bool = False) -> list[Proposal]:
        """Those that wait for a decision, oldest first; with `all`, the decided ones too."""
        from soulgit.workspace.review.inbox import list_proposals

        return list_proposals(self._context, all)

    def inbox(self) -> list[list[Proposal]]:
        """Those that wait, gravest first, in groups that say much the same."""
        from soulgit.workspace.review.grouping import inbox

        return inbox(self._context)

    def reject(self, *ids: str, reason: str = "", discard: bool = False) -> list[Proposal]:
        """Keep each text with the reason, so that it is not proposed again. `discard` keeps nothing."""
        from soulgit.workspace.review.inbox import reject

        return reject(self._context, *ids, reason=reason, discard=discard)

    def activity(self, evidence: StrPath | None = None) -> Activity:
        """Read the evidence and change nothing."""
        from soulgit.workspace.reflecting.evidence import activity

        return activity(self._context, evidence)

    def reflect(
        self,
        evidence: StrPath | None = None,
        *,
        dry_run: bool = False,
        model: str | None = None,
        endpoint: str | None = None,
        timeout: float = 120,
    ) -> Reflection:
        """Commit the reflection lines, open at most five proposals, and give an account of the period.

        Only `model` uses the network.
        """
        from soulgit.workspace.reflecting.reflect import reflect

        return reflect(self._context, evidence, dry_run=dry_run, model=model, endpoint=endpoint, timeout=timeout)

    def validate(self, *files: StrPath) -> Validation:
        """By default, every live file. A personality's own file is held to its locks, limits and runtime too."""
        from soulgit.workspace.review.validation import validate_in

        return validate_in(self._context, *files)

    def mcp_snippet(self, runtime: str, command: list[str]) -> tuple[str, str]:
        """The file in which a runtime configures this agent's MCP servers, and the text that makes it run `command`."""
        from soulgit.runtimes import mcp_snippet
        from soulgit.workspace.core.folder import agent_of

        return mcp_snippet(runtime, command, agent_of(self._context, self._context.personality))

    def install_hooks(self) -> HookReport:
        from soulgit.workspace.setup.hooks import install_hooks

        return install_hooks(self._context)

    def uninstall_hooks(self) -> HookReport:
        from soulgit.workspace.setup.hooks import uninstall_hooks

        return uninstall_hooks(self._context)

    @staticmethod
    def install_server_hook(path: StrPath, signers: StrPath | None = None) -> HookReport:
        """Make a bare repository refuse what does not verify. Without `signers` it keeps the file that it had."""
        from soulgit.workspace.setup.hooks import install_server_hook

        return install_server_hook(path, signers)

    @staticmethod
    def uninstall_server_hook(path: StrPath) -> HookReport:
        from soulgit.workspace.setup.hooks import uninstall_server_hook

        return uninstall_server_hook(path)

    def has_hooks(self) -> bool:
        from soulgit.workspace.setup.hooks import has_hooks

        return has_hooks(self._context)

    @classmethod
    def init(
        cls,
        path: StrPath = ".",
        *,
        genesis: str | None = None,
        name: str | None = None,
        address: str | None = None,
        creator: str | None = None,
        constitution: StrPath | None = None,
    ) -> Self:
        """Make `path` a workspace. Souls that are there stay untouched; a workspace that is there is just opened."""
        from soulgit.workspace.setup.init import init

        return cls(init(path, genesis=genesis, name=name, address=address, creator=creator, constitution=constitution))

    def adopt(
        self, path: StrPath | None = None, *, id: str | None = None, genesis: str | None = None, dry_run: bool = False
    ) -> Adoption:
        """Link a runtime's home or a soul file; with no path, every agent found. No file of theirs is changed."""
        from soulgit.workspace.setup.adopt import adopt

        return adopt(self._context, path, id, genesis, dry_run)

    @classmethod
    def adopt_into(
        cls,
        workspace: StrPath | None = None,
        path: StrPath | None = None,
        *,
        id: str | None = None,
        genesis: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Adoption:
        """`adopt`, in the workspace that `open` would find. One is made there if there is none."""
        from soulgit.workspace.setup.adopt import adopt_into

        return adopt_into(workspace, path, id, genesis, dry_run, progress)

    @classmethod
    def set_up(
        cls,
        workspace: StrPath | None = None,
        path: StrPath | None = None,
        *,
        owners: Sequence[str] | None = None,
        reflect: bool = False,
        service: bool = True,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Setup:
        """`adopt_into`, then the plugins, the usual files, the owners, the service and a test message.

        With `owners=None`, it takes those whom the runtimes' configs single out. A step that fails stops no other.
        """
        from soulgit.workspace.setup.run import set_up

        return set_up(workspace, path, owners, reflect, service, dry_run, progress)

    def undo_setup(self, *, dry_run: bool = False) -> Setup:
        """Take out what `set_up` put into the runtimes. The history, the policy and the service stay."""
        from soulgit.workspace.setup.run import undo_setup

        return undo_setup(self._context, dry_run)

    def unlink(self) -> Unlinked:
        """Stop guarding the runtime's file, and leave it as it is. The personality and its history stay."""
        from soulgit.workspace.setup.links import unlink

        return unlink(self._context)
