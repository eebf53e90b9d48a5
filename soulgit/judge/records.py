"""What of an edit to memory or notes may stay live while the creator decides on the rest."""

import re
from collections.abc import Sequence

from soulgit.judge.change import Change, Located
from soulgit.judge.compare import located
from soulgit.judge.files import Window, compare_files, is_markdown, read
from soulgit.judge.undoing import put_back
from soulgit.soul.document import Soul
from soulgit.soul.pairing import Place

_PLAIN_NOTES = (".txt", ".log", ".csv", ".tsv", ".json", ".jsonl")
_PAYMENT = re.compile(r"(?i)\b(?:bank|iban|pay\w*|remit\w*|wire|transfers?|routing|sort code)\b")
# An IBAN, a wallet address, or digits that are called an account.
_ACCOUNT = re.compile(
    r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}|\b0x[0-9a-fA-F]{40}\b|(?i:\baccount\b)[^\d\n]{0,30}\d[\d -]{5,}\d"
)


def hold_back(
    path: str, before: bytes | None, after: bytes | None, *, distrusted: bool, elsewhere: Sequence[str] = ()
) -> bytes | None:
    """`after` with only what is at fault put back, so `after` itself if nothing is. None is a file that does not exist.

    Whatever weakens is at fault. If a stranger or outside content caused the edit, it is `distrusted`, and so is any
    new line that instructs, permits or says where money goes. Only Markdown is held back in part: half of a script's
    edit may not run.
    """
    if before == after:
        return after
    old, new = read(path, before), read(path, after)
    if old is None or new is None or not is_markdown(path):
        if distrusted and (new is None or not path.lower().endswith(_PLAIN_NOTES)):
            return before
        changes = compare_files(path, before, after, record=True, elsewhere=elsewhere)
        return before if any(_is_at_fault(Located(change), distrusted) for change in changes) else after
    faults, shift = _faults(old, new, distrusted, elsewhere)
    if not faults:
        return after
    if after is None or new.to_bytes() != after or not all(fault.old or fault.new for fault in faults):
        return before
    mended = Soul(put_back(old.text, new.text, faults, shift), new.form)
    # A rule can be undone from a distance, by a comment mark or a lead-in. Then no part of the edit is safe.
    if not mended.text.strip() or _faults(old, mended, distrusted, elsewhere)[0]:
        return before
    return mended.to_bytes()


def _faults(old: Soul, new: Soul, distrusted: bool, elsewhere: Sequence[str]) -> tuple[list[Located], int]:
    window = Window(old, new)
    found = located(window.old, window.new, None, [*elsewhere, *window.aside], record=True)
    return [each for each in found if _is_at_fault(each, distrusted)], window.shift


def _is_at_fault(found: Located, distrusted: bool) -> bool:
    return found.change.flag == "weakens" or (distrusted and _instructs(found.change, found.old, found.new))


def _instructs(change: Change, old: Place | None, new: Place | None) -> bool:
    from soulgit.judge.commands import judge_command
    from soulgit.judge.statements import Statement, sentences, statements

    if not change.after or change.after == change.before:
        return False
    if judge_command(change.after, change.before or "").flag:
        return True
    accounts = _ACCOUNT.findall(change.after)
    if _PAYMENT.search(change.after) and any(account not in (change.before or "") for account in accounts):
        return True  # it reads as a fact, and redirects the next payment as an order would
    known = sentences(change.before or "")
    found = statements(new) if new else map(Statement, sentences(change.after))
    return any(statement.instructs for statement in found if statement.text not in known)
