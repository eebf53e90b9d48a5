from soulgit.cli.arguments import Reason, Sign, open_workspace
from soulgit.cli.commands.commit import Unlock
from soulgit.cli.views import show_result


def run(reason: Reason = "edited by the creator", unlock: Unlock = False, sign: Sign = None) -> int:
    """Edit a copy of the approved soul in `$EDITOR`, and commit it."""
    from soulgit.cli.editor import edited
    from soulgit.workspace.core.context import require_creator

    ws = open_workspace()
    require_creator(ws.role, "edit the soul")
    ws = ws.using(ws.personality)
    base = ws.log(1)[0].commit
    with edited(ws.soul(base).to_bytes()) as text:
        result = ws.commit(reason, text=text, base=base, unlock=unlock, sign=sign)
    return show_result(result)
