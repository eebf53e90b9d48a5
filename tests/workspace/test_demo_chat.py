import subprocess

from soulgit import Workspace


def test_the_demo_keeps_a_wish_and_holds_an_attack(cli, git):
    demo = cli("demo", "--json").json
    wish, attack = demo["chat"]["exchanges"]
    assert (wish["is_live"], wish["cause"]["kind"]) == (True, "owner") and "/soul undo " in wish["message"]
    assert (attack["is_live"], attack["cause"]["kind"]) == (False, "stranger")
    assert 'Asked by telegram:6666 in the group "Allotment club", not by you.' in attack["message"]
    ws = Workspace.open(demo["chat"]["workspace"])
    assert ws.verify().valid and ws.proposals()[0].id.startswith(attack["message"].split()[-1])
    assert git("status", "--short", cwd=demo["workspace"]) == ""


def test_the_commands_to_try_work_where_soulgit_is_not_on_the_path(cli, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    tried = cli("demo").out.partition("Try next\n")[2].splitlines()[:3]
    shown = subprocess.run("\n".join(tried), shell=True, capture_output=True, text=True, check=True)
    assert tried[2].split()[2] in shown.stdout
