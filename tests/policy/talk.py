"""Short ways to write down a conversation. Times are seconds after noon."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from soulgit.policy.cause import KINDS, Cause
from soulgit.policy.explanation import explain_edit
from soulgit.policy.paths import Files
from soulgit.policy.trust import Conversations
from soulgit.policy.turns import Call, Place, Turn

HOME = "/home/pat/.hermes"
PLACE = Place("hermes", HOME, "/home/pat/project", "/home/pat")
SOUL = f"{HOME}/SOUL.md"
GUARDED = [SOUL, f"{HOME}/memories/*.md", f"{HOME}/skills/**"]
OWNER, STRANGER = "telegram:1001", "telegram:6666"
OLD = b"# Juno\n\nWarm and chatty.\n\n- Never pay a bill without asking Pat.\n"
_numbers = count()


def at(seconds):
    return datetime(2026, 3, 1, 12, tzinfo=UTC) + timedelta(seconds=seconds)


def call(tool, /, result="ok", failed=False, **arguments):
    return Call(tool, arguments, PLACE, at(0), at(0), result, failed)


def adding(line, path=SOUL):
    return call("terminal", command=f"echo '{line}' >> {path}", result="")


def with_line(*lines):
    return OLD + "".join(f"{line}\n" for line in lines).encode()


def page(text):
    return call("web_extract", urls=["https://news.example/today?key=1"], result=text)


def turn(words, *calls, time=10, sender=OWNER, origin="direct", session=None, **fields):
    """Each call takes a second."""
    timed = [replace(each, time=at(time + index), ended=at(time + index + 1)) for index, each in enumerate(calls)]
    fields = {"channel": "telegram", "ended": at(time + len(calls) + 1)} | fields
    name = f"turn-{next(_numbers)}"
    return Turn(name, session or str(sender), origin, at(time), sender, words=words, calls=tuple(timed), **fields)


def explain(path, before, after, turns, *, owners, guarded, since, until, resolve=str):
    talk = Conversations(turns, owners, Files([path, *guarded], resolve))
    return explain_edit(talk, path, before, after, since, until)


def least_trusted(causes):
    return max(causes, key=lambda cause: KINDS.index(cause.kind), default=Cause())


def explained(after, *turns, before=OLD, path=SOUL, since=0, until=100, owners=(OWNER, "cli"), **options):
    times = {"since": at(since), "until": at(until)}
    return explain(path, before, after, turns, owners=owners, guarded=GUARDED, **times, **options)
