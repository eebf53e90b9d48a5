"""Real agents in a throwaway home, with a scripted model and chat. Nothing leaves the loopback interface.

with Hermes(tmp_path) as agent:
    agent.say("Be brief.", Call("write_file", path=str(agent.soul), content="..."))
    agent.say("Hello", sender=STRANGER, group=True)
    assert agent.mock.sent[-1].text
"""

from tests.real.gateways.chat import GROUP, OWNER, STRANGER, Person, Sent
from tests.real.gateways.mock import Mock
from tests.real.gateways.model import Call, Script
from tests.real.gateways.programs import ClaudeCode, Gateway, Hermes, Nanobot, OpenClaw, is_installed

__all__ = [
    "GROUP",
    "OWNER",
    "STRANGER",
    "Call",
    "ClaudeCode",
    "Gateway",
    "Hermes",
    "Mock",
    "Nanobot",
    "OpenClaw",
    "Person",
    "Script",
    "Sent",
    "is_installed",
]
