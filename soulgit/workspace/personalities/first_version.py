"""A personality's first version in a workspace that already exists."""

import json
from datetime import datetime
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections
from soulgit.soul.validate import introduced
from soulgit.store import layout
from soulgit.store.git import Signer
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import refusal
from soulgit.workspace.core.context import Base


def metadata(personality: str, name: str, **others: object) -> bytes:
    """The text of a new `personality.json`."""
    values = {**others, "id": personality, "name": name or personality}
    return (json.dumps(values, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")


def check_first_version(soul: Soul, path: str) -> None:
    """A soul that people already run is taken with its faults, which `validate` lists, unless git must not hold it."""
    errors = introduced(None, soul, path=path)
    if fatal := [error for error in errors if error.rule == "credential" or not soul.text.strip()]:
        raise refusal(fatal)


def check_beside(path: str, text: str) -> None:
    """For the files beside a soul: its metadata and its genesis."""
    if secrets := find_credentials(text):
        raise SoulgitError("credential", f"{path} would hold a credential ({secrets[0].kind})", "take it out")


def add_personality(
    ws: Base,
    personality: str,
    soul: Soul,
    trailers: Trailers,
    beside: dict[str, bytes],
    when: datetime | None = None,
    signer: Signer | None = None,
    **writing: Any,
) -> str:
    """Commit a soul and the files `beside` it. Under the source `genesis` it has no past, even if its id had."""
    path = layout.path_of(personality)
    check_first_version(soul, path)
    files = {layout.path_of(personality, name): data for name, data in beside.items()}
    for name, data in files.items():
        check_beside(name, data.decode(errors="replace"))
    trailers = trailers._replace(personality=(personality,), section=changed_sections(None, soul))
    message = trailers.message(f"{personality}: first version")
    return ws._store.writer.commit(
        ws._store.tip(), {path: soul.to_bytes(), **files}, message, when or ws._clock(), signer=signer, **writing
    )
