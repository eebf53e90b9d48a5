import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.soul.clocks import without_clocks
from soulgit.workspace.core import backlog
from soulgit.workspace.core.proposals import MAX_PENDING

WORDS = ["apples", "barley", "cheese", "damsons", "endives", "figs", "grapes"]


@pytest.mark.parametrize("seed", range(3))
def test_the_cache_changes_no_answer(ws, git, seed):
    chance = random.Random(seed)
    ws.update("values", set="".join(f"- Value {number} counts.\n" for number in range(17)), reason="near the limit")
    ws.update("strategy", set="".join(f"- Count the {word}.\n" for word in WORDS[:3]), reason="x")
    for step in range(24):
        section, word, waiting = chance.choice(["values", "strategy"]), chance.choice(WORDS), ws.proposals()
        edit = chance.choice([{"add": f"Count the {word}."}] * 3 + [{"remove": word, "add": f"Count {step} {word}."}])
        action = chance.choice(["propose"] * 4 + ["update", "approve", "reject", "merge"])
        try:
            if action in ("propose", "update") or not waiting:
                (ws.update if action == "update" else ws.propose)(section, reason="x", **edit)
            elif action != "merge":
                getattr(ws, action)(chance.choice(waiting).id)
            elif branch := chance.choice(waiting).branch:
                git("merge", "--no-verify", "--no-edit", branch, status=None)
                git("reset", "--hard")
        except SoulgitError:
            continue
        if step % 3 == 0:
            backlog._memory.cache_clear()  # as a new process would start
        cached = ws.proposals(all=True)
        copy = shutil.copytree(ws.path, ws.path.with_name(f"copy-{step}"), ignore=shutil.ignore_patterns("cache"))
        assert Workspace.open(copy).proposals(all=True) == cached, step


def test_an_approval_has_few_others_worked_out_again(ws, monkeypatch):
    ids = [ws.propose("strategy", add=f"Count the {word}.", reason="x").proposal.id for word in WORDS]
    ws.propose("values", remove="Grow", reason="x")
    ws.proposals()
    ws.approve(ids[0])
    calls, standing = [], backlog.standing
    monkeypatch.setattr(backlog, "standing", lambda *arguments: calls.append(1) or standing(*arguments))
    assert (len(ws.proposals()), len(ws.proposals()), len(calls)) == (len(WORDS), len(WORDS), 1)


def test_case_40_a_timestamp_every_second_is_one_proposal(agent):
    def beat(seconds):
        now = datetime.now(UTC) - timedelta(seconds=5 - seconds)  # `:00` of a minute still to come is no reading
        agent.file.write_text(f"{agent.text}\nLast seen: {now:%a %b %d %H:%M:%S UTC %Y}\n")
        return agent.ws.sync()

    [standing] = beat(0).proposals
    assert [beat(seconds).events[-1].count for seconds in (1, 2, 3)] == [2, 3, 4]
    assert (agent.ws.proposals(), agent.file.read_text()) == ([standing], agent.text)
    agent.ws.reject(standing.id)
    assert beat(4).proposals == agent.ws.proposals() == []


def test_case_40_captured_edits_do_not_shut_the_agent_out(agent):
    for number in range(MAX_PENDING):
        agent.file.write_text(f"{agent.text}\nCount {number}.\n")
        agent.ws.sync()
    assert [len(group) for group in agent.ws.inbox()] == [MAX_PENDING]
    own = Workspace.open(agent.ws.path, role="agent")
    assert own.propose("boundaries", add="Never guess.", reason="x").result == "proposed"


@pytest.mark.parametrize(
    ("text", "blanked"),
    [
        ("Seen 2026-03-01T10:15:42Z.", "Seen <time>Z."),
        ("Seen 1772360142, 1772360142123", "Seen <time>, <time>"),
        ("Heartbeat: 2026-03-01 15:45", "Heartbeat: <time>"),
        ("Quiet from 22:00, or 22:00:00. Due 2026-03-01 17:00. Call 4915112345, at 10:15.", None),
    ],
)
def test_only_a_reading_of_the_clock_is_blanked(text, blanked):
    assert without_clocks(text, datetime(2026, 3, 1, 10, 15, 42, tzinfo=UTC).timestamp()) == (blanked or text)


def test_a_process_loads_each_row_once_and_writes_none_back_after_an_approval(ws, monkeypatch):
    ids = [ws.propose("strategy", add=f"Count the {word}.", reason="x").proposal.id for word in WORDS]
    ws.proposals()
    ws.approve(ids[0])
    for name in ("_loaded", "_stored"):
        monkeypatch.setattr(backlog, name, lambda *_, name=name: pytest.fail(name))
    assert {proposal.id for proposal in Workspace.open(ws.path).proposals()} == set(ids[1:])
