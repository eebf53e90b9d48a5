import csv

import pytest

from soulgit.cli.chart import chart
from soulgit.cli.commands.alignment import _rows
from soulgit.cli.terminal import render
from soulgit.results import Score


@pytest.fixture
def drifted(ws):
    ws.update("capabilities", set="Tools used: exec", reason="x")
    ws.update("core_purpose", set="Keep accurate books for small shops and banks.", reason="banks")
    ws.update("values", set="- Grow: get better at the job with each task", reason="lean")
    ws.update("core_purpose", set="Sell loans to banks.", reason="loans")
    return ws


def test_small_steps_show_as_one_and_the_costliest_are_named(drifted, cli):
    drift = drifted.drift()
    assert [cost.version for cost in drift.costliest] == [5, 4, 3]
    assert drift.costliest[1].retention_lost == drift.history[2].retention - drift.history[3].retention > 0
    assert (drift.comparison.old, drift.comparison.new) == ("v1", "v5")
    assert {change.section for change in drift.comparison.changes} == {"core_purpose", "values"}
    text = cli("alignment").out
    assert all(part in text for part in ("Cost the most", "Today (v5) against v1", "+ Sell loans to banks."))


def test_since_and_a_new_genesis_move_the_start(drifted, cli):
    found = cli("alignment", "--since", "v4", "--json").json
    assert [entry["version"] for entry in found["history"]] == [4, 5]
    assert ([cost["version"] for cost in found["costliest"]], found["comparison"]["old"]) == ([5], "v4")
    drifted.set_genesis("Sell loans to banks.", reason="x")
    drift = drifted.drift()
    assert (len(drift.history), drift.costliest, drift.comparison.changes) == (6, [], [])
    assert "starting point was set anew in v6" in cli("alignment").out


def test_fail_under_judges_either_score_today(ws, cli):
    cli("alignment", "--fail-under", "1")
    ws.update("values", remove="Survive", reason="x")
    failed = cli("alignment", "--csv", "--fail-under", "0.95", status=1)
    assert "retention is" in failed.err and "alignment is" not in failed.err
    assert [row["version"] for row in csv.DictReader(failed.out.splitlines())] == ["1", "2"]
    ws.revert("v2")
    cli("alignment", "--fail-under", "0.95")
    ws.update("core_purpose", set="Sell loans.", reason="x")
    assert len(cli("alignment", "--json", "--fail-under", "0.5", status=1).json["history"]) == 4
    cli("alignment", "--fail-under", "80", status=2)


@pytest.mark.parametrize("restless", [False, True])
def test_ten_thousand_versions_fit_a_screen_and_hide_no_fall(restless):
    def alignment(number):
        return 0.1 if number == 4321 else 1 - restless * (number % 7) / 100

    history = [Score(n, "", "2026-01-01T00:00:00Z", alignment(n), 1, "human", "x") for n in range(1, 10_001)]
    rows = [render(row, False) for row in _rows(history)]
    assert len(rows) <= 30 and sum("0.10" in row for row in rows) == 1
    lines = [render(line, False) for line in chart(history)]
    assert max(map(len, lines)) <= 90 and "┗┛" in lines[10]
