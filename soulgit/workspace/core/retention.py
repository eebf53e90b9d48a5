"""Each version's retention, kept in the cache."""

import re
from collections.abc import Sequence

from soulgit.judge.retention import retention
from soulgit.store import layout
from soulgit.store.history import Outline
from soulgit.store.numbering import Node
from soulgit.store.repository import Store


def baseline(store: Store, node: Node | Outline) -> Node:
    """The version whose rules count as the first: the one that fixed the genesis, or that it was taken from."""
    origin = store.history.origin(node)
    named = store.trailers(origin.commit).baseline
    if not re.fullmatch("[0-9a-f]{40}", named) or not store.git.revision(named):
        return origin
    # It may have had another id then.
    for personality in (origin.personality, *filter(layout.is_id, store.trailers(named).personality)):
        found = store.history.at(personality, named)
        if found and found.commit == named:
            return found
    return origin


def retentions(store: Store, nodes: Sequence[Node | Outline]) -> list[float]:
    """Each version's retention against its baseline."""
    history = store.history
    origins = {origin: baseline(store, node).blob for origin, node in {node.origin: node for node in nodes}.items()}
    keys = [origins[node.origin] + node.rules_blob for node in nodes]
    known = history.recall("retention", list({*keys}))
    firsts = {origin: history.blobs.soul(blob) for origin, blob in origins.items()} if len(known) < len({*keys}) else {}
    fresh = {
        key: retention(firsts[node.origin], history.blobs.soul(node.rules_blob))
        for key, node in dict(zip(keys, nodes, strict=True)).items()
        if key not in known
    }
    history.remember("retention", fresh)
    return [known[key] if key in known else fresh[key] for key in keys]
