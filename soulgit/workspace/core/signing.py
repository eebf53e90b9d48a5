"""Who signs a commit, if anyone."""

from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.git import Signer, person
from soulgit.store.signing import ssh_signer
from soulgit.workspace.core.context import Context


def signer_for(ctx: Context, sign: bool | None = None, rules: bool = False) -> Signer | None:
    """None follows this machine's `sign` setting. If that is not set, the creator signs wherever `signers` is.

    `rules` says that the change would then never go live unsigned, so that it is refused if there is no key.
    """
    machine, git = ctx.machine, ctx.store.git
    if sign is None:
        sign = machine.setting("sign")
    is_expected = sign is None and machine.setting("signers") and ctx.role == "creator"
    if not (sign or is_expected):
        return None
    key = machine.setting("signing-key")
    if not key and git.setting("gpg.format") == "ssh":
        key = git.setting("user.signingkey")
    if key:
        return ssh_signer(Path(key).expanduser())
    hint = "run `soulgit config signing-key PATH`"
    if sign:
        raise SoulgitError("no_signing_key", "no SSH key is set for signing", hint)
    if rules:
        cause = "`signers` is set, so an unsigned change would not go live, and no SSH key is set for signing"
        raise SoulgitError("no_signing_key", cause, f"{hint}, or make the change where the key is")
    return None


def creator_name(ctx: Context) -> str:
    return ctx.approver or person(*ctx.store.git.identity())
