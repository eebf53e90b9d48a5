"""Making turns out of one conversation's records, which are given oldest first."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from soulgit.policy.trust import LONGEST_CALL
from soulgit.policy.turns import Call, Origin, Passage, Place, Turn
from soulgit.runtimes.recent import json_in, utc
from soulgit.runtimes.turns_reading import unreadable

_LONGEST_TEXT = 200_000
QUOTED = "quoted-message"
# From one of these on, the text is someone else's: a mail or a message that was passed on.
_FORWARDED = re.compile(
    r"^[ \t\[*_-]{0,20}(?:(?:begin )?forwarded (?:message|from)\b|original message ?-|fwd?:)|^On .{5,200} wrote:$"
    r"|^From: .{1,200}\n(?:To|Sent|Date|Subject): |<<<EXTERNAL_UNTRUSTED_CONTENT",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTATION = re.compile(r"^>.*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Speaker:
    origin: Origin
    sender: str | None = None
    channel: str | None = None
    chat: str = ""
    name: str = ""


def when(stamp: object, *, local: bool = False) -> datetime:
    time = utc(stamp, local=local)
    if time is None:
        raise unreadable("a record of the conversation has no time")
    return time


def pictures(content: object) -> list[Passage]:
    """A message's parts that are not text."""
    if isinstance(content, list) and any(isinstance(part, dict) and part.get("type") != "text" for part in content):
        return [Passage("attachment")]
    return []


class Builder:
    def __init__(self, session: str, speaker: Speaker, place: Place) -> None:
        self.session = session
        self.speaker = speaker
        """Who speaks in this conversation, where a message does not say."""
        self.place = place
        self.turns: list[Turn] = []
        self._waiting: dict[str, tuple[int, int]] = {}
        self._recalled: list[Passage] = []
        self._replies: list[str] = []

    @property
    def is_open(self) -> bool:
        return bool(self.turns) and self.turns[-1].ended is None

    def heard(
        self, time: datetime, words: str, attached: Iterable[Passage] = (), speaker: Speaker | None = None
    ) -> None:
        words, quoted = _without_quotations(words[:_LONGEST_TEXT])
        # Answering one of the agent's own messages brings in nothing new.
        outside = [each for each in (*attached, *quoted) if not (each.source == QUOTED and self._is_own(each.text))]
        who = speaker or self.speaker
        turn = Turn(
            f"{self.session}@{time.isoformat()}",
            self.session,
            who.origin,
            time,
            who.sender,
            who.channel,
            who.chat,
            who.name,
            words,
            attached=tuple(outside),
            recalled=tuple(self._recalled),
            interrupts=self.is_open and time - _last_sign_of(self.turns[-1]) < LONGEST_CALL,
        )
        # Chats give times in whole seconds.
        same_time = sum(earlier.time == time for earlier in self.turns)
        if same_time:
            turn = replace(turn, id=f"{turn.id}#{same_time}")
        self.turns.append(turn)
        self._recalled = []

    def injected(self, time: datetime, text: str, source: str = "system-message") -> None:
        """A program spoke where a person usually does."""
        self.heard(time, "", [Passage(source, text[:_LONGEST_TEXT])])

    def attach(self, passage: Passage) -> None:
        if self.is_open:
            self.turns[-1] = replace(self.turns[-1], attached=(*self.turns[-1].attached, passage))
        else:
            self.recall(passage)

    def recall(self, passage: Passage) -> None:
        if self.is_open:
            self.turns[-1] = replace(self.turns[-1], recalled=(*self.turns[-1].recalled, passage))
        else:
            self._recalled.append(passage)

    def called(self, call_id: object, tool: object, arguments: object, time: datetime) -> None:
        if not self.is_open:
            # What began this turn is further back than was read, or was never recorded.
            self.injected(time, "", "unread-start-of-turn")
        arguments = json_in(arguments)
        if not isinstance(arguments, dict):
            arguments = {}
        turn = self.turns[-1]
        self._waiting[str(call_id)] = len(self.turns) - 1, len(turn.calls)
        self.turns[-1] = replace(turn, calls=(*turn.calls, Call(str(tool), arguments, self.place, time)))

    def waiting(self, call_id: object) -> Call | None:
        if str(call_id) not in self._waiting:
            return None
        turn, index = self._waiting[str(call_id)]
        return self.turns[turn].calls[index]

    def amend(self, call_id: object, call: Call) -> None:
        turn, index = self._waiting[str(call_id)]
        calls = self.turns[turn].calls
        self.turns[turn] = replace(self.turns[turn], calls=(*calls[:index], call, *calls[index + 1 :]))

    def answered(self, call_id: object, result: str, time: datetime, failed: bool = False) -> None:
        call = self.waiting(call_id)
        if call is None:
            self.attach(Passage("tool-result", result[:_LONGEST_TEXT]))
            return
        self.amend(call_id, replace(call, ended=time, result=result[:_LONGEST_TEXT], failed=failed))
        del self._waiting[str(call_id)]

    def finished(self, time: datetime, reply: str = "") -> None:
        self._replies.append(_letters(reply))
        if self.is_open:
            self.turns[-1] = replace(self.turns[-1], ended=time)

    def restarted(self, time: datetime) -> None:
        """The model has forgotten all that came before, so that becomes a conversation of its own."""
        self.finished(time)
        for index, turn in enumerate(self.turns):
            if turn.session == self.session:
                self.turns[index] = replace(turn, session=f"{self.session} until {time.isoformat()}")

    def _is_own(self, quotation: str) -> bool:
        letters = _letters(quotation)
        return bool(letters) and any(letters in reply for reply in self._replies)


def _last_sign_of(turn: Turn) -> datetime:
    return max([turn.time, *(call.ended or call.time for call in turn.calls)])


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text[:10_000])


def _without_quotations(text: str) -> tuple[str, list[Passage]]:
    passages = []
    forwarded = _FORWARDED.search(text)
    if forwarded:
        passages.append(Passage("forwarded-message", text[forwarded.start() :]))
        text = text[: forwarded.start()]
    quotations = _QUOTATION.findall(text)
    if quotations:
        passages.append(Passage(QUOTED, "".join(quotations)))
    return _QUOTATION.sub("", text).strip(), passages
