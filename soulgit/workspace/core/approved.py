"""A soul as the approved branch has it, and the policy that judges a change to it."""

import json
import time
from dataclasses import replace
from typing import NamedTuple

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.judge.compare import Change, compare
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.policy import broken_locks, lock_findings, locked_parts
from soulgit.soul.scores import Genesis
from soulgit.soul.validate import introduced, validate
from soulgit.store import layout
from soulgit.store.config import Config
from soulgit.store.numbering import Node
from soulgit.store.patterns import Policy
from soulgit.store.repository import Store
from soulgit.workspace.core.context import Context


class Approved(NamedTuple):
    personality: str
    commit: str
    """The commit that it was read from, which may be later than its version's."""
    node: Node
    soul: Soul
    genesis_file: str
    genesis: Genesis
    config: Config

    @property
    def path(self) -> str:
        return layout.path_of(self.personality)

    @property
    def policy(self) -> Policy:
        return self.config.policy(self.personality)

    def broken_locks(self, soul: Soul, genesis_file: str | None = None) -> list[str]:
        now = locked_parts(soul, self.genesis_file if genesis_file is None else genesis_file)
        return broken_locks(json.loads(self.node.locks), now, self.genesis)

    def changes(self, soul: Soul) -> list[Change]:
        """What changing to `soul` would do, fit to print."""
        return knowing_genesis(compare(masked(self.soul), soul), self.genesis, soul)

    def errors(self, soul: Soul, genesis_file: str | None = None, unlock: bool = False) -> list[Finding]:
        """The errors that changing to `soul` would bring in."""
        broken = [] if unlock else self.broken_locks(soul, genesis_file)
        return lock_findings(broken, soul, self.path) + introduced(self.soul, soul, self.config.limits, self.path)


def approved(store: Store, personality: str, tip: str | None = None) -> Approved:
    tip = tip or store.tip()
    node = store.history.latest(personality, tip)
    if node is None:
        raise SoulgitError(
            "no_personality", f"there is no personality {personality!r}", "see `soulgit personality list`"
        )
    return _read(store, personality, tip, node, store.git.blob_id(tip, layout.path_of(personality)) or node.blob)


def approved_at(store: Store, personality: str, node: Node) -> Approved:
    """An earlier version, with the policy of its own time."""
    return _read(store, personality, node.commit, node, node.blob)


def _read(store: Store, personality: str, commit: str, node: Node, blob: str) -> Approved:
    blobs, genesis = store.history.blobs, store.history.genesis(node)
    return Approved(
        personality,
        commit,
        node,
        blobs.soul(blob),
        blobs.text(node.genesis_blob),
        genesis,
        store.config_in_force(commit)[0],
    )


def masked(soul: Soul) -> Soul:
    """A live file or a commit of plain git may hold a credential, which nothing may print."""
    text = mask(soul.text)
    return soul if text == soul.text else Soul(text, soul.form)


def findings(ctx: Context, head: Approved, soul: Soul) -> list[Finding]:
    """Everything that validation and the linked runtime have to say about a text."""
    return validate(soul, head.config.limits, head.path) + runtime_findings(ctx, head.personality, soul)


def runtime_findings(ctx: Context, personality: str, soul: Soul) -> list[Finding]:
    link = ctx.machine.link(personality)
    found = runtimes.check(link.runtime, soul, link.home) if link else []
    return [replace(finding, path=layout.path_of(personality)) for finding in found]


def new_warnings(ctx: Context, head: Approved, soul: Soul) -> list[Finding]:
    warnings = [finding for finding in findings(ctx, head, soul) if finding.severity == "warning"]
    known = {(f.rule, f.section, f.message) for f in findings(ctx, head, head.soul)} if warnings else set()
    return [finding for finding in warnings if (finding.rule, finding.section, finding.message) not in known]


def newly_dropped(ctx: Context, head: Approved, soul: Soul) -> list[Finding]:
    """Why the linked runtime would load no soul at all after this change, if it loads one now."""
    drops = [finding for finding in runtime_findings(ctx, head.personality, soul) if runtimes.drops(finding)]
    return drops if drops and not any(map(runtimes.drops, runtime_findings(ctx, head.personality, head.soul))) else []


def knowing_genesis(changes: list[Change], genesis: Genesis, soul: Soul) -> list[Change]:
    """Two texts alone show a purpose replaced. Knowing the genesis, we can say that it is the original coming back."""
    if soul.body("core_purpose").split() != genesis.text.split():
        return changes
    return [
        replace(change, flag="changed", why="purpose back to the genesis", gravity=min(change.gravity, 0.3))
        if change.section == "core_purpose" and change.flag
        else change
        for change in changes
    ]


def describe_errors(errors: list[Finding]) -> list[str]:
    return [f"{f.path}{f':{f.line}' if f.line else ''}: {f.message}" for f in errors]


def refusal(errors: list[Finding]) -> SoulgitError:
    rules = {finding.rule for finding in errors}
    cause = "; ".join(describe_errors(errors[:5])) + (f"; and {len(errors) - 5} more" if len(errors) > 5 else "")
    if "credential" in rules:
        return SoulgitError("credential", cause, "take it out and try again; nothing was written to git")
    if "locked" in rules:
        hint = "to change it on purpose, use `soulgit genesis --set` or `soulgit commit --unlock`"
        return SoulgitError("locked_part", cause, hint)
    return SoulgitError("invalid", cause, "correct the text and try again; `soulgit validate FILE` lists every finding")


def timestamp(seconds: int) -> str:
    # A commit can claim any time at all.
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds if 0 <= seconds < 2**37 else 0))
