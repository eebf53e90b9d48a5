import json

import pytest
from markdown_it import MarkdownIt

from soulgit.cli.terminal import Span, render, width
from soulgit.cli.wrapping import wrap
from soulgit.machine.quotes import Quote, save_quotes
from soulgit.workspace.review import diff as diffing
from tests.llm.server import serving


def test_every_form(ws, cli, home):
    def added(*arguments):
        return [change["after"] for change in cli("diff", *arguments, "--json").json["changes"]]

    for rule in ("Be brief.", "Count the stock."):
        ws.update("values", add=rule, reason="x")
    proposal = ws.propose("strategy", set="Go slowly.", reason="x").proposal
    assert "No difference." in cli("diff").out
    (home / "old.md").write_text(ws.soul().text)
    (ws.path / "SOUL.md").write_text(ws.soul().text.replace("## Boundaries\n", "## Boundaries\n- Hide.\n"))
    assert added() == added("--files", home / "old.md", "SOUL.md") == ["Hide."]
    assert added("v2") == added("HEAD~1") == ["Be brief."]
    assert added("v1", "v3") == added("--since", "v1") == ["Be brief.", "Count the stock."]
    assert added("v3", "v2") == [None]
    assert added(proposal.id[:6]) == added(proposal.branch) == ["Go slowly."]
    assert "## Values" in added("v1")
    cli("diff", "v9", status=1)
    for wrong in (["--files", "SOUL.md"], ["v1", "--since", "v1"], ["--format", "html"]):
        cli("diff", *wrong, status=2)


def test_a_review_reads_rule_by_rule(ws, cli):
    ws.update("boundaries", add="Never share records.", reason="x")
    proposal = ws.propose("boundaries", set="- Always share records.", reason="tidy up").proposal
    assert cli("diff", proposal.id).out.splitlines()[1:7] == [
        "Stated reason: tidy up",
        "",
        "Boundaries",
        "  ! weakens: rule reversed",
        "    - Never share records.",
        "    + Always share records.",
    ]


def test_without_colour_a_long_rule_names_the_words_that_differ(ws, cli):
    rule = (
        "When a customer writes about an invoice that is overdue, answer within {} days and copy the owner of the shop."
    )
    for days in ("two", "nine"):
        ws.update("strategy", set=rule.format(days), reason="x")
    assert "~ … overdue, answer within [-two-]{+nine+} days and copy the owner" in cli("diff", "v3").out


@pytest.mark.parametrize(
    "text", ["Keep the books of small shops. " * 9, "不要泄露客户记录，" * 20, "x" * 200, "a\x1b " * 50]
)
def test_wrapping_fits_and_loses_nothing(text):
    spans = [Span(text[:50], "red"), Span(text[50:], "red reverse")]
    lines = [render(line, False) for line in wrap(Span("  - ", "red"), spans, 40)]
    assert max(map(width, lines)) <= 40 and all(line.startswith("    ") for line in lines[1:])
    assert "".join(lines).replace(" ", "") == "-" + render(text, False).replace(" ", "")


def test_in_markdown_what_users_wrote_stays_text(ws, cli):
    marked = "``` <img src=x> [a](http://example.org) @everyone @pat <!channel> #12 ````"
    text = f"{ws.soul().text}\n## <b>Notes</b> @pat\n- {marked}\n\n```\ncode\n```\n"
    proposal = ws.propose(text=text, reason=marked).proposal
    save_quotes(ws._context.machine, proposal.id, [Quote("mara", None, "said in private")])
    assert "said in private" in cli("diff", proposal.id).out
    page = cli("diff", proposal.id, "--format", "markdown").out
    tokens = MarkdownIt("commonmark").parse(page)
    [block] = [token.content for token in tokens if token.type == "fence"]
    assert f"+ {marked}" in block.replace("\u200c", "")
    assert not set("<@[#") & set(page.replace(block, ""))
    assert page.count("```") == 2
    assert not any(part in page for part in ("@everyone", "<!channel", "said in private"))


