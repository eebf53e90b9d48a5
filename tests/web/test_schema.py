"""Schemathesis against the server's own OpenAPI document."""

import subprocess
import sys

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_generated_requests_cause_no_server_error_and_get_the_documented_shapes(ws, site, waiting, tmp_path):
    ws.create_personality("scout")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.address.origin}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {site.address.token}", "--checks", CHECKS, "--no-color"]
    command += ["--phases", "examples,fuzzing", "--max-examples", "6", "--seed", "1", "--generation-database", "none"]
    done = subprocess.run([*command, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_route_describes_its_reply(site):
    document = site.agent.get("/openapi.json").json()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert operations and all(one["responses"]["200"]["content"]["application/json"]["schema"] for one in operations)
    assert {"version", "commit", "source", "reason"} <= set(document["components"]["schemas"]["Version"]["required"])
