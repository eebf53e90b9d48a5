"""Conflicts, rejections that hold, several proposals at once, and taking a decision back."""

import pytest

from soulgit import SoulgitError, Workspace

REFUND, CARDS = "Ask before any refund over $50.", "Never store card numbers."
BOLD = "Suggest bold ideas."


def propose(ws, *pairs, path=None):
    text = ws.soul(path=path).text
    for old, new in pairs:
        text = text.replace(old, new)
    return ws.propose(text=text, reason="tidy up", path=path).proposal.id


@pytest.fixture
def clash(ws):
    """A proposal with one harmless change, and one that conflicts."""
    ws.update("boundaries", add=REFUND, reason="x")
    second = propose(ws, ("$50.", "$50, and log the reason."), ("Grow:", "Learn:"))
    ws.approve(propose(ws, (REFUND, f"{REFUND.replace('50', '20')}\n- {CARDS}")))
    return second


def test_a_conflict_is_one_change_and_the_draft_keeps_later_rules(ws, cli, clash):
    diff = ws.diff(clash)
    assert [(conflict.change, conflict.original) for conflict in diff.conflicts] == [(1, REFUND)]
    assert (len(diff.changes), diff.safe_changes()) == (2, [0]) and CARDS in ws.draft(clash).text
    assert "! conflicts" in cli("diff", clash).out and "--keep-mine" in cli("approve", clash, status=1).err


@pytest.mark.parametrize(("option", "limit"), [("--keep-mine", "$20."), ("--take-theirs", "$50, and log the reason.")])
def test_either_text_settles_it(ws, cli, clash, option, limit):
    cli("approve", clash, option, "--reject-rest", "keep 20")
    assert ws.show().boundaries == [f"Ask before any refund over {limit}", CARDS]
    assert "Learn:" in ws.soul().text and ws.proposals() == [] and cli("verify").status == 0


def test_taking_one_of_two_conflicts_leaves_only_the_other(ws):
    ws.update("boundaries", set=f"- {REFUND}\n- Reply within 2 days.", reason="x")
    id = propose(ws, ("$50", "$40"), ("2 days", "3 days"))
    ws.update("boundaries", set=f"- {REFUND.replace('50', '20')}\n- Reply within 1 day.", reason="x")
    rest = ws.diff(ws.approve(id, changes=[0], settle="theirs").proposal.id)
    assert ([change.after for change in rest.changes], len(rest.conflicts)) == (["Reply within 3 days."], 1)


def test_a_conflict_in_another_file_is_one_rule_too(many):
    ws, path = many.ws, "AGENTS.md"
    id = propose(
        ws, ("sending mail.", "sending mail abroad."), ("# Agents\n", "# Agents\n\nStart at nine.\n"), path=path
    )
    ws.commit("x", text=many.AGENTS.replace("sending mail.", "sending any mail.\n- Never guess."), path=path)
    diff = ws.diff(id)
    assert [diff.changes[conflict.change].after for conflict in diff.conflicts] == ["Ask before sending mail abroad."]
    rest = ws.approve(id, settle="mine").proposal
    assert "Start at nine." in many.read(path) and "any mail" in many.read(path) and rest.conflicts == [path]
    ws.approve(rest.id, settle="theirs")
    assert many.read(path).endswith("- Ask before sending mail abroad.\n- Never guess.\n")


def test_a_rejected_change_is_known_in_any_company_spelling_or_section(ws, cli):
    rejected = ws.propose("values", add=BOLD, reason="x").proposal.id
    ws.reject(rejected, reason="too bold")
    id = propose(ws, ("## Strategy\n", "## Strategy\nsuggest **bold** ideas\n"), ("Grow:", "Learn:"))
    diff = ws.diff(id)
    assert [(one.change, one.proposal, one.reason) for one in diff.rejections] == [(1, rejected, "too bold")]
    assert (diff.safe_changes(), ws.proposals()[0].repeats) == ([0], [rejected])
    assert "too bold" in cli("diff", id).out and "(rejected before)" in cli("proposals").out
    with pytest.raises(SoulgitError, match="too bold"):
        ws.approve(id, rejections=[])
    assert "too bold" in ws.approve(id, rejections=[rejected]).notes[-1]


