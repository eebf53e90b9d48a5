"""Each way of installing gives a program that runs the demo and the hooks, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

PROJECT = Path(__file__).parents[2]
UV = str(Path(sys.executable).with_name("uv"))
PYTHON = os.environ.get("SOULGIT_REAL_PYTHON", sys.executable)
# Read before the home is sealed: installers need the user's own index settings and download caches.
OUTSIDE = dict(os.environ)


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, PROJECT, env=OUTSIDE)
    return {
        "wheel": next(folder.glob("*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
        "git": f"git+{PROJECT.as_uri()}",
    }


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_an_install_runs_the_demo_and_the_hooks(sources, source, installer, home, git):
    if installer == "pip":
        run(PYTHON, "-m", "venv", home / "env")
        run(home / "env/bin/pip", "install", "--quiet", sources[source], env=OUTSIDE)
    else:
        places = {"UV_TOOL_DIR": str(home / "tools"), "UV_TOOL_BIN_DIR": str(home / "env/bin")}
        run(UV, "tool", "install", "--python", PYTHON, sources[source], env=OUTSIDE | places)
    soulgit = home / "env/bin/soulgit"
    assert "weakens: rule reversed" in run(soulgit, "demo")

    demo = home / "soulgit-demo"
    with (demo / "SOUL.md").open("a") as soul:
        soul.write("\n## Values\n")
    assert "repeated-heading" in git("commit", "-am", "twice", cwd=demo, status=1)
    for command, extra in (("serve", "web"), ("mcp", "mcp")):
        refused = subprocess.run([soulgit, command], cwd=demo, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert (refused.returncode, f'pip install ".[{extra}]"' in refused.stderr) == (1, True)
