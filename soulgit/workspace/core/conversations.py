"""What a write to a live file does not change: the conversations that had loaded it before."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from soulgit import runtimes
from soulgit.machine.defusing import defused
from soulgit.workspace.core.causes import folder_of
from soulgit.workspace.core.context import Context, FileId
from soulgit.workspace.core.folder import agent_of
from soulgit.workspace.core.guarded_file import GuardedFile

if TYPE_CHECKING:
    from soulgit.runtimes.turns import Conversation

_MOST_NAMED = 5
_LONGEST_NAME = 60


class StillHeld(NamedTuple):
    note: str
    is_certain: bool = False


def still_held(ctx: Context, file: GuardedFile) -> StillHeld | None:
    """After a restore: where the unapproved text lives on, or a general warning if the records cannot tell."""
    link = file.place.link
    warning = link and runtimes.restore_note(link.runtime)
    if not warning or file.state == "retouched":
        return None
    from soulgit.runtimes.turns import conversations_holding

    if not file.live:
        return StillHeld(warning)  # nothing in a prompt shows that a file was missing
    found, trouble = conversations_holding(agent_of(ctx, file.place.id.personality), file.live, file.approved or b"")
    if trouble:
        return StillHeld(warning)
    names = list(dict.fromkeys(map(_name, found)))
    if not names:
        return None
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return StillHeld(f"The unapproved text is still loaded in {', '.join(names)}. Send /new there.", True)


def _name(conversation: "Conversation") -> str:
    chat = defused(conversation.chat, _LONGEST_NAME)
    if conversation.group:
        return " ".join(filter(None, [f"the {conversation.channel} group", chat and f'"{chat}"']))
    if conversation.sender and conversation.sender != conversation.channel:
        return f"the chat with {conversation.sender}"
    return f"the {conversation.channel} session {conversation.session}"


def how_to_apply(ctx: Context, personality: str, names: Iterable[str]) -> list[str]:
    """After a new version of these files: what the creator must do before open conversations have it, if anything."""
    agent = agent_of(ctx, personality)
    if agent.runtime == "file":
        return []
    from soulgit.runtimes.turns import approval_note

    folder = folder_of(ctx, personality)
    for name in names:
        file = agent.soul if FileId(personality, name).is_soul else folder.place(name).file
        if note := approval_note(agent, file):
            return [note]
    return []
