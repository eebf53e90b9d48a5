"""The changes that reflection may only propose, and how they become proposals."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.judge.files import ENTRY_BREAK
from soulgit.machine.quotes import Quote, save_quotes
from soulgit.reflection.suggestions import Suggestion
from soulgit.results import Proposal
from soulgit.soul.document import Soul
from soulgit.soul.edit import set_section
from soulgit.soul.scores import alignment
from soulgit.store import layout, proposals
from soulgit.store.contents import Content, Contents, content_at
from soulgit.store.proposals import Branch
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, newly_dropped
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.file_revisions import as_text
from soulgit.workspace.core.proposals import RESTORE_PURPOSE, earlier_proposal, open_proposal, standing
from soulgit.workspace.core.versions import changes_beside
from soulgit.workspace.reflecting.evidence import written_time

MAX_PROPOSALS = 5
_OFFER = "reflection-lines"


@dataclass(frozen=True)
class Idea:
    soul: Soul
    reason: str
    evidence: str = ""
    slug: str = ""
    quotes: tuple[Quote, ...] = ()
    files: Contents = field(default_factory=dict)
    """The other guarded files that it changes."""


def restoring_purpose(ctx: Context, head: Approved) -> Iterator[Idea]:
    genesis, score = head.genesis, head.node.alignment
    if score >= head.config.drift or not genesis.measures_purpose(head.soul):
        return
    if any(_settles_purpose(ctx, head, branch) for branch in _earlier(ctx, head, RESTORE_PURPOSE)):
        return
    try:
        restored = set_section(head.soul, "core_purpose", genesis.text)
    except SoulgitError:  # a genesis with sections of its own is a whole soul, not a purpose
        return
    yield Idea(restored, f"alignment is {score:.2f}, so the purpose has drifted from the genesis", slug=RESTORE_PURPOSE)


def offering_lines(ctx: Context, head: Approved, with_lines: Soul, counts: str) -> Iterator[Idea]:
    """For a soul that has no reflection lines yet. One rejection ends the offer."""
    if not any(branch.rejection or standing(ctx, branch).is_open for branch in _earlier(ctx, head, _OFFER)):
        yield Idea(with_lines, "keep lines on tools, contacts and money current from now on", counts, _OFFER)


def suggested(ctx: Context, head: Approved, suggestions: Iterable[Suggestion], notes: list[str]) -> Iterator[Idea]:
    for suggestion in suggestions:
        name = suggestion.path
        if name and not head.policy.tier(name):
            notes.append(f"a change to {name} is not proposed, as it is not guarded; `soulgit policy add` takes it in")
            continue
        soul, files = head.soul, {}
        try:
            if name:
                files[name] = _changed_file(ctx, head, name, suggestion)
            else:
                soul = suggestion.apply(soul)
        except SoulgitError:
            notes.append(f"not proposed, as it does not fit the approved {name or 'soul'}: {suggestion.reason}")
            continue
        quotes = tuple(Quote(quote.sender, written_time(quote.time), quote.text) for quote in suggestion.quotes)
        if files or soul != head.soul:
            yield Idea(soul, suggestion.reason, suggestion.summary, quotes=quotes, files=dict(files))


def worth_proposing(ctx: Context, head: Approved, ideas: Iterable[Idea], notes: list[str]) -> Iterator[Idea]:
    """The first few that are valid, and that neither wait already nor were rejected."""
    count = 0
    for idea in ideas:
        if idea.soul != head.soul and (head.errors(idea.soul) or newly_dropped(ctx, head, idea.soul)):
            notes.append(f"not proposed, as the soul would be invalid or its runtime would drop it: {idea.reason}")
            continue
        edits = {name: (_approved_file(ctx, head, name), content) for name, content in idea.files.items()}
        if earlier_proposal(ctx, head.personality, head.soul, idea.soul, edits):
            continue
        if count == MAX_PROPOSALS:
            notes.append(f"one run opens at most {MAX_PROPOSALS} proposals; reflect again for more")
            return
        count += 1
        yield idea


def changes_in(ctx: Context, head: Approved, idea: Idea) -> list[Change]:
    return head.changes(idea.soul) + changes_beside(ctx, head, idea.files)


def propose(ctx: Context, head: Approved, idea: Idea) -> Proposal | None:
    trailers = Trailers("reflection", idea.reason, evidence=idea.evidence)
    proposal = open_proposal(ctx, head, idea.soul, trailers, files=idea.files, slug=idea.slug).proposal
    if proposal:
        save_quotes(ctx.machine, proposal.id, idea.quotes)
    return proposal


def _changed_file(ctx: Context, head: Approved, name: str, suggestion: Suggestion) -> Content:
    before = _approved_file(ctx, head, name)
    document = as_text(before, name)
    # A memory may be a list of entries. One that loses its only rule goes, with its separator.
    entries = document.text.split(ENTRY_BREAK)
    for index, entry in enumerate(entries):
        if any(rule.text == suggestion.remove for _, rule in Soul(entry).rules()):
            entries[index] = suggestion.apply(Soul(entry)).text
            text = ENTRY_BREAK.join(entry for entry in entries if entry.strip())
            return Content(Soul(text, document.form).to_bytes(), bool(before and before.executable))
    raise SoulgitError("no_rule", f"{name} has no such rule", "reflect again")


def _approved_file(ctx: Context, head: Approved, name: str) -> Content | None:
    return content_at(ctx.store.git, head.commit, layout.path_of(head.personality, name))


def _earlier(ctx: Context, head: Approved, slug: str) -> Iterator[Branch]:
    for branch in proposals.branches(ctx.store, head.personality):
        if branch.slug.startswith(slug) and branch.trailers.source == "reflection":
            yield branch


def _settles_purpose(ctx: Context, head: Approved, branch: Branch) -> bool:
    """A rejection holds until the purpose has drifted far from the one that the creator then chose to keep."""
    if not branch.rejection:
        return standing(ctx, branch).is_open
    then = branch.souls(ctx.store)[0]
    return not then or alignment(head.soul.body("core_purpose"), then.body("core_purpose")) >= head.config.drift
