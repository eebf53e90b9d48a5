import signal
from datetime import UTC, datetime

import pytest

from soulgit import SoulgitError
from soulgit.store.branch import ApprovedBranch
from soulgit.store.locks import signals_deferred


def ahead(ws, git, make):
    """A commit on top of the approved branch that adds `tool`."""
    git("switch", "-c", "side")
    make(ws.path / "tool")
    git("add", "tool")
    git("commit", "--no-verify", "-m", "add a tool")
    git("switch", "main")
    return git("rev-parse", "side")


def test_a_fast_forward_keeps_a_script_executable(ws, git):
    commit = ahead(ws, git, lambda file: file.touch(0o755))
    ApprovedBranch(ws._context.store).fast_forward(ws._context.store.tip(), commit, {})
    assert git("rev-parse", "HEAD") == commit and git("status", "--porcelain") == ""


def test_a_fast_forward_leaves_a_symlink_to_git(ws, git):
    commit = ahead(ws, git, lambda file: file.symlink_to("SOUL.md"))
    with pytest.raises(SoulgitError, match="tool would be a symlink"):
        ApprovedBranch(ws._context.store).fast_forward(ws._context.store.tip(), commit, {})


def test_a_signer_can_be_interrupted_and_keeps_no_git_waiting(ws):
    def signer(payload):
        assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, ())
        assert not (ws.path / ".git/index.lock").exists()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), signals_deferred():
        ApprovedBranch(ws._context.store).commit(
            ws._context.store.tip(), {"note": b"x"}, "note", datetime.now(UTC), signer=signer
        )
    assert not (ws.path / "note").exists()
