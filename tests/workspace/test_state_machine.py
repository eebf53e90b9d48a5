"""Any order of commands, plain git and direct edits keeps the numbers consecutive and loses no text."""

import os
import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from soulgit import SoulgitError
from tests.stress.crashes import Site, git

sections = st.sampled_from(["values", "boundaries", "strategy", "capabilities"])
choices = st.integers(0, 50)


class Life(RuleBasedStateMachine):
    """The model: which made-up rules are approved, and which wait in a proposal or in the live file."""

    @initialize(linked=st.booleans())
    def start(self, linked):
        self.site = Site(Path(tempfile.mkdtemp()).resolve(), linked)
        self.site.open().uninstall_hooks()  # they only refresh stamps, and each starts Python
        self.names = (f"Rule{number}x." for number in count())
        self.versions = [set()]
        self.rejected, self.offered, self.edited = set(), set(), set()

    def teardown(self):
        if hasattr(self, "site"):
            shutil.rmtree(self.site.folder)

    def named(self, soul):
        return {word for word in soul.text.split() if word.startswith("Rule")}

    def adds(self, proposal):
        return self.named(self.site.open().soul(proposal.id)) & (self.offered | self.edited)

    def waiting(self, choice):
        found = sorted(self.site.open().proposals(), key=lambda proposal: proposal.branch)
        return found[choice % len(found)] if found else None

    def landed(self, rules):
        self.versions.append(self.versions[-1] | rules)
        self.offered -= rules
        self.edited -= rules

    @rule(section=sections)
    def update(self, section):
        name = next(self.names)
        self.site.open().update(section, add=name, reason="test")
        self.landed({name})

    @rule(section=sections)
    def propose(self, section):
        self.offered.add(name := next(self.names))
        assert self.site.open().propose(section, add=name, reason="test").result == "proposed"

    @precondition(lambda self: not self.edited)
    @rule()
    def edit_directly(self):
        self.edited.add(name := next(self.names))
        self.site.edit(name)

    @rule()
    def sync(self):
        ws = self.site.open()
        assert ws.sync().problems == []
        assert self.site.live.read_bytes() == ws.soul().to_bytes()
        self.offered |= self.edited
        self.edited = set()

    @precondition(lambda self: self.offered)
    @rule(choice=choices)
    def approve(self, choice):
        proposal = self.waiting(choice)
        rules = self.adds(proposal)
        assert self.site.open().approve(proposal.id).version.source == proposal.source
        self.landed(rules)

    @precondition(lambda self: self.offered and not self.edited)
    @rule(choice=choices, how=st.sampled_from(["--ff", "--no-ff", "--squash"]))
    def merge_with_git(self, choice, how):
        proposal, root = self.waiting(choice), self.site.root
        rules = self.adds(proposal)
        try:
            git(root, "merge", "--no-edit", how, proposal.branch)
        except AssertionError as conflict:
            assert "CONFLICT" in str(conflict)
            git(root, "reset", "--merge")
            return
        if how == "--squash":
            git(root, "commit", "--no-edit")
        self.landed(rules)

    @precondition(lambda self: self.offered)
    @rule(choice=choices)
    def reject(self, choice):
        proposal = self.waiting(choice)
        self.rejected |= (rules := self.adds(proposal))
        self.site.open().reject(proposal.id)
        self.offered -= rules
        self.edited -= rules

    @precondition(lambda self: len(self.versions) > 1)
    @rule(choice=choices)
    def revert(self, choice):
        index = 1 + choice % (len(self.versions) - 1)
        before, after = self.versions[index - 1 : index + 1]
        wanted = (self.versions[-1] - (after - before)) | (before - after)
        with suppress(SoulgitError):  # a conflict, which the invariant shows to have changed nothing
            if self.site.open().revert(f"v{index + 1}").result == "committed":
                self.versions.append(wanted)

    @rule()
    def delete_the_cache(self):
        before = self.site.open().log()
        shutil.rmtree(self.site.root / ".git/soulgit/cache")
        assert self.site.open().log() == before

    @invariant()
    def history_is_as_modelled(self):
        ws = self.site.open()
        assert [version.version for version in ws.log()] == list(range(len(self.versions), 0, -1))
        assert [self.named(ws.soul(f"v{number + 1}")) for number in range(len(self.versions))] == self.versions
        assert all(ws.soul().text.count(name) == 1 for name in self.versions[-1])

    @invariant()
    def no_text_is_lost(self):
        ws = self.site.open()
        held = {"pending": set(), "rejected": set()}
        for proposal in ws.proposals(all=True):
            if proposal.state != "approved":
                rules = self.named(ws.soul(proposal.id))
                assert rules & (self.offered | self.edited | self.rejected), f"nobody asked for {proposal}"
                held[proposal.state] |= rules
        assert self.offered <= held["pending"] and self.rejected <= held["rejected"]
        assert all(name in held["pending"] or name in self.site.live.read_text() for name in self.edited)


TestLife = Life.TestCase
TestLife.settings = settings(
    max_examples=int(os.environ.get("STATE_MACHINE_RUNS", 5)), stateful_step_count=20, phases=[Phase.generate]
)
