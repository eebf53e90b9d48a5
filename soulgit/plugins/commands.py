"""`/soul`: what an owner can do from a direct chat. Whatever others wrote is defused before it goes into a reply."""

import re
from collections.abc import Callable

from soulgit.errors import SoulgitError
from soulgit.machine.defusing import defused
from soulgit.plugins.replies import Replies
from soulgit.policy.owners import is_owner
from soulgit.runtimes.plugins import Speaker
from soulgit.soul.evidence import CLI
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.context import Context
from soulgit.workspace.plugin.versions import versions_named

USAGE = """/soul list: what waits for you
/soul show ID: all of a change, and who caused it
/soul approve ID: put it live (several ids: all or none)
/soul reject ID, then a reason if you like
/soul undo ID: take back a kept change, or a decision
/soul undo: the latest changes
/soul status: whether the guard is up"""

_ID = re.compile(r"[0-9a-f]{4,40}")
_RECENT = 5


def answer_command(ctx: Context, speaker: Speaker, words: str) -> str | None:
    """None, and nothing done, for anyone but an owner in a direct chat. `ctx` has the speaker as its approver."""
    # Whatever is typed in a terminal, the agent's shell can type too.
    if speaker.id == CLI or not (speaker.is_direct and is_owner(speaker.id, ctx.machine.owners())):
        return None
    ctx.machine.outbox.is_answering_chat = True
    ctx.machine.outbox.patience = 0
    try:
        return _Command(ctx).run(words)
    except SoulgitError as error:
        return _refusal(error)


class _Command:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._workspace = Workspace(ctx)
        self._replies = Replies(ctx)

    def run(self, words: str) -> str:
        verbs: dict[str, Callable[[list[str]], str]] = {
            "list": self._list,
            "show": self._show,
            "approve": self._approve,
            "reject": self._reject,
            "undo": self._undo,
            "status": self._status,
        }
        verb, *rest = words.split() or ["list"]
        # A message ends with both answers on one line, and a phone copies that line whole.
        if any(word.lower().startswith("/soul") for word in rest):
            return "That is two commands, so nothing was done. Send one of them."
        if _is_id(verb) and not rest:
            return self._show([verb])
        verb = _bare(verb)
        if verb in ("approve", "reject", "show") and not rest:
            return f"Nothing was changed. Say which change to {verb}.\n\n{self._list([])}"
        if verb not in verbs:
            return USAGE
        return verbs[verb](rest)

    def _list(self, words: list[str]) -> str:
        return self._replies.waiting([proposal for group in self._workspace.inbox() for proposal in group])

    def _status(self, words: list[str]) -> str:
        return self._replies.status(self._workspace.status())

    def _show(self, words: list[str]) -> str:
        page = 1
        if len(words) == 2 and re.fullmatch("[0-9]{1,3}", words[1]):
            page = int(words.pop())
        name = _one_id(words, "show")
        workspace, rev = self._workspace, name
        if version := self._version(name):
            workspace, rev = workspace.using(version[1]), version[0]
        elif not any(proposal.id.startswith(name) for proposal in workspace.proposals(all=True)):
            raise _unknown(name)
        return self._replies.change(workspace.diff(rev), name, page)

    def _approve(self, words: list[str]) -> str:
        ids = _only_ids(words, "approve")
        self._require_unsigned("approve")
        return self._replies.approved(self._workspace.approve_all(*ids, sign=False))

    def _reject(self, words: list[str]) -> str:
        """A reason can begin with a word like "dead", so only the first word is sure to be an id."""
        ids, rest = _only_ids(words[:1], "reject"), words[1:]
        waiting = [proposal.id for proposal in self._workspace.proposals()]
        while rest and _is_id(rest[0]) and any(id.startswith(_bare(rest[0])) for id in waiting):
            ids.append(_bare(rest.pop(0)))
        if rest and _is_id(rest[0]) and not rest[0].isalpha() and len(rest) == 1:
            raise _unknown(_bare(rest[0]))
        return self._replies.rejected(self._workspace.reject(*ids, reason=" ".join(rest)))

    def _undo(self, words: list[str]) -> str:
        if not words:
            logs = [self._workspace.using(name).log(_RECENT, all_files=True) for name in self._workspace.covered()]
            versions = sorted((version for log in logs for version in log), key=lambda version: version.time)
            return self._replies.recent([version for version in versions if version.approval or version.proposal])
        name = _one_id(words, "undo")
        if version := self._version(name):
            self._require_unsigned("undo")
            commit, personality = version
            reason = f"revert {commit[:12]}, as {self._ctx.approver} asked in chat"
            return self._replies.undone(self._workspace.using(personality).revert(commit, reason=reason, sign=False))
        decided = [proposal for proposal in self._workspace.proposals(all=True) if proposal.id.startswith(name)]
        if not decided:
            raise _unknown(name)
        was_live = any(proposal.state == "approved" for proposal in decided)
        if was_live:
            self._require_unsigned("undo")
        return self._replies.reopened(self._workspace.reopen(name), was_live)

    def _version(self, name: str) -> tuple[str, str] | None:
        """Its commit and personality. An approved proposal's own commit is no version."""
        versions = versions_named(self._ctx, name)
        proposals = [proposal.id for proposal in self._workspace.proposals(all=True) if proposal.id.startswith(name)]
        matches = {*(commit[:12] for commit in versions), *proposals}
        if len(matches) > 1:
            cause = f"{name} could be {' or '.join(sorted(matches))}"
            raise SoulgitError("ambiguous_id", cause, "give more of the id")
        return next(iter(versions.items()), None)

    def _require_unsigned(self, action: str) -> None:
        if self._ctx.machine.setting("signers"):
            cause = f"signers is set, so a change needs your signature, and a chat message cannot {action} one"
            raise SoulgitError("needs_signature", cause, "do it with soulgit where your key is")


def _bare(word: str) -> str:
    """A phone's keyboard adds capitals and a full stop."""
    return word.strip(".,;:!'\"`“”‘’").lower()


def _is_id(word: str) -> bool:
    return _ID.fullmatch(_bare(word)) is not None


def _only_ids(words: list[str], verb: str) -> list[str]:
    words = [part for word in words for part in word.split(",") if part]
    if not words:
        raise SoulgitError("usage", f"say which change to {verb}", "")
    for word in words:
        if not _is_id(word):
            raise SoulgitError("usage", f"{word[:40]} is not an id, which is 4 or more of 0-9 and a-f", "")
    return [_bare(word)[:12] for word in words]


def _one_id(words: list[str], verb: str) -> str:
    ids = _only_ids(words, verb)
    if len(ids) > 1:
        raise SoulgitError("usage", f"{verb} takes one id at a time", "")
    return ids[0]


def _unknown(name: str) -> SoulgitError:
    return SoulgitError("usage", f"no change has the id {name}", "")


def _refusal(error: SoulgitError) -> str:
    """An error can quote a rule. Its hint is for a terminal, so the usual ones get the chat's own."""
    hint = defused(error.hint)
    if error.code in ("usage", "no_proposal"):
        hint = "/soul list shows what waits, and /soul help what you can send."
    return f"Nothing was changed: {defused(error.message)}.\n{hint}"
