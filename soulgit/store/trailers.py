"""The `Soul-*` trailers of a commit message.

pygit2's own parser loses repeated keys and can be fooled by a `---` line, so these are read here.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from soulgit.policy.cause import KINDS, Cause
from soulgit.soul.policy import SOURCES
from soulgit.soul.schema import section_title
from soulgit.soul.stamps import rfc3339

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
_TRAILER = re.compile(r"([A-Za-z][\w-]*)[ \t]*:(.*)", re.S)
# Commits that release 0.1 stored have no trailer for these two facts. Their words are part of format 1, for good.
_FORMAT_1_RESTORE = re.compile(r"[a-z0-9_-]+: restore ")
_FORMAT_1_DELETION = "its personality was deleted"
_INDENT = "  "
_SQUASH = "Squashed commit of the following:"


class Trailers(NamedTuple):
    """Claims, not proof: anyone who can commit can write them. An absent trailer is empty."""

    source: str = ""
    reason: str = ""
    personality: tuple[str, ...] = ()
    section: tuple[str, ...] = ()
    evidence: str = ""
    branch: str = ""
    """On a proposal and on its rejection: the branch that it was made as."""
    proposal: str = ""
    """On an approval or a rejection: the proposal's id."""
    follows: str = ""
    """On a proposal: the one that it is the rest of, or that it stands in for."""
    approval: str = ""
    judged_by: str = ""
    """On an edit that the policy kept: the release whose judge read it."""
    approved_by: str = ""
    rejected_by: str = ""
    unlock: tuple[str, ...] = ()
    imported_from: str = ""
    imported_commit: str = ""
    """On a version of an adopted past: its commit in the repository that it came from."""
    baseline: str = ""
    """On a genesis that was taken from a version: that version's commit, whose rules retention counts."""
    renamed_from: str = ""
    restores: str = ""
    """On a `restore`: the commit whose text it brings back."""

    cause: str = ""
    cause_sender: str = ""
    cause_channel: str = ""
    cause_tool: str = ""
    cause_time: str = ""
    cause_read: tuple[str, ...] = ()

    @property
    def is_kept(self) -> bool:
        """Whether the commit says that a standing policy let it in."""
        return self.approval == "policy" and not (self.proposal or self.branch)

    def caused_by(self, cause: Cause | None) -> "Trailers":
        if cause is None:
            return self
        return self._replace(
            cause=cause.kind,
            cause_sender=cause.sender or "",
            cause_channel=cause.channel or "",
            cause_tool=cause.tool or "",
            cause_time=rfc3339(cause.time) if cause.time else "",
            cause_read=cause.read,
        )

    def stated_cause(self) -> Cause | None:
        kind = next((kind for kind in KINDS if kind == self.cause), None)
        if kind is None:
            return None
        time = None
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(self.cause_time).astimezone(UTC)
        sender, channel, tool = (text or None for text in (self.cause_sender, self.cause_channel, self.cause_tool))
        return Cause(kind, sender, channel, tool, time, self.cause_read)

    def lines(self) -> list[str]:
        return [
            f"{_KEYS[name]}: {line}"
            for name, value in self._asdict().items()
            for item in ((value,) if isinstance(value, str) else value)
            if (line := one_line(item))
        ]

    def message(self, subject: str, body: str = "") -> str:
        """The body is indented, so that no line of it is read as a trailer."""
        quoted = [f"{_INDENT}{_CONTROL.sub(' ', line)}".rstrip() for line in body.splitlines()]
        return "\n".join([one_line(subject), "", *quoted, *[""] * bool(quoted), *self.lines(), ""])


_KEYS = {name: "Soul-" + name.replace("_", "-").title() for name in Trailers._fields}
_NAMES = {key.lower(): name for name, key in _KEYS.items()}
_REPEATED = ("personality", "section", "unlock", "cause_read")


def one_line(text: str) -> str:
    """Text that can neither start a trailer nor steer a terminal."""
    return " ".join((text if text.isprintable() else _CONTROL.sub(" ", text)).split())


def subject_of(message: str) -> str:
    return one_line(message.lstrip().partition("\n")[0])


def body_of(message: str) -> str:
    """What a message says besides its subject and our trailers."""
    lines = message.strip().split("\n")[1:]
    own = [line for line in lines if line.partition(":")[0].lower() not in _NAMES]
    return "\n".join(line.removeprefix(_INDENT) for line in own).strip()


def describe(personality: str, sections: tuple[str, ...], verb: str = "change", files: Collection[str] = ()) -> str:
    """A subject line made from what changed, never from what the author claims."""
    names = [*(section_title(key)[:30] for key in sections), *(name[-40:] for name in files)]
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"{personality}: {verb} {', '.join(names[:3])}{more}"


def is_restore(message: str, trailers: Trailers) -> bool:
    return bool(trailers.restores or _FORMAT_1_RESTORE.match(message))


def was_closed_by_deletion(rejection: Trailers) -> bool:
    """Whether a proposal was rejected only because its personality was deleted."""
    return rejection.source == "system" or rejection.reason == _FORMAT_1_DELETION


def parse_trailers(message: str) -> Trailers:
    """Read the last block of trailers that has any of ours; a forge may add `Co-authored-by` below it."""
    if message.startswith(_SQUASH):
        message = message.replace("\n    ", "\n")
    for paragraph in reversed(message.replace("\r\n", "\n").strip().split("\n\n")[1:]):
        found: dict[str, list[str]] = {}
        lines = paragraph.strip().replace("\n ", " ").replace("\n\t", " ").split("\n")
        trailers = [trailer for line in lines if (trailer := _TRAILER.match(line))]
        for trailer in trailers:
            if name := _NAMES.get(trailer[1].lower()):
                found.setdefault(name, []).append(one_line(trailer[2]))
        if found:
            return _from_values(found)
        if not trailers and paragraph.strip("-\n "):
            break
    return Trailers()


def _from_values(found: dict[str, list[str]]) -> Trailers:
    sources = {source.lower() for source in found.get("source", ())}
    if sources:
        # Two different sources cannot both be true, so the author is unknown.
        found["source"] = [*sources] if len(sources) == 1 and sources <= {*SOURCES} else ["external"]
    values = {name: tuple(values) if name in _REPEATED else values[0] for name, values in found.items()}
    return Trailers(**values)  # type: ignore[arg-type]
