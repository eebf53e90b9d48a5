"""Asking a runtime's own records who made an edit, or who had the agent propose one."""

import os
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from soulgit.machine.questions import Question
from soulgit.policy.cause import Explanation, Step
from soulgit.store.contents import data_of
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.trust import files_in_force

if TYPE_CHECKING:
    from soulgit.policy.trust import Conversations

PATIENCE_SECONDS = 0.7
"""How long a restore waits for a running turn to record what it has done, or for many files to be explained."""
_PAUSE_SECONDS = 0.1
_ALWAYS_EXPLAINED = 5
_WITHOUT_A_CHECK = timedelta(hours=1)
"""How far back to look where nothing says when a file was last in order."""


def folder_of(ctx: Context, personality: str) -> Folder:
    return Folder(ctx, personality, files_in_force(ctx, approved(ctx.store, personality)))


def question_of(ctx: Context, file: GuardedFile) -> Question:
    """For a file that has just been read."""
    now = ctx.now()
    since = file.since or now - _WITHOUT_A_CHECK
    return Question(file.name, str(file.file), data_of(file.started_from), file.live, since, now)


def explain_edits(
    ctx: Context, folder: Folder, questions: Sequence[Question], notes: list[str], seconds: float | None
) -> list[Explanation]:
    """One for each question. What could not be found out is added to `notes`.

    With `seconds`, a restore is waiting: it takes about that long at most, and uses the time to wait for a running
    turn. What is still open by then gets the cautious answer, which is not `settled`.
    """
    if folder.agent.runtime == "file":
        return [Explanation((Step(question.before, question.after),)) for question in questions]
    deadline = None
    if seconds is not None:
        deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        found, trouble = _explain(ctx, folder, questions, deadline)
        next_round = _PAUSE_SECONDS + time.monotonic() - began
        if all(each.settled for each in found) or deadline is None or time.monotonic() + next_round > deadline:
            notes.extend(f"{folder.personality}: {note}" for note in trouble)
            return found
        time.sleep(_PAUSE_SECONDS)


def _explain(
    ctx: Context, folder: Folder, questions: Sequence[Question], deadline: float | None
) -> tuple[list[Explanation], tuple[str, ...]]:
    from soulgit.policy.paths import Files
    from soulgit.policy.trust import Conversations
    from soulgit.runtimes.turns import read_turns

    since = min(question.since for question in questions)
    activity = read_turns(folder.agent, since, deepcopy(ctx.seen_steps.get(folder.personality)))
    patterns = [str(folder.place(pattern).file) for pattern, _ in folder.in_force.policy.files]
    files = Files([str(folder.agent.soul), *patterns], os.path.realpath)
    talk = Conversations(activity.turns, ctx.machine.owners(), files)
    found: list[Explanation] = []
    for question in questions:
        if deadline and len(found) >= _ALWAYS_EXPLAINED and time.monotonic() > deadline:
            break
        answer = _answer(talk, question)
        found.append(replace(answer, settled=answer.settled and not activity.is_busy))
    if rest := questions[len(found) :]:
        # Without their texts nothing can be trusted, but whoever ran a writing tool at the time is still suspected.
        suspect = _answer(talk, rest[-1]._replace(before=None, after=None, since=since)).weakest
        found += [Explanation((replace(suspect, before=each.before, after=each.after),), False) for each in rest]
    return found, activity.notes


def _answer(talk: "Conversations", question: Question) -> Explanation:
    from soulgit.policy.explanation import explain_edit, explain_request

    if question.reason is not None:
        return explain_request(talk, question.before, question.after, question.reason, question.until)
    return explain_edit(talk, question.file, question.before, question.after, question.since, question.until)


def explain_proposal(
    ctx: Context, personality: str, before: bytes, after: bytes, reason: str
) -> tuple[Explanation, Question] | None:
    """The cause of the turn in which an agent proposes this. None where no runtime keeps records."""
    callers = ctx.own_callers()
    if callers and personality not in callers:
        personality = callers[0]  # one agent proposes for another
    link = ctx.machine.link(personality)
    if link is None or link.runtime == "file":
        return None
    now = ctx.now()
    question = Question(personality, "", before, after, now, now, reason)
    return explain_edits(ctx, folder_of(ctx, personality), [question], [], None)[0], question
