"""The next step after a refusal, for someone at a page. The library's hints name commands and options."""

from soulgit.errors import SoulgitError

_AGAIN = "start again from the list of agents"
_ADVICE = {
    "ambiguous_id": _AGAIN,
    "blocked": "approve only the changes that are in order, edit the text, or reject the proposal",
    "conflict": "decide on it on its own page, where you can choose between the two texts",
    "credential": "take it out and try again; nothing was written",
    "decided": "its version is in the agent's history, where it can be undone",
    "first_version": "there is nothing to undo",
    "forbidden": "open the creator's link, which the server printed when it started",
    "inseparable": "tick every change of that section, code block or comment, or none; or edit the text",
    "invalid": "leave that change out, or correct the text",
    "locked_part": "leave that change out; a locked part can be changed only from a terminal",
    "no_file": "the file's History page lists its versions",
    "no_live_file": "the next sync puts the approved text back",
    "no_personality": _AGAIN,
    "no_proposal": "it may have been decided elsewhere, or amended and so given a new id",
    "no_reason": "say why, in a few words",
    "no_revision": "the agent's History page lists its versions",
    "no_section": "choose one of the sections that the page lists",
    "no_token": "open the link that `soulgit serve` printed",
    "not_guarded": "the agent's Files page lists what is guarded",
    "runtime_drops": "edit the wording, or tick the box beside the button to approve it all the same",
    "stale": "look at it again, then decide; nothing was written",
}


def for_browser(error: SoulgitError) -> SoulgitError:
    """Trouble with the machine or the repository keeps its hint, because only a terminal can mend it."""
    return SoulgitError(error.code, error.message, _ADVICE.get(error.code, error.hint))
