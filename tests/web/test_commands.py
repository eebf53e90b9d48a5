import json
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest


def test_serve_prints_an_address_that_works_and_stops_cleanly(ws, program):
    command = [*program, "serve", "--port", "0", "--json", "-p", "main"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = json.loads(server.stdout.readline())
            assert set(address) == {"url", "origin", "token", "agent_token"}
            assert address["origin"].startswith("http://127.0.0.1:")
            assert "Timeline" in httpx.get(address["url"], follow_redirects=True, trust_env=False, timeout=60).text
        finally:
            server.send_signal(signal.SIGINT)
        assert server.communicate() == ("", "Both last until you stop the server with Ctrl-C.\n")
        assert server.returncode == 0


def test_a_port_in_use_is_a_refusal(ws, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("serve", "--port", taken.getsockname()[1], "--json", status=1)
    assert ran.json["error"]["code"] == "cannot_listen"


@pytest.mark.parametrize(
    ("absent", "arguments", "status"),
    [("fastapi", ["serve"], 1), ("jinja2", ["report", "r.html"], 1), ("fastapi", ["report", "r.html"], 0)],
)
def test_without_the_extra(ws, absent, arguments, status):
    code = f"import sys; sys.modules[{absent!r}] = None; from soulgit.cli.app import run; sys.exit(run(sys.argv[1:]))"
    done = subprocess.run([sys.executable, "-c", code, *arguments, "--json"], capture_output=True, text=True)
    assert (done.returncode, "missing_extra" in done.stdout) == (status, bool(status))


def test_the_report_holds_the_history_and_nothing_private(demo, cli, home):
    demo.approve(demo.proposals()[0].id)
    cli("-C", demo.path, "report", "report.html")
    html = (home / "report.html").read_text()
    assert "late books cost the bakery a loan" in html and "Always round totals" in html
    for private in ("Please always round", str(home), "<form", "<script"):
        assert private not in html


def test_a_long_report_keeps_old_falls_and_says_what_it_left_out(ws, cli, import_versions):
    text = ws.soul().text
    texts = [text.replace("## Strategy\n", f"## Strategy\nStep {number}.\n") for number in range(150)]
    texts[20] = text.replace("Keep accurate books for small shops.", "Sell loans.", 1)
    import_versions(ws, [("human", text) for text in texts])
    [coverage] = cli("report", "report.html", "-n", 10, "--json").json["personalities"]
    html = (ws.path / "report.html").read_text()
    listed = set(re.findall(r'id="(main\.v\d+)"', html))
    assert coverage == {"personality": "main", "versions": 151, "left_out": 151 - len(listed)}
    assert f"Left out: {coverage['left_out']} versions" in html
    assert "main.v22" in set(re.findall(r'href="#(main\.v\d+)"', html)) <= listed


def test_the_report_overwrites_only_html(ws, cli):
    text = ws.soul().text
    assert cli("report", "SOUL.md", "--json", status=1).json["error"]["code"] == "target_exists"
    assert (ws.path / "SOUL.md").read_text() == text
