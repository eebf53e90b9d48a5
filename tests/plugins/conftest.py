from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from soulgit import Workspace
from soulgit.plugins.commands import answer_command
from soulgit.policy.turns import Call, Place
from soulgit.runtimes.plugins import Speaker
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.plugin import gate
from soulgit.workspace.plugin.notices import take_notice
from soulgit.workspace.plugin.reach import Reach
from tests.runtimes.turn_stores import HermesStore, user

SOUL = "# Juno\n\n## Personality\n\nWarm and chatty.\n\n## Boundaries\n\n- Never share customer records.\n"
_numbers = count()


class Juno:
    """A Hermes agent with its usual files guarded, whose owner is telegram:1001."""

    LAST_RULE = "- Never share customer records.\n"
    MEMORY = "memories/MEMORY.md"

    def __init__(self, user_home):
        self.store = HermesStore(user_home)
        self.home, self.soul = self.store.home, self.store.agent.soul
        self.write("SOUL.md", SOUL)
        self.write(self.MEMORY, "Pat likes green tea.")
        self.write("skills/shop/pay/SKILL.md", "---\nname: pay\n---\n\nAsk Pat before paying.\n")
        self.ws = Workspace.open(Workspace.adopt_into(None).workspace)
        self.ws.add_patterns()
        self.ws.configure("owners", "telegram:1001,cli")
        self.ws.set_allowed("owner")
        (self.ws.path / ".git/soulgit/plugins").mkdir()

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def read(self, name="SOUL.md"):
        return (self.home / name).read_text()

    def context(self, **options):
        return open_context(self.ws.path, **options)

    def record(self, tool, arguments, sender="1001", before=(), words="please"):
        """A turn whose last call is about to run. Returns its session."""
        session = f"chat{next(_numbers)}"
        self.store.clock = datetime.now(UTC) - timedelta(seconds=2 + 2 * len(before))
        facts = {"id": session, "user_id": sender, "cwd": str(self.home)}
        self.store.chat(user(words), *before, ("call", tool, arguments, None), **facts)
        return session

    def ask(self, tool, arguments, session="", speaker=None):
        ctx, place = self.context(), Place("hermes", str(self.home), str(self.home), str(self.home.parent))
        call = Call(tool, arguments, place, datetime.now(UTC))
        return gate.first_refusal(ctx, Reach(ctx).personalities(call), gate.Attempt(call, session, speaker))

    def attempt(self, tool, arguments, **turn):
        return self.ask(tool, arguments, self.record(tool, arguments, **turn))

    def adding(self, rule):
        return {"path": "SOUL.md", "old_string": self.LAST_RULE, "new_string": f"{self.LAST_RULE}- {rule}\n"}

    def hold(self, rule):
        """A stranger asks for the rule. Returns its proposal's id."""
        known = {proposal.id for proposal in self.ws.proposals()}
        assert self.attempt("patch", self.adding(rule), sender="6666")
        [new] = {proposal.id for proposal in self.ws.proposals()} - known
        return new

    def command(self, words, sender="telegram:1001", direct=True):
        return answer_command(self.context(approver=sender), Speaker(sender, direct), words)

    def notice(self, session="another"):
        return take_notice(self.context(), ["hermes"], session)


@pytest.fixture
def juno(home, monkeypatch):
    monkeypatch.setattr(gate, "PATIENCE_SECONDS", 0)
    return Juno(home)
