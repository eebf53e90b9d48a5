"""Claude Code's hook: `python -m soulgit.plugins.claude_code CONFIG_FOLDER WORKSPACE`, with the event on stdin."""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from soulgit.plugins.signs import leave
from soulgit.policy.turns import Call, Place
from soulgit.results import explained
from soulgit.runtimes.claude_code.homes import project_of
from soulgit.runtimes.plugins import signs_of
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.plugin.gateway import Gateway
from soulgit.workspace.plugin.notices import take_notice
from soulgit.workspace.plugin.reach import Reach

Record = dict[str, Any]


def _before_tool(ctx: Context, root: Path, event: Record) -> Record | None:
    place = Place("claude-code", str(root), event["cwd"], str(Path.home()))
    call = Call(event["tool_name"], event["tool_input"], place, datetime.now(UTC))
    personalities = Reach(ctx).personalities(call)
    if not personalities:
        return None
    from soulgit.workspace.plugin.gate import Attempt, first_refusal

    session = event["session_id"]
    if event.get("agent_id"):
        session = f"agent-{event['agent_id']}"
    # With no refusal it says nothing: `allow` would skip Claude Code's own permissions.
    if refusal := first_refusal(ctx, personalities, Attempt(call, session)):
        return {"permissionDecision": "deny", "permissionDecisionReason": refusal}
    return None


def _before_turn(ctx: Context, root: Path, event: Record) -> Record | None:
    own, here = [], Path(event["cwd"]).resolve()
    for agent in Gateway("claude-code", root).agents(ctx):
        project = project_of(agent)
        if project is None or here.is_relative_to(project.resolve()):
            own.append(agent.id)
    if notice := take_notice(ctx, own, event["session_id"]):
        return {"additionalContext": notice}
    return None


def main(root: Path, workspace: Path) -> None:
    signs = signs_of(workspace, root)
    try:
        event = json.load(sys.stdin.buffer)
        name = event["hook_event_name"]
        handler = {"PreToolUse": _before_tool, "UserPromptSubmit": _before_turn}[name]
        answer = handler(open_context(workspace, committed=True), root, event)
    except Exception as error:
        leave(signs.failed, explained(error))
        return
    leave(signs.worked)
    if answer:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": name, **answer}}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
