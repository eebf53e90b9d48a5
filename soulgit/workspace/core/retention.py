"""Each version's retention, kept in the cache."""

from collections.abc import Sequence

from soulgit.judge.retention import retention
from soulgit.store.history import Outline
from soulgit.store.numbering import Node
from soulgit.store.repository import Store


def retentions(store: Store, nodes: Sequence[Node | Outline]) -> list[float]:
    """Each version's retention against the version that fixed its genesis."""
    history = store.history
    origins = {origin: history.origin(node).blob for origin, node in {node.origin: node for node in nodes}.items()}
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