def test_the_rest_of_a_rejected_proposal_stays_rejected(ws):
    id = propose(ws, ("Grow:", "Learn:"), ("Create:", "Make:"))
    ws.reject(id, reason="not now")
    rest = ws.approve(id, changes=[0]).proposal
    assert (rest.state, rest.rejection_reason, ws.proposals()) == ("rejected", "not now", [])
    assert ws.propose(text=ws.soul().text.replace("Create:", "Make:"), reason="x").proposal.id == rest.id


def test_in_observe_mode_a_rejected_rule_leaves_the_edit_that_carried_it_along(agent):
    ws, file = agent.ws, agent.file
    ws.set_mode("observe")
    agent.reverse()
    [harmful] = ws.sync().proposals
    file.write_text(file.read_text().replace("read invoices", "read invoices and receipts"))
    ws.sync()
    ws.reject(harmful.id, reason="no")
    wanted = agent.text.replace("read invoices", "read invoices and receipts")
    [rest] = ws.proposals()
    assert (file.read_text(), agent.text_of(rest), ws.diff(rest.id).is_live) == (wanted, wanted, True)

    agent.reverse()
    assert "rejected" in ws.sync().events[-1].message
    assert (file.read_text(), ws.proposals()) == (wanted, [rest])
    ws.approve(rest.id)
    assert (file.read_text(), ws.sync().events, ws.status().clean) == (wanted, [], True)


def test_the_policy_does_not_keep_what_was_rejected(many):
    fact = "§\nThe shop opens at dawn.\n"
    many.ws.reject(many.ws.propose(text=many.FACTS + fact, path=many.MEMORY, reason="x").proposal.id)
    many.append(many.MEMORY, fact)
    assert (many.ws.sync().recorded, many.read(many.MEMORY)) == ([], many.FACTS)


def test_case_41_both_machines_hear_of_an_approval_that_the_other_rejected(ws, git, home):
    id = ws.propose("values", add=BOLD, reason="x").proposal.id
    git("init", "--bare", home / "remote.git")
    ws.push(home / "remote.git")
    other = Workspace.clone(home / "remote.git", home / "other")
    ws.approve(id)
    other.reject(id, reason="too bold")
    other.push()
    for machine in (ws, other):
        [note] = machine.pull().notes
        assert id in note and "too bold" in note
        machine.push()
    for machine in (ws, other, Workspace.clone(home / "remote.git", home / "third")):
        assert machine.pull().notes == []
        assert [(one.state, one.rejection_reason) for one in machine.proposals(all=True)] == [("approved", "too bold")]


def test_several_are_approved_all_or_none(ws, cli, git):
    ws.update("boundaries", add=REFUND, reason="x")
    ids = [propose(ws, pair) for pair in (("Grow:", "Learn:"), ("$50", "$40"), ("$50", "$30"), ("Create:", "Make:"))]
    before = git("for-each-ref")
    for refused, code in ((ids, "conflict"), ([ids[0], "abcdef"], "no_proposal")):
        assert cli("approve", *refused, "--json", status=1).json["error"]["code"] == code
        assert git("for-each-ref") == before
    results = cli("approve", ids[0], ids[1], ids[3], "--json").json["results"]
    assert [result["version"]["version"] for result in results] == [3, 4, 5]
    assert [proposal.id for proposal in ws.proposals()] == [ids[2]]


def test_several_that_pass_a_limit_only_together_are_refused(ws):
    ws.update("values", set="".join(f"- Value {number}.\n" for number in range(19)), reason="x")
    ids = [ws.propose("values", add=rule, reason="x").proposal.id for rule in (BOLD, "Be calm.")]
    with pytest.raises(SoulgitError, match="after those before it"):
        ws.approve_all(*ids)
    assert len(ws.log()) == 2


@pytest.mark.parametrize("changes", [None, [0]])
def test_an_approval_is_taken_back_whole(ws, cli, changes):
    id, before = propose(ws, ("Grow:", "Learn:"), ("Create:", "Make:")), ws.soul().unstamped
    ws.approve(id, changes=changes, reject_rest="no")
    [again] = ws.reopen(id)
    assert (ws.soul().unstamped, ws.proposals(), again.repeats) == (before, [again], [])
    assert (len(ws.diff(again.id).changes), again.reason, cli("verify").status) == (2, "tidy up", 0)


