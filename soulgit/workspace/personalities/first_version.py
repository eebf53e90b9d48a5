"""What a personality's first version is checked for."""

from soulgit.errors import SoulgitError
from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.validate import introduced
from soulgit.workspace.core.approved import refusal


def check_first_version(soul: Soul, path: str) -> None:
    """A soul that people already run is taken with its faults, which `validate` lists, unless git must not hold it."""
    if soul.text.strip() and not find_credentials(soul.text):
        return
    errors = introduced(None, soul, path=path)
    if fatal := [error for error in errors if error.rule == "credential" or not soul.text.strip()]:
        raise refusal(fatal)


def check_beside(path: str, text: str) -> None:
    """For the files beside a soul: its metadata and its genesis."""
    if secrets := find_credentials(text):
        raise SoulgitError("credential", f"{path} would hold a credential ({secrets[0].kind})", "take it out")
