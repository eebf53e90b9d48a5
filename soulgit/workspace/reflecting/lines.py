"""Bringing a soul's reflection lines up to date, as far as its runtime would still load it."""

from soulgit import runtimes
from soulgit.reflection.lines import reflection_lines
from soulgit.soul.document import Soul
from soulgit.soul.edit import remove_reflection_line, set_reflection_line
from soulgit.soul.evidence import Evidence
from soulgit.workspace.core.approved import Approved, newly_dropped, runtime_findings
from soulgit.workspace.core.context import Context


def with_current_lines(ctx: Context, head: Approved, evidence: Evidence, notes: list[str]) -> Soul:
    def would_load(line: str) -> bool:
        # Alone, a line is no soul to a runtime that shows only the sections that it knows.
        probe = Soul(f"## Core Purpose\nHelp.\n\n## Capabilities\n{line}\n")
        return not any(map(runtimes.drops, runtime_findings(ctx, head.personality, probe)))

    lines = reflection_lines(evidence, would_load, owners=ctx.machine.owners())
    notes += lines.skipped
    soul = head.soul
    for key, label in lines.emptied:
        soul = remove_reflection_line(soul, key, label)
    for (key, label), value in lines.values.items():
        changed = set_reflection_line(soul, key, label, value)
        if changed != soul and newly_dropped(ctx, head, changed):
            notes.append(f"`{label}` was left as it is: with the new line the runtime would drop the soul")
        else:
            soul = changed
    return soul
