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
from soulgit.soul.names import soul_name
from soulgit.soul.schema import PREAMBLE
from soulgit.soul.scores import genesis_of
from soulgit.soul.stamps import rfc3339, stamp
from soulgit.soul.starter import DEFAULT_GENESIS, starter
from soulgit.soul.validate import introduced
from soulgit.store import layout
from soulgit.store.files import remove_empty_folders, writing_to
from soulgit.store.git import Entry
from soulgit.store.metadata import new_metadata
from soulgit.store.trailers import Trailers, one_line
from soulgit.workspace.core.approved import approved, refusal
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.proposals import checked_reason
from soulgit.workspace.core.signing import signer_for
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.personalities.first_version import check_beside, check_first_version
from soulgit.workspace.personalities.listing import Personality, committed_metadata, listed, name_in, new_id_for
from soulgit.workspace.personalities.metadata import checked, current, merged


@transaction
def create_personality(
    tx: Transaction,
    id: str,
    *,
    name: str | None = None,
    copy_from: str | None = None,
    text: bytes | str | None = None,
    genesis: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    reason: str | None = None,
) -> Personality:
    ctx = tx.context
    require_creator(ctx.role, "create a personality")
    if copy_from is not None and text is not None:
        raise SoulgitError("usage", "a personality starts from a copy or from a text", "give one of the two")
    id = new_id_for(ctx, id)
    source = None if copy_from is None else ctx.using(copy_from).personality
    signer_for(ctx, rules=True)  # refuses before anything is written
    _create(tx, id, name, source, text, (genesis or "").strip(), metadata or {}, reason)
    return listed(ctx, id)


def _create(
    tx: Transaction,
    personality: str,
    name: str | None,
    source: str | None,
    text: bytes | str | None,
    genesis: str,
    changes: Mapping[str, Any],
    reason: str | None,
) -> None:
    ctx = tx.context
    now, writer = ctx.now(), ctx.store.writer
    found, values = current(ctx, personality)
    name = one_line(name or name_in(merged(values, changes)))
    path = layout.path_of(personality)
    there = writer.read_work_tree(path)
    stated = writer.read_work_tree(layout.path_of(personality, layout.GENESIS))
    genesis = genesis or decode(stated or b"", layout.GENESIS)[0].strip()
    if source:
        original = trusted(ctx, approved(ctx.store, source))[0]
        soul = _reborn(original.soul, name or personality, genesis, now)
        inherited = committed_metadata(ctx, source)
        values = {key: value for key, value in inherited.items() if key not in ("id", "personalityId")} | values
        name, reason = name or personality, reason or f"copied from {source} v{original.node.number}"
    elif (given := there if text is None else text) is not None:
        soul = Soul.parse(given)
    else:
        soul = starter(genesis or DEFAULT_GENESIS, now, {"name": name or personality})
        if errors := introduced(None, soul, ctx.store.config(ctx.store.tip()).limits, path):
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
    beside[layout.METADATA] = checked(personality, values, {**own, **changes, **({"name": name} if name else {})})
    check_first_version(soul, path)
    files = {layout.path_of(personality, file): data for file, data in beside.items()}
    for file, data in files.items():
        check_beside(file, data.decode(errors="replace"))
    files[path] = soul.to_bytes()
    # Under the source `genesis` a soul has no past, even if its id had.
    trailers = Trailers(
        "genesis", checked_reason(reason or "first version"), (personality,), changed_sections(None, soul)
    )
    message = trailers.message(f"{personality}: first version")
    seen = {layout.path_of(personality, layout.METADATA): found}
    with _copied_skills(ctx, source, personality) as skills:
        tx.commit(ctx.store.tip(), files, message, seen=seen, entries=skills, signer=signer_for(ctx))


@transaction
def heal(tx: Transaction, personality: str) -> list[str]:
    """Give a session's missing personality the built-in identity, unless another process just did. Returns notes.

    Anyone may cause this, so no text of theirs is taken in: a SOUL.md already in the folder stays an unapproved edit.
    """
    ctx = tx.context
    if ctx.has(personality):
        return []
    new_id_for(ctx, personality)
    signer = signer_for(ctx) if ctx.role == "creator" else None
    if signer is None and ctx.machine.setting("signers"):
        hint = f"the creator can run `soulgit personality create {personality}`"
        raise SoulgitError("forbidden", "this machine trusts only a soul that its creator has signed", hint)
    soul = Soul(BUILT_IN_IDENTITY)
    files = {layout.path_of(personality): soul.to_bytes()}
    keep = [path for path in files if os.path.lexists(ctx.path / path)]
    if not os.path.lexists(ctx.path / (path := layout.path_of(personality, layout.METADATA))):
        files[path] = new_metadata(personality, "")
    trailers = Trailers(
        "system", "a session named it, and it had no soul", (personality,), changed_sections(None, soul)
    )
    tx.commit(ctx.store.tip(), files, trailers.message(f"{personality}: first version"), keep=keep, signer=signer)
    notes = [f"{personality} had no soul, so it was created from the built-in identity"]
    return notes + [f"{path} is not approved; `soulgit sync` makes it a proposal" for path in keep]


@contextmanager
def _copied_skills(ctx: Context, source: str | None, personality: str) -> Iterator[dict[str, Entry]]:
    """Copy the folder as it is, and give the part of it that git holds. `main`'s skills are shared already."""
    if source in (None, layout.MAIN) or not (ctx.path / (old := layout.path_of(source or "", "skills"))).is_dir():
        yield {}
        return
    new = layout.path_of(personality, "skills")
    folder = ctx.path / new
    if os.path.lexists(folder) or folder.resolve() != ctx.path.resolve() / new:
        raise SoulgitError("personality_exists", f"{folder.parent} is already there", "move it away")
    try:
        with writing_to(folder):
            shutil.copytree(ctx.path / old, folder, symlinks=True)
        yield {f"{new}/{name}": entry for name, entry in ctx.store.git.entries(ctx.store.tip(), old).items()}
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        remove_empty_folders(folder.parent, ctx.path)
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