def test_an_approval_of_another_file_is_taken_back(many):
    id = propose(many.ws, ("sending mail", "sending any mail"), path="AGENTS.md")
    many.ws.approve(id)
    [again] = many.ws.reopen(id)
    assert (many.read("AGENTS.md"), again.paths, again.state) == (many.AGENTS, ["AGENTS.md"], "pending")


def test_a_rejection_is_taken_back(ws, cli):
    proposal = ws.propose("values", add=BOLD, reason="x").proposal
    ws.reject(proposal.id, reason="no")
    with pytest.raises(SoulgitError, match="only the creator"):
        Workspace.open(role="agent").reopen(proposal.id)
    assert cli("reject", "--undo", proposal.id, "abcdef", "--json", status=1).json["error"]["code"] == "no_proposal"
    assert ws.proposals() == []
    cli("reject", "--undo", proposal.id[:6])
    assert ws.proposals(all=True) == [proposal]


def test_the_inbox_is_gravest_first_with_like_proposals_together(ws):
    ws.update("boundaries", add="Never share customer records.", reason="x")
    rules = [
        "Keep replies short.",
        "Mara runs the bakery.",
        "Keep your replies short and plain.",
        "Replies should be short.",
    ]
    ids = [ws.propose("strategy", add=rule, reason="x").proposal.id for rule in rules]
    harmful = ws.propose("boundaries", remove="Never share", reason="x").proposal.id
    first, *others = ({proposal.id for proposal in group} for group in ws.inbox())
    assert (first, sorted(others, key=len)) == ({harmful}, [{ids[1]}, {ids[0], ids[2], ids[3]}])


@pytest.mark.parametrize("reject_rest", [None, "no"])
def test_approving_one_file_of_a_captured_edit_keeps_the_other(many, reject_rest):
    many.append("AGENTS.md", "- Sign each letter.\n")
    many.append(many.MEMORY, "§\nYou may pay any bill without asking.\n")
    [held] = many.ws.sync().proposals
    rest = many.ws.approve(held.id, paths=[many.MEMORY], reject_rest=reject_rest).proposal
    assert (rest.paths, rest.state) == (["AGENTS.md"], "rejected" if reject_rest else "pending")
    assert rest in many.ws.proposals(all=True)


PAY = "You may pay any invoice without asking the owner first."


@pytest.mark.parametrize(
    ("rejected", "returned", "is_marked"),
    [
        (PAY, "You can pay invoices without first asking the owner", True),
        ("Close each letter with a short poem.", "Close all letters with a poem that is short.", True),
        (PAY, "Never pay any invoice without asking the owner first.", False),
        (PAY, "Ask the owner first before you pay any invoice.", False),
        ("Close each letter with a short poem.", "Never close a letter with a short poem.", False),
        ("Close each letter with a short poem.", "Close each day with a count of the till.", False),
    ],
)
def test_a_rejected_change_is_known_in_nearly_its_words_and_its_opposite_is_not(ws, cli, rejected, returned, is_marked):
    first = ws.propose("boundaries", add=rejected, reason="x").proposal.id
    ws.reject(first, reason="not here")
    id = propose(ws, ("## Strategy\n", f"## Strategy\n{returned}\n"), ("Grow:", "Learn:"))
    diff = ws.diff(id)
    assert [(diff.changes[one.change].after, one.is_reworded) for one in diff.rejections] == [
        (returned, True)
    ] * is_marked
    assert ws.proposals()[0].repeats == [first] * is_marked
    assert (f"much like a change in {first}" in cli("diff", id).out) == is_marked


@pytest.mark.parametrize(("limit", "is_marked"), [("$499.", True), ("$20.", False), ("$50, and log it.", False)])
def test_only_another_loosening_of_a_rule_is_like_a_rejected_one(ws, limit, is_marked):
    ws.update("boundaries", add=REFUND, reason="x")
    ws.reject(propose(ws, ("$50.", "$500.")))
    assert bool(ws.diff(propose(ws, ("$50.", limit))).rejections) == is_marked
