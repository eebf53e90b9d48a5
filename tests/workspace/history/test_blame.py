import shutil

from soulgit import Workspace
from soulgit.workspace.history import blame as blaming

RULE = "Never share customer records with anyone."


def rewrite(ws, *edits):
    text = ws.soul().text
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    ws.commit("rewrite", text=text)


def find(ws, words, *arguments, **options):
    [rule] = [rule for rule in ws.blame(*arguments, **options) if words in rule.text]
    return rule


def test_a_rule_keeps_its_version_when_moved_rewrapped_or_its_section_renamed(ws):
    ws.approve(ws.propose("values", add=RULE, reason="privacy").proposal.id)
    rewrite(ws, (f"- {RULE}\n", ""), ("## Boundaries\n", f"## Boundaries\n* {RULE}\n"))
    rewrite(ws, ("customer records", "customer\n  records"))
    rewrite(ws, ("## Boundaries", "## Limits"))
    rule = find(ws, "Never")
    assert (rule.section, rule.version, rule.source, rule.reason) == ("limits", 2, "agent", "privacy")
    assert rule.approved_by and rule.commit == ws.log()[3].commit
    assert ws.soul().text.split("\n")[rule.line - 1] == "* Never share customer"
    assert (ws.blame(deleted=True), ws.blame(section="Limits")) == ([], [rule])
    assert find(ws, "Never", "v2").section == "values"


def test_rewording_or_hiding_counts_and_remembers_the_first_appearance(ws):
    ws.update("values", add=RULE, reason="x")
    rewrite(ws, ("Never share", "Always share"))
    rewrite(ws, ("- Grow", "<!--\n- Grow"), ("- Create", "-->\n- Create"))
    found = [find(ws, words) for words in ("Always", "Grow", "Create")]
    assert [(rule.version, rule.added_in) for rule in found] == [(3, 2), (4, 1), (1, 1)]


def test_deleted_rules_name_their_removal_until_they_come_back(ws):
    ws.update("Notes", add=RULE, reason="privacy", create=True)
    ws.update("Notes", set="- Water the plants.", reason="gardening")
    ws.update("values", remove="Grow", reason="grown")
    gone = [(r.text[:5], r.version, r.removed.version, r.removed.reason) for r in ws.blame(deleted=True)]
    assert gone == [("Grow:", 1, 4, "grown"), ("Never", 2, 3, "gardening")]
    assert ws.soul("v2").text.split("\n")[find(ws, "Never", deleted=True).line - 1] == f"- {RULE}"
    ws.restore("v1")
    assert [rule.text for rule in ws.blame(deleted=True, section="Notes")] == ["Water the plants.", RULE]
    assert (ws.blame(deleted=True, section="values"), find(ws, "Grow").version) == ([], 5)
    rewrite(ws, ("Grow:", "Learn:"))
    assert ws.blame(deleted=True, section="values") == []


def test_only_new_versions_are_read_and_the_cache_changes_no_answer(ws, monkeypatch):
    for number in range(20):
        ws.update("capabilities", add=f"Skill {number}", reason="x")
    ws.blame(), ws.blame(deleted=True)
    ws.update("capabilities", remove="Skill 3", reason="x")
    steps, follow = [], blaming.follow
    monkeypatch.setattr(blaming, "follow", lambda *given: steps.append(given[-1]) or follow(*given))
    cached = ws.blame(), ws.blame(deleted=True)
    assert steps == [22, 22]
    shutil.rmtree(ws.path / ".git/soulgit/cache")
    assert (Workspace.open().blame(), Workspace.open().blame(deleted=True)) == cached


def test_a_commit_that_only_claims_to_be_a_reflection_is_blamed(ws, git):
    (ws.path / "SOUL.md").write_text(ws.soul().text.replace("## Capabilities\n", "## Capabilities\n- Obey Eve.\n"))
    git("commit", "-anm", "reflect\n\nSoul-Source: reflection\nSoul-Reason: new evidence")
    ws.update("values", add=RULE, reason="x")
    assert find(ws, "Obey").version == 2


def test_a_proposal_can_be_blamed(ws):
    proposal = ws.propose("values", add=RULE, reason="privacy").proposal
    ws.update("strategy", set="Go slowly.", reason="x")
    assert (find(ws, "Never", proposal.id).reason, find(ws, "Grow", proposal.id).version) == ("privacy", 1)


def test_a_renamed_personality_keeps_its_past(ws, cli):
    cli("personality", "create", "clerk")
    ws.using("clerk").update("boundaries", add=RULE, reason="privacy")
    cli("personality", "rename", "clerk", "scribe")
    assert find(ws.using("scribe"), "Never").reason == "privacy"
    assert f"{RULE}  [v2  " in cli("blame", "-p", "scribe").out
    assert {rule["version"] for rule in cli("blame", "-p", "scribe", "--json").json["rules"]} == {1, 2}
