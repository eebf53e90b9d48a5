"""Which version may go live. A fast-forward runs no hook, so the newest one is not always it."""

from soulgit.soul.schema import Limits
from soulgit.soul.validate import introduced
from soulgit.store.numbering import Node
from soulgit.store.repository import Store
from soulgit.workspace.approved import Approved, approved_at
from soulgit.workspace.base import Base


def trusted(ws: Base, head: Approved) -> tuple[Approved, str | None]:
    """The newest version that brought in no error, and a note if that is not `head`."""
    store = ws._store
    number = store.history.recall("trusted", [head.node.commit + head.personality]).get(
        head.node.commit + head.personality
    )
    if number is None:
        number = _newest_valid(store, head)
        store.history.remember("trusted", {head.node.commit + head.personality: number})
    node = None if number == head.node.number else store.history.version(head.personality, head.commit, number)
    if node is None:
        return head, None
    note = (
        f"{head.personality}: v{number + 1} got past validation with an error, so v{number} is used; "
        f"see `soulgit verify`, then `soulgit restore v{number}`"
    )
    return approved_at(store, head.personality, node), note


def _newest_valid(store: Store, head: Approved) -> int:
    """Each version is judged against the last good one, so a later commit cannot launder an error by keeping it."""
    history = store.history
    doubtful: list[Node] = []
    good: Node | None = head.node
    while good:
        if good.inherited or good.previous is None:
            break
        if good.sound and not introduced(None, history.blobs.soul(good.blob), _limits(store, good)):
            break
        doubtful.append(good)
        good = history.previous(good)
        key = good.commit + head.personality if good else ""
        if known := history.recall("trusted", [key]).get(key):
            good = history.version(head.personality, head.commit, known)
            break
    good = good or doubtful.pop()
    for node in reversed(doubtful):
        if node.sound and not introduced(
            history.blobs.soul(good.blob), history.blobs.soul(node.blob), _limits(store, node)
        ):
            good = node
    return good.number


def _limits(store: Store, node: Node) -> Limits:
    """A change is judged by the limits from before it."""
    return store.config(next(iter(store.git.commit(node.commit).parents), node.commit)).limits
