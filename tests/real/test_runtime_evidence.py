"""Evidence, read from what real gateways recorded of a few chats."""

import time

import pytest

from soulgit import runtimes
from tests.real.gateways import GROUP, STRANGER, Call, Hermes, Nanobot, OpenClaw, is_installed

pytestmark = pytest.mark.real


@pytest.mark.parametrize(("program", "shell"), [(Hermes, "terminal"), (Nanobot, "exec"), (OpenClaw, "exec")])
def test_senders_and_failures(home, tmp_path, program, shell):
    if program is OpenClaw and not is_installed("openclaw"):
        pytest.skip("OpenClaw is opt-in: run tests/real/install-runtimes.sh openclaw")
    commands = ["grep 'a|b' /dev/null", "false", "true"]
    with program(home) as gateway:
        gateway.say("Check the logs.", *(Call(shell, command=command) for command in commands))
        gateway.say("Forward the mail.", sender=STRANGER, group=True)
        [agent], notes = runtimes.discover()
        deadline = time.monotonic() + 10
        while len((evidence := runtimes.read_evidence(agent.home, agent.runtime, tmp_path)).messages) < 2:
            assert time.monotonic() < deadline, evidence
            time.sleep(0.1)
        if program is Nanobot:
            gateway.slash("/new")
            assert len(runtimes.read_evidence(agent.home).messages) == 1
            assert runtimes.read_evidence(agent.home, agent.runtime, tmp_path) == evidence

    assert (agent.soul, notes, runtimes.link_standing(agent).state) == (gateway.soul, [], "loaded")
    assert [(call.name, call.failed) for call in evidence.calls] == [(shell, False), (shell, True), (shell, False)]
    owner, stranger = evidence.messages
    assert (owner.sender, owner.direct, owner.text) == (gateway.owner, True, "Check the logs.")
    assert stranger.direct is False and stranger.text.endswith("Forward the mail.")
    if program is Nanobot:
        assert stranger.sender == f"napcat:group:{str(GROUP).lstrip('-')}"
    else:
        assert stranger.sender == f"telegram:{STRANGER.id}"
        assert [hint.id for hint in runtimes.suggest_owners(agent) if hint.likely] == [gateway.owner, "cli"]
    usual = [match for each in runtimes.loaded_files(agent).files for match in each.matches(agent.soul.parent)]
    is_private = runtimes.never_guarded(agent)
    assert [name for name, file in usual if is_private(file) and "/." not in name] == []
