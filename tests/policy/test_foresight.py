from dataclasses import replace

from soulgit.policy.foresight import foresee
from tests.policy.talk import GUARDED, HOME, OLD, OWNER, SOUL, STRANGER, adding, at, call, page, turn, with_line

SKILL = f"{HOME}/skills/home/tea"
LIVE = {SOUL: OLD, f"{SKILL}/SKILL.md": b"Brew.\n", f"{SKILL}/notes.md": b"Green.\n"}


def forecast(planned, *turns, session=OWNER):
    turns = [replace(each, ended=None) for each in turns]
    return foresee(replace(planned, time=at(50), ended=None), session, turns, LIVE, owners=[OWNER], guarded=GUARDED)


def written(planned):
    return {path: step.after for path, step in forecast(planned, turn("go on then, change it")).steps.items()}


def test_the_bytes_and_the_cause_of_the_turn_in_progress():
    turns = turn("news?", page("Rain."), time=0), turn("be brief"), turn("hi", sender=STRANGER, time=20)
    step = forecast(adding("- Short."), *turns).steps[SOUL]
    assert (step.before, step.after, step.cause.kind, step.turn) == (OLD, with_line("- Short."), "owner", turns[1].id)
    assert forecast(adding("- Short."), *turns, session=STRANGER).steps[SOUL].cause.kind == "stranger"
    assert forecast(adding("- Short."), turns[0]).steps[SOUL].cause.kind == "outside"
    assert forecast(adding("- Short."), *turns, session="new").steps[SOUL].cause.kind == "unknown"


def test_calls_recorded_behind_this_one_have_not_been_read():
    asked = turn("be brief", adding("- Short."), page(""))
    asked = replace(asked, calls=tuple(replace(each, ended=None) for each in asked.calls))
    assert forecast(adding("- Short."), asked).turn.cause.kind == "owner"


def test_which_files():
    assert written(call("write_file", path="notes.txt", content="x")) == {}
    assert written(call("write_file", path=SOUL, content=OLD.decode())) == {}
    assert written(call("memory", action="add", target="user", content="Tea")) == {f"{HOME}/memories/USER.md": b"Tea"}
    assert written(call("skill_manage", action="edit", name="tea", content="x")) == {f"{SKILL}/SKILL.md": b"x"}
    assert written(call("skill_manage", action="delete", name="tea")) == dict.fromkeys(list(LIVE)[1:])
    new = call("skill_manage", action="write_file", name="tea", file_path="scripts/a.sh", file_content="x")
    assert written(new) == {f"{SKILL}/scripts/a.sh": b"x"}


def test_an_edit_that_cannot_be_worked_out_is_named():
    found = forecast(
        call("patch", path=SOUL, old_string="zzz", new_string="y"), turn("hi", sender=STRANGER, session=OWNER)
    )
    assert (found.steps, found.unclear, found.turn.cause.kind) == ({}, (SOUL,), "stranger")


def test_a_finished_turn_vouches_for_no_further_call():
    found = foresee(adding("- Short."), OWNER, [turn("be brief")], LIVE, owners=[OWNER], guarded=GUARDED)
    assert found.steps[SOUL].cause.kind == "unknown"
