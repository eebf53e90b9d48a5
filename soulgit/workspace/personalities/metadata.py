"""Reading and changing a personality's `personality.json`."""

import json
from collections.abc import Mapping
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.soul.schema import MAX_SOUL_BYTES
from soulgit.store import layout
from soulgit.store.metadata import ID_KEYS, dump, parse
from soulgit.store.trailers import Trailers, one_line
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.signing import signer_for
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.personalities.first_version import check_beside
from soulgit.workspace.personalities.listing import Personality, committed_metadata, listed

_MAX_DEPTH = 32
_MAX_LISTED = 50


@transaction
def patch_personality(tx: Transaction, id: str, metadata: Mapping[str, Any]) -> Personality:
    ctx = tx.context
    require_creator(ctx.role, "change a personality's metadata")
    id = ctx.using(id).personality
    _patch(tx, id, metadata)
    return listed(ctx, id)


def current(ctx: Context, personality: str) -> tuple[bytes | None, dict[str, Any]]:
    """The work tree's bytes, and the values to build on. A runtime may have added keys there without committing."""
    path = layout.path_of(personality, layout.METADATA)
    found = ctx.store.writer.read_work_tree(path)
    values = parse(found or ctx.store.git.read(ctx.store.tip(), path) or b"{}")
    if values is None:
        raise SoulgitError("bad_metadata", f"{path} is not a JSON object", "correct the file, and try again")
    return found, values


def merged(values: Mapping[str, Any], changes: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    """RFC 7396."""
    if not isinstance(changes, Mapping) or depth > _MAX_DEPTH or not all(isinstance(key, str) for key in changes):
        hint = f"give an object with text keys, nested at most {_MAX_DEPTH} deep"
        raise SoulgitError("bad_metadata", "the metadata is not a usable JSON object", hint)
    result = dict(values)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, Mapping):
            result[key] = merged(result[key] if isinstance(result.get(key), dict) else {}, value, depth + 1)
        else:
            result[key] = value
    return result


def checked(personality: str, values: Mapping[str, Any], changes: Mapping[str, Any]) -> bytes:
    """The file's text after `changes`, if git may hold it."""
    path = layout.path_of(personality, layout.METADATA)
    values = merged(values, changes)
    if any(changes.get(key, personality) != personality for key in ID_KEYS):
        raise SoulgitError("bad_id", "metadata cannot change the id", "use `soulgit personality rename`")
    if not isinstance(changes.get("name"), str | None):
        raise SoulgitError("bad_metadata", "`name` is not text", "give the name as a string")
    try:
        data = dump(values)
    except (TypeError, ValueError, RecursionError) as error:
        raise SoulgitError("bad_metadata", f"the metadata is not JSON: {error}", "give plain JSON values") from None
    if len(data) > MAX_SOUL_BYTES:
        raise SoulgitError("too_large", f"{path} would have more than {MAX_SOUL_BYTES:,} bytes", "keep it small")
    check_beside(path, data.decode())
    return data


def _patch(tx: Transaction, personality: str, changes: Mapping[str, Any]) -> None:
    ctx = tx.context
    tip, path = ctx.store.tip(), layout.path_of(personality, layout.METADATA)
    found, values = current(ctx, personality)
    data = checked(personality, values, changes)
    before, after = committed_metadata(ctx, personality), json.loads(data)
    differences = _differences(before, after)
    if not differences:
        if found is not None and values != after:
            ctx.store.writer.replace_work_tree(path, ctx.store.git.read(tip, path) or data)
        return
    listed = [f"- {one_line(line)[:200]}" for line in differences[:_MAX_LISTED]]
    listed += [f"- and {len(differences) - _MAX_LISTED} more"] * (len(differences) > _MAX_LISTED)
    trailers = Trailers("human", "metadata changed", (personality,))
    message = "\n".join([f"{personality}: change {layout.METADATA}", "", *listed, "", *trailers.lines(), ""])
    tx.commit(tip, {path: data}, message, seen={path: found}, signer=signer_for(ctx))


def _differences(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    from deepdiff import DeepDiff

    found = DeepDiff(before, after, view="tree", threshold_to_diff_deeper=0, zip_ordered_iterables=True)
    lines = []
    for kind, levels in found.items():
        for level in levels:
            field = ".".join(map(str, level.path(output_format="list")))
            if kind.endswith("added"):
                lines.append(f"added {field} = {_shown(level.t2)}")
            elif kind.endswith("removed"):
                lines.append(f"removed {field}, which was {_shown(level.t1)}")
            else:
                lines.append(f"changed {field} from {_shown(level.t1)} to {_shown(level.t2)}")
    return sorted(lines)


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
