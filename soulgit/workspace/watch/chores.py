"""A watcher's slow jobs. Each has a thread of its own, so that none delays a restore."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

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


def check_model(model: str | None, interval: float | None) -> None:
    """A model that could never be asked is refused at the start, while someone is there to read why."""
    if not model:
        return
    from soulgit.workspace.reflecting.reflect import require_endpoint

    if not interval:
        raise SoulgitError("usage", "a watcher asks its model only when it reflects", "add `--reflect 1d`")
    try:
        require_endpoint(model)
    except SoulgitError as error:
        if error.code != "usage":
            raise
        raise SoulgitError(error.code, error.message, "set SOULGIT_ENDPOINT, or use `--model runtime`") from None


def reflecting(model: str | None) -> Chore:
    return partial(_reflect_all, model=model)


def _reflect_all(ctx: Context, model: str | None) -> Iterator[Report]:
    from soulgit.workspace.reflecting.reflect import reflect_unattended

    for name in ctx.covered():
        try:
            result, account = reflect_unattended(ctx.using(name), model)
        except SoulgitError as error:
            yield notice(ctx, "problem", f"{name}: could not reflect: {explained(error)}", name)
            continue
        if result.version:
            yield notice(ctx, "reflect", f"{name}: reflection committed v{result.version.version}", name)
        yield from (proposal_event(ctx, proposal, "from reflection") for proposal in result.proposals)
        yield from (notice(ctx, "problem", f"{name}: {problem}", name) for problem in result.problems)
        if account:
            yield account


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
