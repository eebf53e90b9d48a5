"""A watcher's slow jobs. Each has a thread of its own, so that none delays a restore."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from soulgit.errors import SoulgitError
from soulgit.results import explained
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.core.proposals import proposal_event
from soulgit.workspace.watch.notices import Report, notice

Chore = Callable[[Context], Iterator[Report]]


@contextmanager
def repeating(ctx: Context, chores: Mapping[Chore, float | None], report: Callable[[Report], None]) -> Iterator[None]:
    """Run each chore that has an interval now, and again that many seconds after it ends."""
    done = threading.Event()

    def repeat(chore: Chore, seconds: float) -> None:
        while True:
            try:
                own = open_context(ctx.path, ctx.chosen, ctx.role, committed=True)
                own.machine.outbox.patience = 0
                for item in chore(own):
                    report(item)
            except Exception as error:
                report(notice(ctx, "problem", explained(error)))
            if done.wait(seconds):
                return

    # A remote that hangs must not keep the process alive. The journal covers a write that is cut short.
    threads = [threading.Thread(target=repeat, args=chore, daemon=True) for chore in chores.items() if chore[1]]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join(3)


def reflect_all(ctx: Context) -> Iterator[Report]:
    from soulgit.workspace.review.reflecting import reflect

    for name in ctx.covered():
        try:
            result = reflect(ctx.using(name))
        except SoulgitError as error:
            yield notice(ctx, "problem", f"{name}: could not reflect: {explained(error)}", name)
            continue
        if result.version:
            yield notice(ctx, "reflect", f"{name}: reflection committed v{result.version.version}", name)
        yield from (proposal_event(ctx, proposal, "from reflection") for proposal in result.proposals)
        yield from (notice(ctx, "problem", f"{name}: {problem}", name) for problem in result.problems)


def pull_and_push(ctx: Context) -> Iterator[Report]:
    """A pull that fails or is held must not keep this machine's proposals from going out."""
    from soulgit.workspace.remotes.pull import pull
    from soulgit.workspace.remotes.push import push

    try:
        pulled = pull(ctx, None, interactive=False)
    except SoulgitError as error:
        yield notice(ctx, "problem", f"could not pull, and will try again: {explained(error)}")
    else:
        if pulled.result in ("pulled", "merged"):
            yield notice(ctx, "pull", f"{pulled.result} {ctx.store.branch} from {pulled.remote}")
        yield from (proposal_event(ctx, proposal, f"from {pulled.remote}") for proposal in pulled.proposals)
        yield from (notice(ctx, "note", note) for note in pulled.notes)
        if pulled.result == "held":
            yield notice(ctx, "problem", f"changes from {pulled.remote} are held back; `soulgit pull` says why")
    try:
        push(ctx, None, interactive=False)
    except SoulgitError as error:
        yield notice(ctx, "problem", f"could not push, and will try again: {explained(error)}")
