"""Alignment and retention over a soul's life."""

from soulgit.soul.retention import retention
from soulgit.store.numbering import Node
from soulgit.store.repository import Store
from soulgit.workspace.approved import approved, timestamp
from soulgit.workspace.base import Base
from soulgit.workspace.results import Score
from soulgit.workspace.revisions import resolve

_BATCH = 2000


class Scoring(Base):
    def alignment_history(self, since: str | None = None) -> list[Score]:
        """Both scores of every version, oldest first; with `since`, from that version on."""
        head = approved(self._store, self.personality)
        after = resolve(self, head, since).node.number - 1 if since else 0
        history = self._store.history
        scores: list[Score] = []
        for start in range(max(after, head.node.first - 1), head.node.number, _BATCH):
            nodes = [*history.versions(head.personality, head.commit, after=start, before=start + _BATCH + 1)][::-1]
            scores += [
                Score(node.number, node.commit, timestamp(node.time), node.alignment, kept, node.source, node.reason)
                for node, kept in zip(nodes, retentions(self._store, nodes), strict=True)
            ]
            if history.progress and len(nodes) == _BATCH:
                history.progress(f"scoring {head.personality}", len(scores))
        return scores


def retentions(store: Store, nodes: list[Node]) -> list[float]:
    """Each version's retention against the version that fixed its genesis."""
    history = store.history
    origins = {origin: history.origin(node).blob for origin, node in {node.origin: node for node in nodes}.items()}
    keys = [origins[node.origin] + node.blob for node in nodes]
    known = history.recall("retention", keys)
    firsts = {origin: history.blobs.soul(blob) for origin, blob in origins.items()} if len(known) < len({*keys}) else {}
    fresh = {
        key: retention(firsts[node.origin], history.blobs.soul(node.blob))
        for key, node in zip(keys, nodes, strict=True)
        if key not in known
    }
    history.remember("retention", fresh)
    return [known[key] if key in known else fresh[key] for key in keys]
