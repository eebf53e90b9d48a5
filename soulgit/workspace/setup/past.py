"""An adopted soul's past, as the first versions of a personality."""

from datetime import UTC, datetime
from typing import NamedTuple

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections
from soulgit.soul.names import soul_name
from soulgit.soul.schema import MAX_REASON_LENGTH
from soulgit.soul.scores import Genesis, band, genesis_of
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.store.metadata import new_metadata
from soulgit.store.series import Draft, write_series
from soulgit.store.trailers import Trailers, describe, one_line
from soulgit.workspace.core.signing import signer_for
from soulgit.workspace.core.transaction import Transaction
from soulgit.workspace.personalities.first_version import check_beside, check_first_version
from soulgit.workspace.review.validation import read_soul

_MOST_NAMED = 10
_LONGEST_BODY = 20_000
_FAULTS = {"credential": "holds a credential", "invalid": "is empty", "encoding": "is in no Unicode encoding"}
_EARLIEST = datetime.fromtimestamp(1, UTC)


class Step(NamedTuple):
    data: bytes
    time: datetime | None
    """None for the text as it is now, if nothing recorded it."""
    source: str
    reason: str
    author: tuple[str, str] | None = None
    commit: str = ""
    body: str = ""


class Past(NamedTuple):
    """Checked, and oldest first. The last step is the file as it is now."""

    steps: list[Step]
    soul: Soul
    genesis: Genesis
    genesis_file: str
    notes: list[str]

    @property
    def recorded(self) -> int:
        return sum(step.time is not None for step in self.steps)


def read_past(agent: runtimes.Agent, genesis: str | None) -> Past:
    soul = read_soul(agent.soul)
    check_first_version(soul, str(agent.soul))
    steps: list[Step] = []
    notes: list[str] = []
    for past in runtimes.past_versions(agent, notes):
        try:
            check_first_version(Soul.parse(past.data), layout.SOUL)
        except SoulgitError as error:
            notes.append(
                f"the version of {rfc3339(past.time)} is left out: it {_FAULTS.get(error.code, 'is too large')}"
            )
            continue
        # Some patterns need the line breaks that a trailer cannot have.
        reason = mask(one_line(mask(past.reason)))
        body = mask(past.body)
        if reason != one_line(past.reason) or body != past.body:
            notes.append(f"the reason of {rfc3339(past.time)} holds a credential, which is masked")
        if len(reason) > MAX_REASON_LENGTH:
            notes.append(f"the reason of {rfc3339(past.time)} is cut to {MAX_REASON_LENGTH:,} characters")
        if not steps or steps[-1].data != past.data:
            reason = reason[:MAX_REASON_LENGTH] or "no reason was recorded"
            # Where only the runtime's database has a version, the runtime is all that is known of its author.
            name, email = past.author or (agent.runtime, "")
            author = mask(name) or "unknown", mask(email)
            steps.append(Step(past.data, past.time, past.source, reason, author, past.commit, body[:_LONGEST_BODY]))
    if len(notes) > _MOST_NAMED:
        notes[_MOST_NAMED:] = [f"and {len(notes) - _MOST_NAMED} more like these"]
    if not steps or steps[-1].data != soul.to_bytes():
        steps.append(
            Step(soul.to_bytes(), None, "external", "as it was when adopted", ("unknown", "") if steps else None)
        )

    first = Soul.parse(steps[0].data)
    text = _genesis_file(agent, first, genesis, notes)
    chosen = genesis_of(first, text)
    # A past often begins with the runtime's stock text, which its owner never meant as a direction.
    if chosen.origin == "whole_text" and band(score := chosen.alignment(soul)) == band(0):
        notes.append(f"alignment with its first version is {score:.2f}; `soulgit genesis --from REV` starts it anew")
    return Past(steps, soul, chosen, text, notes)


def _genesis_file(agent: runtimes.Agent, first: Soul, given: str | None, notes: list[str]) -> str:
    if stated := first.body("genesis_prompt"):
        if given and given.split() != stated.split():
            hint = "adopt it without `--genesis`, then run `soulgit genesis --set TEXT`"
            raise SoulgitError("soul_exists", f"{agent.soul} already states another genesis", hint)
        return ""
    if given:
        check_beside(layout.GENESIS, given)
        return f"{given}\n"
    kept = (runtimes.genesis(agent) or "").replace("\0", "")
    if (masked := mask(kept)) != kept:
        notes.append(f"the genesis that {agent.runtime} keeps holds a credential, which is masked")
    return f"{masked}\n" if masked else ""


def import_past(tx: Transaction, personality: str, runtime: str, past: Past) -> None:
    """The branch moves once, after every commit is written, so an import that is cut short leaves no half of a past."""
    ctx = tx.context
    store, now = ctx.store, ctx.now()
    signer = signer_for(ctx, rules=True)
    store.writer.require_unobstructed()
    tip = store.tip()
    # Only the source `genesis` parts a soul from an earlier one that had its id.
    is_reborn = store.history.latest(personality, tip) is not None
    beside = {layout.METADATA: new_metadata(personality, soul_name(past.soul))}
    if past.genesis_file:
        beside[layout.GENESIS] = past.genesis_file.encode(errors="replace")
    old, origin = None, runtime if past.recorded else ""
    drafts = []
    for step in past.steps:
        soul = Soul.parse(step.data)
        sections = changed_sections(old, soul)
        source = "genesis" if old is None and (is_reborn or step.source == "external") else step.source
        trailers = Trailers(
            source, step.reason, (personality,), sections, imported_from=origin, imported_commit=step.commit
        )
        if old is None:
            subject = f"{personality}: first version"
        else:
            subject = describe(personality, sections) if sections else f"{personality}: change the stamps"
        files = {layout.SOUL: step.data, **(beside if old is None else {})}
        paths = {layout.path_of(personality, name): data for name, data in files.items()}
        when = min(max(step.time or now, _EARLIEST), now)
        drafts.append(Draft(paths, trailers.message(subject, step.body), when, step.author))
        old = soul
    if origin:
        # No policy judges an imported commit. This one ends the run of them, so that no later commit can extend it.
        closing = Trailers("system", "the imported past ends here", (personality,)).message(f"{personality}: adopt")
        drafts.append(Draft({}, closing, now))
    tx.advance(tip, write_series(store.git, tip, drafts, signer, store.history.progress))
