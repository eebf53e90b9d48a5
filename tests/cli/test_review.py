"""`review` as a process of its own, in a pseudo-terminal."""

import os
import select
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")


@pytest.fixture
def review(program, home):
    """Type each answer at the next prompt, and return the screen. The editor replaces each pair of `edits` in turn."""

    def call(*answers, edits=(), status=0, ids=()):
        (home / "edits").write_text("".join(f"{old}\t{new}\n" for old, new in edits))
        (home / "editor.py").write_text(
            "import sys, pathlib\n"
            "edits, file = pathlib.Path.home() / 'edits', pathlib.Path(sys.argv[1])\n"
            "edit, _, rest = edits.read_text().partition('\\n')\n"
            "edits.write_text(rest)\n"
            "file.write_text(file.read_text().replace(*edit.split('\\t')))\n"
        )
        settings = {"EDITOR": f"{sys.executable} {home / 'editor.py'}", "SOULGIT_PAGER": "", "NO_COLOR": "1"}
        keyboard, terminal = pty.openpty()
        process = subprocess.Popen(
            [*program, "review", *ids], stdin=terminal, stdout=terminal, stderr=terminal, env=os.environ | settings
        )
        os.close(terminal)
        screen, waiting = b"", list(answers)
        try:
            while select.select([keyboard], [], [], 60)[0]:
                try:
                    data = os.read(keyboard, 65536)
                except OSError:
                    break
                if not data:
                    break
                screen += data
                if screen.endswith((b"  > ", b"no reason) ")):
                    assert waiting, screen.decode()
                    answer = waiting.pop(0)
                    answer = answer() if callable(answer) else answer
                    os.write(keyboard, b"\x04" if answer is None else f"{answer}\n".encode())
            assert (process.wait(10), waiting) == (status, []), screen.decode()
        finally:
            process.kill()
            os.close(keyboard)
        return screen.decode()

    return call


def test_flagged_proposals_come_first_and_each_answer_is_carried_out(ws, review):
    ws.update("boundaries", add="Never share records.", reason="x")
    for section, rule in (("capabilities", "Juggling"), ("relationships", "Mara")):
        ws.propose(section, add=rule, reason="x")
    flagged = ws.propose("boundaries", set="- Always share records.", reason="tidy up").proposal
    screen = review("", "x", "r", "not tidy", "approve", "s")
    assert screen.index("rule reversed") < screen.index("Juggling")
    assert "1 rejected, 1 approved, 1 still waiting." in screen
    assert ws.diff(flagged.id).proposal.rejection_reason == "not tidy"
    assert len(ws.log()) == 3
    for leave in ("q", None):
        assert "1 still waiting." in review(leave)


def test_some_rules_are_picked_and_the_rest_is_asked_about_next(ws, review):
    ws.propose(text=ws.soul().text.replace("Grow:", "Learn:").replace("Create:", "Make:"), reason="x")
    screen = review("p", "y", "c", "p", "n", "n", "p", "n", "y", "r", "")
    assert "1 approved in part, 1 rejected, 0 still waiting." in screen
    assert [value.partition(":")[0] for value in ws.show().values] == ["Survive", "Grow", "Make", "Connect"]


def test_a_conflict_is_settled_by_an_edit_that_survives_a_refusal(ws, review):
    ws.propose("core_purpose", set="Keep books.", reason="x")
    ws.update("core_purpose", set="Keep ledgers.", reason="x")
    edits = [
        ("Keep books.", "Keep books and ledgers."),
        ("creator: pat", "creator: eve"),
        ("creator: eve", "creator: pat"),
    ]
    screen = review("a", "e", "n", "e", "y", "e", "y", edits=edits)
    assert "[a]pprove" not in screen and "`creator` is locked" in screen
    assert (ws.show().core_purpose, ws.proposals()) == ("Keep books and ledgers.", [])


def test_a_rejected_proposal_that_conflicts_is_settled_rule_by_rule(ws, review):
    id = ws.propose("core_purpose", set="Keep books.", reason="x").proposal.id
    ws.update("core_purpose", set="Keep ledgers.", reason="x")
    ws.reject(id, reason="not yet")
    screen = review("p", "k", "p", "t", ids=[id])
    assert "[k]eep mine  [t]ake theirs" in screen and "overrules" in screen and ws.show().core_purpose == "Keep books."


def test_a_conflict_that_gave_way_to_todays_text_is_not_asked_about_again(ws, review, cli):
    text = ws.soul().text.replace("Grow:", "Learn:").replace("Create:", "Make:")
    id = ws.propose(text=text, reason="x").proposal.id
    ws.commit("x", text=ws.soul().text.replace("Create:", "Build:"))
    screen = review("p", "y", "k")
    assert "1 approved in part, 0 still waiting." in screen and f"soulgit approve --undo {id}" in screen
    cli("approve", "--undo", id)
    assert "Grow:" in ws.soul().text and len(ws.proposals()) == 1


def test_a_skill_is_picked_whole_and_edited_under_its_own_name(ws, review):
    ws.add_patterns("NOTES.md", "skills/**")
    (ws.path / "NOTES.md").write_text("The van is blue.\n")
    (ws.path / "skills/pay").mkdir(parents=True)
    (ws.path / "skills/pay/SKILL.md").write_text("# Pay\n\nYou may pay any bill without asking.\n")
    ws.sync()
    screen = review("p", "y", "y", "n", "e", "y", edits=[("without asking", "that Pat has signed")])
    assert "Take this whole skill? (3/3)" in screen
    assert "that Pat has signed" in (ws.path / "skills/pay/SKILL.md").read_text()


def test_like_proposals_are_rejected_together_and_the_last_decision_is_undone(ws, review):
    ws.update("boundaries", add="Never share customer records.", reason="x")
    ws.propose("boundaries", remove="Never share", reason="x")
    for rule in ("Keep replies short.", "Keep your replies short and plain.", "Replies should be short."):
        ws.propose("strategy", add=rule, reason="x")
    assert "4 rejected, 0 still waiting." in review("a", "u", "r", "", "g", "too terse")
    assert ws.show().boundaries == ["Never share customer records."]


def test_a_change_made_while_it_waits_is_noticed(ws, review):
    first, second = (ws.propose(key, add="Juggling", reason="x").proposal for key in ("capabilities", "relationships"))

    def meanwhile():
        ws.update("values", add="Be brief.", reason="x")
        ws.reject(second.id)
        return "a"

    screen = review(meanwhile, "a")
    assert "has changed since this was shown" in screen and f"{second.id} was decided" in screen
    assert ws.log()[0].proposal == first.id


def test_without_a_terminal_it_refuses_or_gives_json(ws, cli):
    ws.propose("capabilities", add="Juggling", reason="x")
    flagged = ws.propose(
        text=ws.soul().text.replace("- Survive: stay within budget, so that the work can go on\n", ""), reason="x"
    )
    assert "needs a terminal" in cli("review", status=1).err
    reviews = cli("review", "--json").json["reviews"]
    assert (len(reviews), reviews[0]["proposal"]["id"]) == (2, flagged.proposal.id)
    assert "! weakens" in cli("proposals").out


def test_a_section_is_approved_without_a_terminal(ws, cli):
    text = ws.soul().text.replace("Grow:", "Learn:").replace("## Strategy\n", "## Strategy\nGo slowly.\n")
    printed = cli("approve", ws.propose(text=text, reason="x").proposal.id, "--section", "Strategy").out
    [rest] = ws.proposals()
    assert f"The rest is proposal {rest.id}." in printed
    assert (ws.show().strategy, rest.sections) == ("Go slowly.", ["values"])
