"""Judging a rule whose words changed."""

from soulgit.soul.flags.verdict import Judge, Verdict, changed


def judge_edit(before: str, after: str, *, purpose: bool = False, judge: Judge | None = None) -> Verdict:
    return changed("reworded")
