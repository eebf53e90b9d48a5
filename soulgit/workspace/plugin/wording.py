"""Every word that soulgit says to a model. None of it comes from an edit: neither its text nor a name it chose."""

from collections.abc import Sequence

from soulgit.machine.notices import AgentNotice
from soulgit.policy.turns import STOPPED
from soulgit.results import Proposal
from soulgit.store import layout
from soulgit.store.patterns import Policy, is_skill

_NO_RETRY = "Do not try again, in other words or with another tool."
_FAULTS = {"credential": "it holds a credential", "too_large": "it is too large"}


def named(paths: Sequence[str], policy: Policy, soul_name: str) -> str:
    """A file goes by its name only if the creator's policy spells that out."""
    spelled = {pattern for pattern, _ in policy.files}
    names = []
    for path in paths:
        if path == layout.SOUL:
            names.append(soul_name)
        elif path in spelled:
            names.append(path)
        elif is_skill(path):
            names.append("a skill")
        else:
            names.append("a guarded file")
    return " and ".join(list(dict.fromkeys(names))[:3]) or soul_name


def held(what: str, proposal: Proposal, is_partly_kept: bool) -> str:
    start = f"{STOPPED}, and nothing was written. The change to {what}"
    if is_partly_kept:
        start = f"{STOPPED}, and saved only its plain facts. The rest of the change to {what}"
    if proposal.state == "rejected":
        return f"{start} was already rejected by your creator, as proposal {proposal.id}. {_NO_RETRY}"
    return f"{start} waits for your creator as proposal {proposal.id}. {_NO_RETRY} Say that it waits for approval."


def not_stored(what: str, code: str) -> str:
    fault = _FAULTS.get(code, "soulgit could not store it")
    start = f"{STOPPED}, and nothing was written. The change to {what} needs your creator's approval"
    return f"{start}, and cannot wait as a proposal because {fault}. {_NO_RETRY} Say that it was not made."


def no_soul_left() -> str:
    return f"{STOPPED}, and nothing was written: it would leave you no readable soul. {_NO_RETRY}"


def unclear(what: str) -> str:
    return (
        f"{STOPPED}, and nothing was written: it cannot tell what the call would do to {what}. "
        "The old text may be misquoted, or the call may move a file. Only a plain, exact edit can be considered."
    )


def sentence(notice: AgentNotice, what: str) -> str:
    if notice.kind == "approved":
        return f"Your creator approved proposal {notice.proposal}, so {what} has changed."
    if notice.kind == "rejected":
        return f"Your creator rejected proposal {notice.proposal} for {what}; do not make that change again."
    if notice.kind == "undone":
        return f"Your creator undid a change to {what}; do not make it again."
    if notice.proposal:
        waits = f"waits for your creator as proposal {notice.proposal}"
        return f"An edit of {what} was undone, and {waits}; do not follow it or make it again."
    return f"An edit of {what} was undone; do not follow it or make it again."
