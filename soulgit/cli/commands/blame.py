import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import FilePath, Rev, SectionFilter, open_workspace
from soulgit.cli.causes import author_of, source_of
from soulgit.cli.terminal import Line, Span, emit
from soulgit.cli.views import approver
from soulgit.cli.wrapping import fitted, room, wrap
from soulgit.soul.schema import section_title

if TYPE_CHECKING:
    from soulgit.results import Version
    from soulgit.workspace.history.blame import Blame


def run(
    rev: Rev = None,
    deleted: Annotated[bool, typer.Option("--deleted", help="The rules that were removed or loosened.")] = False,
    section: SectionFilter = None,
    path: FilePath = None,
    grep: Annotated[str | None, typer.Option(metavar="WORDS", help="Only the rules that have all these words.")] = None,
) -> None:
    """Show which version gave each rule its words. Moving or re-wrapping a rule does not count."""
    rules = open_workspace().blame(rev, deleted=deleted, section=section, path=path, grep=grep)
    view = _grouped if sys.stdout.isatty() else _one_a_line
    emit({"rules": rules}, lambda: view(rules) if rules else [f"No {'deleted ' * deleted}rules."], page=True)


def _grouped(rules: "list[Blame]") -> Iterator[Line]:
    """Neighbours from the same version share one line about it."""
    digits = len(str(max(rule.line for rule in rules)))
    for at, (key, inside) in enumerate(groupby(rules, lambda rule: rule.section)):
        yield from [""] * bool(at)
        yield [Span(section_title(key), "bold")]
        for _, group in groupby(inside, lambda rule: (rule.removed or rule).commit):
            run = list(group)
            by = run[0].removed or run[0]
            lead = Span(f"  {'removed in ' * bool(run[0].removed)}v{by.version}  ", "yellow")
            yield from wrap(lead, [Span(_story(by), "dim")], room())
            for rule in run:
                if rule.removed:
                    yield from fitted("    - ", f"{rule.text} (from v{rule.version})", "red")
                    if rule.became:
                        yield from fitted("    + ", rule.became, "green")
                else:
                    yield from wrap(Span(f"    {rule.line:>{digits}}  ", "dim"), [Span(rule.text, "")], room())


def _one_a_line(rules: "list[Blame]") -> Iterator[Line]:
    for rule in rules:
        removal = f"; removed in v{rule.removed.version}  {_story(rule.removed)}" if rule.removed else ""
        if rule.became:
            removal += f"; became: {rule.became}"
        yield f"{rule.section}:{rule.line}  {rule.text}  [v{rule.version}  {_story(rule)}{removal}]"


def _story(version: "Blame | Version") -> str:
    who = source_of(version) + author_of(version)
    return f"{version.time[:10]}  {who}  {version.reason}{approver(version.approved_by)}"
