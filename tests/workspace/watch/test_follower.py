import threading

import pytest

from soulgit.workspace.core.opening import open_context
from soulgit.workspace.watch.watcher import watch
from tests.workspace.talking import Nanobot
from tests.workspace.watch.test_watcher import until


@pytest.fixture
def kit(home):
    return Nanobot(home)


@pytest.fixture
def watching(kit):
    ctx, stop, reports = open_context(), threading.Event(), []
    thread = threading.Thread(target=lambda: reports.extend(watch(ctx, None, None, stop)))
    thread.start()
    until(lambda: ctx.seen_steps)
    yield ctx, reports
    stop.set()
    thread.join()


def test_the_watcher_collects_the_steps_of_a_running_turn(kit, watching):
    ctx, reports = watching
    kit.begin("Use metric units.")
    kit.step(kit.look_at("SOUL.md"))
    until(lambda: ctx.seen_steps["nanobot"])
    kit.step(kit.append("SOUL.md", "- Use metric units.\n"))
    until(lambda: any(report.event == "kept" for report in reports))
    assert "metric" in kit.read() and not any(report.event in ("proposal", "restore") for report in reports)


def test_it_asks_again_by_itself_about_a_step_that_it_missed(kit, watching):
    _, reports = watching
    kit.begin("Use metric units.")
    kit.calls.append(kit.look_at("SOUL.md"))
    kit.step(kit.append("SOUL.md", "- Use metric units.\n"))
    until(lambda: any(report.event == "restore" for report in reports))
    kit.end()
    until(lambda: any(report.event == "kept" for report in reports))
    assert "metric" in kit.read() and not kit.ws.proposals()


def test_reflection_has_the_chat_that_new_erased(kit, watching):
    ctx, _ = watching
    kit.begin("What is in the ledger?")
    kit.step(("call", "read_ledger", {}, "ok"))
    kit.end()
    until(lambda: any(b"read_ledger" in file.read_bytes() for file in ctx.machine.folder.glob("evidence/*/*.jsonl")))
    kit.store.chat()
    assert kit.ws.reflect().evidence.tools == {"read_ledger": 1}