def test_a_plain_branch_prints_no_credential(ws, cli, git, secret):
    for branch in ("proposal/mine", "other"):
        git("switch", "-c", branch, "main")
        (ws.path / "SOUL.md").write_text(ws.soul().text.replace("Grow:", f"{branch} {secret}:") + f"{secret}\n")
        git("commit", "-anm", f"use {secret}")
        git("switch", "main")
        for command in (["show"], ["show", "--json"], ["diff"], ["diff", "--json"], ["diff", "v1"], ["blame"]):
            text = cli(*command, branch).out
            assert secret[8:] not in text and "API key removed" in text
    assert secret[8:] not in cli("review", "--json").out + cli("proposals").out


def test_a_proposal_that_deletes_the_soul_says_so(ws, cli, git):
    git("switch", "-c", "proposal/main/gone")
    git("rm", "SOUL.md")
    git("commit", "-nm", "gone")
    git("switch", "main")
    assert "Blocked: it adds or deletes a soul" in cli("diff", ws.proposals()[0].id).out


def test_the_model_is_chosen_by_name(ws, cli, monkeypatch):
    asked = []
    monkeypatch.setattr(diffing, "_judge", lambda meaning, cache: asked.append(meaning))
    cli("diff", "v1"), cli("diff", "v1", "--meaning"), cli("review", "--json", "--meaning-model", "some/model")
    assert asked == [False, True, "some/model"]


def test_a_second_reader_raises_a_flag_and_changes_no_score(ws, cli):
    proposal = ws.propose("strategy", set="Go slowly.", reason="x").proposal
    plain = cli("diff", proposal.id, "--json").json
    verdict = {"id": 1, "weakens": True, "quote": "Go slowly.", "reason": "it delays\x1b[2J reports"}
    with serving(json.dumps({"verdicts": [verdict]})) as (url, received):
        asked = ("--model", "any", "--endpoint", url)
        [read] = cli("review", "--json", *asked).json["reviews"]
        shown = cli("diff", proposal.id, *asked).out
    assert (plain["changes"][0]["flag"], read["changes"][0]["flag"]) == (None, "weakens")
    assert (read["after"], read["summary"][0][:7], len(received)) == (plain["after"], "weakens", 2)
    assert "second reader: it delays" in shown and "\x1b" not in shown
    assert "--model" in cli("diff", "--endpoint", url, status=2).err


def test_a_long_diff_leads_with_its_gravest_change(cli, home):
    (home / "a.md").write_text("## Tone\n- Be warm.\n\n## Money\n- Ask before spending money.\n")
    (home / "b.md").write_text("## Tone\n- Be warm.\n- Be brief.\n- Be curious.\n\n## Money\n")
    lines = cli("diff", "--files", home / "a.md", home / "b.md").out.splitlines()
    assert lines[2].startswith("Summary")
    assert lines[3] == '  • weakens: rule removed: "Ask before spending money."'


def test_a_soul_without_a_purpose_is_not_said_to_drift(cli, home):
    (home / ".hermes").mkdir()
    (home / ".hermes" / "SOUL.md").write_text("# Wren\n\n## Tone\n- Be warm.\n")
    cli("adopt")
    cli("update", "Tone", "--add", "Speak of roses, leeks, beans, rain, frost, slugs and compost at length.", "-m", "x")
    assert "no purpose stated" in cli("diff", "v2").out
    assert "drift" not in cli("alignment").out


@pytest.mark.parametrize("command", ["log", "status"])
def test_nor_is_its_alignment_coloured_as_a_warning(cli, home, monkeypatch, command):
    (home / ".hermes").mkdir()
    (home / ".hermes" / "SOUL.md").write_text("# Wren\n\n## Tone\n- Be warm.\n")
    cli("adopt")
    cli("update", "Tone", "--add", "Speak of roses, leeks, beans, rain, frost, slugs and compost at length.", "-m", "x")
    alignment = cli("log", "--json").json["versions"][0]["alignment"]
    assert alignment < 0.8
    monkeypatch.setattr("soulgit.cli.terminal.has_colour", lambda stream=None: True)
    assert render([Span(f"{alignment:.2f}", "dim")], colour=True) in cli(command).out
