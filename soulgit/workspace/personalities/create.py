"""What a new personality starts with: a starter, a given text, a copy, or the built-in identity."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.prompt.identity import BUILT_IN_IDENTITY
from soulgit.soul.document import Soul
from soulgit.soul.edit import set_field, set_section
from soulgit.soul.encoding import decode
from soulgit.soul.merge import changed_sections
from soulgit.soul.model import soul_name
from soulgit.soul.schema import PREAMBLE
from soulgit.soul.scores import genesis_of
from soulgit.soul.stamps import rfc3339, stamp
from soulgit.soul.starter import DEFAULT_GENESIS, starter
from soulgit.soul.validate import introduced
from soulgit.store import layout
from soulgit.store.files import remove_empty_folders, writing_to
from soulgit.store.git import Entry
from soulgit.store.trailers import Trailers, one_line
from soulgit.workspace.core.approved import approved, refusal
from soulgit.workspace.core.context import Base, writes
from soulgit.workspace.core.proposals import checked_reason
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import signer_for
from soulgit.workspace.personalities import metadata as describing
from soulgit.workspace.personalities.first_version import add_personality, metadata
from soulgit.workspace.personalities.listing import new_id_for


def create(
    ws: Base,
    personality: str,
    name: str | None,
    source: str | None,
    text: bytes | str | None,
    genesis: str,
    changes: Mapping[str, Any],
    reason: str | None,
) -> None:
    now, writer = ws._clock(), ws._store.writer
    found, values = describing.current(ws, personality)
    name = one_line(name or describing.name_in(describing.merged(values, changes)))
    path = layout.path_of(personality)
    there = writer.read_work_tree(path)
    stated = writer.read_work_tree(layout.path_of(personality, layout.GENESIS))
    genesis = genesis or decode(stated or b"", layout.GENESIS)[0].strip()
    if source:
        original = trusted(ws, approved(ws._store, source))[0]
        soul = _reborn(original.soul, name or personality, genesis, now)
        inherited = describing.committed(ws, source)
        values = {key: value for key, value in inherited.items() if key not in ("id", "personalityId")} | values
        name, reason = name or personality, reason or f"copied from {source} v{original.node.number}"
    elif (given := there if text is None else text) is not None:
        soul = Soul.parse(given)
    else:
        soul = starter(genesis or DEFAULT_GENESIS, now, {"name": name or personality})
        if errors := introduced(None, soul, ws._store.config(ws._store.tip()).limits, path):
            raise refusal(errors)
    if there not in (None, soul.to_bytes()):
        hint = f"take it in as it is with `soulgit personality create {personality}`, or move it away"
        raise SoulgitError("personality_exists", f"{path} is already there, uncommitted", hint)

    beside = {}
    if genesis and soul.body("genesis_prompt").split() not in ([], genesis.split()):
        hint = "leave the genesis out, then set it with `soulgit genesis --set TEXT`"
        raise SoulgitError("soul_exists", "this soul already states another genesis", hint)
    if genesis and not soul.body("genesis_prompt"):
        beside[layout.GENESIS] = f"{genesis}\n".encode(errors="replace")
    own = {"id": personality, "name": name or one_line(soul_name(soul)) or personality}
    beside[layout.METADATA] = describing.checked(
        personality, values, {**own, **changes, **({"name": name} if name else {})}
    )
    trailers = Trailers("genesis", checked_reason(reason or "first version"))
    seen = {layout.path_of(personality, layout.METADATA): found}
    with _copied_skills(ws, source, personality) as skills:
        add_personality(ws, personality, soul, trailers, beside, now, signer_for(ws, None), seen=seen, entries=skills)


@writes
def heal(ws: Base, personality: str) -> list[str]:
    """Give a session's missing personality the built-in identity, unless another process just did. Returns notes.

    Anyone may cause this, so no text of theirs is taken in: a SOUL.md already in the folder stays an unapproved edit.
    """
    if ws._has(personality):
        return []
    new_id_for(ws, personality)
    signer = signer_for(ws, None) if ws.role == "creator" else None
    if signer is None and ws._machine.setting("signers"):
        hint = f"the creator can run `soulgit personality create {personality}`"
        raise SoulgitError("forbidden", "this machine trusts only a soul that its creator has signed", hint)
    soul = Soul(BUILT_IN_IDENTITY)
    files = {layout.path_of(personality): soul.to_bytes()}
    keep = [path for path in files if os.path.lexists(ws.path / path)]
    if not os.path.lexists(ws.path / (path := layout.path_of(personality, layout.METADATA))):
        files[path] = metadata(personality, "")
    trailers = Trailers(
        "system", "a session named it, and it had no soul", (personality,), changed_sections(None, soul)
    )
    ws._store.writer.commit(
        ws._store.tip(), files, trailers.message(f"{personality}: first version"), ws._clock(), keep=keep, signer=signer
    )
    notes = [f"{personality} had no soul, so it was created from the built-in identity"]
    return notes + [f"{path} is not approved; `soulgit sync` makes it a proposal" for path in keep]


@contextmanager
def _copied_skills(ws: Base, source: str | None, personality: str) -> Iterator[dict[str, Entry]]:
    """Copy the folder as it is, and give the part of it that git holds. `main`'s skills are shared already."""
    if source in (None, layout.MAIN) or not (ws.path / (old := layout.path_of(source or "", "skills"))).is_dir():
        yield {}
        return
    new = layout.path_of(personality, "skills")
    folder = ws.path / new
    if os.path.lexists(folder) or folder.resolve() != ws.path.resolve() / new:
        raise SoulgitError("personality_exists", f"{folder.parent} is already there", "move it away")
    try:
        with writing_to(folder):
            shutil.copytree(ws.path / old, folder, symlinks=True)
        yield {f"{new}/{name}": entry for name, entry in ws._store.git.entries(ws._store.tip(), old).items()}
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        remove_empty_folders(folder.parent, ws.path)
        raise


def _reborn(soul: Soul, name: str, genesis: str, now: datetime) -> Soul:
    """A copy is measured from today's purpose, and has neither the original's birth nor its address."""
    if soul.body("genesis_prompt") and (genesis := genesis or soul.body("core_purpose")):
        soul = set_section(soul, "genesis_prompt", genesis)
    if not soul.is_v1:
        return soul
    preamble, title = soul.by_key[PREAMBLE], f"# {soul_name(soul)}"
    if preamble.text.strip().partition("\n")[0].rstrip() == title:
        start = preamble.start + preamble.text.index(title)
        soul = soul.splice(start, start + len(title), f"# {name}")
    for key, value in {"name": name, "born_at": rfc3339(now), "address": "", "last_reflected": ""}.items():
        soul = set_field(soul, key, value)
    return stamp(soul, 1, genesis_of(soul, genesis).alignment(soul), now)
