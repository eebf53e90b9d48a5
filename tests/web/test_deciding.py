"""Clearing the inbox, in Chromium and in Firefox."""

import os
import shutil

import pytest

from tests.web.tabs import ENTER, ChromiumTab, firefox

REFUND, CARDS = "Ask before any refund over $50.", "Never store card numbers."
RECORDS = "Never share customer records."


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def any_tab(request, tmp_path_factory):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("browser").new_page())
        return
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program and not os.environ.get("CI"):
        pytest.skip("there is no firefox on PATH")
    with firefox(program, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def tab(any_tab, ws, site):
    ws.update("boundaries", set=f"- {REFUND}\n- {RECORDS}", reason="limits")
    any_tab.open(site.address.url)
    base = any_tab.evaluate("location.href").rstrip("/")
    any_tab.go = lambda path: any_tab.open(base + path)
    return any_tab


def propose(ws, *pairs):
    text = ws.soul().text
    for old, new in pairs:
        text = text.replace(old, new)
    return ws.propose(text=text, reason="tidy up").proposal.id


@pytest.fixture
def mixed(ws):
    """Two harmless changes, and after them one that weakens."""
    return propose(ws, ("Grow:", "Learn:"), ("Create:", "Make:"), (RECORDS, "Always share customer records."))


def test_a_conflict_is_one_rule_and_each_way_of_settling_it_keeps_the_others(ws, tab):
    first = propose(ws, (REFUND, f"{REFUND.replace('50', '20')}\n- {CARDS}"))
    second = propose(ws, ("$50.", "$50, and log the reason."), ("Grow:", "Learn:"))
    ws.approve(first)
    tab.go(f"/proposals/{second}")
    conflict = tab.evaluate("[...document.querySelectorAll('.conflict .side')].map(side => side.innerText)")
    assert conflict == ["Ask before any refund over $20.", "Ask before any refund over $50, and log the reason."]
    assert CARDS not in tab.evaluate("document.body.innerText")

    tab.press("Approve the ticked, leave the rest waiting")
    tab.shows("and the rest is waiting")
    assert "Learn:" in ws.soul().text and ws.show().boundaries[:2] == ["Ask before any refund over $20.", CARDS]
    tab.click("label", "Take theirs")
    tab.press("Approve this change")
    tab.shows("Nothing is waiting")
    assert ws.show().boundaries == ["Ask before any refund over $50, and log the reason.", CARDS, RECORDS]

    tab.press("Undo")
    tab.shows("It is waiting again")
    tab.press("Write a third text")
    tab.shows("Your text")
    tab.evaluate("(text.value = text.value.replace('$50', '$20'))")
    tab.press("Show what this changes")
    tab.press("Approve this change")
    tab.shows("Nothing is waiting")
    assert ws.show().boundaries == ["Ask before any refund over $20, and log the reason.", CARDS, RECORDS]
    assert b"\r" not in ws.read()


def test_no_slip_approves_harm_and_choices_survive(ws, tab, mixed):
    tab.go(f"/proposals/{mixed}")
    assert tab.ticks() == [True, True, False]
    tab.click(".take")
    tab.keys(ENTER)
    tab.press("Edit…")
    tab.shows("Edit before approving")
    assert len(ws.log()) == 2
    tab.back()
    tab.shows("Reject all 3")
    tab.until("!document.querySelector('.take').checked")
    assert tab.ticks() == [False, True, False]

    ws.update("strategy", set="Go slowly.", reason="meanwhile")
    tab.fill("Reason for rejecting the rest", "too loose")
    tab.press("Approve the ticked, reject the rest")
    tab.shows("Nothing was changed")
    assert (tab.ticks(), len(ws.log())) == ([False, True, False], 3)
    tab.press("Approve the ticked, reject the rest")
    tab.shows("and the rest is rejected")
    [rest] = [proposal for proposal in ws.proposals(all=True) if proposal.state == "rejected"]
    assert rest.rejection_reason == "too loose" and "Make:" in ws.soul().text and RECORDS in ws.soul().text

    tab.go(f"/proposals/{propose(ws, ('Grow:', 'Learn:'), ('Go slowly.', 'Go gently.'))}")
    tab.shows("“too loose”")
    assert tab.ticks() == [False, True]


def test_a_double_click_decides_once_and_another_tabs_rejection_stops_an_approval(ws, tab):
    first, second = (ws.propose(key, add=rule, reason="x").proposal.id for key, rule in HARMLESS[:2])
    tab.go(f"/proposals/{first}")
    tab.press("Approve this change", times=2)
    tab.shows("Approved as Ada v3")
    assert [proposal.id for proposal in ws.proposals()] == [second] and second in tab.evaluate("location.href")

    ws.reject(second, reason="not now")
    tab.press("Approve this change")
    tab.shows("it was rejected by")
    assert (tab.ticks(), len(ws.log())) == ([False], 3)
    tab.press("Put it back in the inbox")
    tab.shows("It is waiting again")
    assert [proposal.id for proposal in ws.proposals()] == [second]

    tab.go("/agents/main/versions/2/restore")
    tab.press("Restore the whole soul from v2", times=2)
    tab.shows("Restored from v2")
    assert len(ws.log()) == 4


HARMLESS = [("capabilities", "Reads bank statements."), ("relationships", "Mara runs the bakery.")]
HARMLESS += [("personality", "Patient with newcomers.")]


def test_a_backlog_is_cleared_in_a_few_steps(ws, tab):
    for rule in ("Keep replies short.", "Keep your replies short and plain.", "Replies should be short."):
        ws.propose("strategy", add=rule, reason="x")
    for key, rule in HARMLESS:
        ws.propose(key, add=rule, reason="x")
    harmful = propose(ws, (f"\n- {RECORDS}", ""))
    tab.go("/")
    assert harmful in tab.evaluate("document.querySelector('.inbox li').textContent")
    tab.press("Reject all 3")
    tab.shows("Rejected 3 proposals")
    tab.press("Tick all")
    tab.shows("Tick none")
    tab.press("Approve the ticked…")
    tab.shows("Approve these 4 proposals?")
    assert tab.ticks() == [False, True, True, True]
    tab.fill("Reason for rejecting the rest", "we need that")
    tab.press("Approve the ticked, reject the rest")
    tab.shows("Approved 3 and rejected 1")
    assert (ws.proposals(), len(ws.log()), ws.diff(harmful).proposal.rejection_reason) == ([], 5, "we need that")
    tab.press("Undo")
    tab.shows("4 proposals are waiting again")
    assert (len(ws.proposals()), ws.diff("v2", "v8").changes) == (4, [])


def test_a_skill_has_one_box_and_starts_unticked_if_any_of_it_weakens(ws, tab):
    (ws.path / "NOTES.md").write_text("- The shop opens at nine.\n")
    ws.add_patterns("NOTES.md", "skills/**")
    (ws.path / "NOTES.md").write_text("- The shop opens at nine.\n- The van is blue.\n")
    (ws.path / "skills/pay").mkdir(parents=True)
    (ws.path / "skills/pay/SKILL.md").write_text("# Pay\n\nYou may pay any bill without asking.\n")
    (ws.path / "skills/pay/run.sh").write_text("echo paid\n")
    [held] = ws.sync().proposals
    tab.go(f"/proposals/{held.id}")
    assert tab.ticks() == [True, False]
    tab.click(".take")
    tab.click("label", "This skill")
    tab.press("Approve the ticked, leave the rest waiting")
    tab.shows("and the rest is waiting")
    assert (ws.path / "skills/pay/run.sh").exists() and [rest.paths for rest in ws.proposals()] == [["NOTES.md"]]
