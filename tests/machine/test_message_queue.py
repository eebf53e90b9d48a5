import json
import time
from dataclasses import asdict

import pytest

from soulgit.machine.message_queue import MessageQueue
from soulgit.machine.messages import News


class Channel(MessageQueue):
    """With a clock that moves only when it is told to."""

    now = 1_900_000_000.0

    def tell(self, key, **more):
        self.unsaved.append(json.dumps(asdict(News(key, f"juno: held {key}", answer=f"/soul show {key}", **more))))
        self.save()

    def run(self, seconds, each_second=lambda second: None):
        texts = []
        for second in range(seconds):
            each_second(second)
            self.now += 1
            if message := self.take():
                texts.append(message.text)
                self.sent(message.id)
        return texts


@pytest.fixture
def queue(home, monkeypatch):
    channel = Channel(home / "chat")
    monkeypatch.setattr(time, "time", lambda: channel.now)
    monkeypatch.setattr(time, "time_ns", lambda: int(channel.now * 1e9))
    return channel


def test_a_burst_is_one_digest_in_order(queue):
    for key in ("a1", "b2", "c3"):
        queue.tell(key, kind="waiting")
    assert queue.take() is None
    [text] = queue.run(5)
    assert text.startswith("soulgit: 3 changes wait for you") and text.index("a1") < text.index("b2") < text.index("c3")
    assert queue.due_in() is None


def test_a_flood_becomes_one_digest_that_fits_and_keeps_the_gravest(queue):
    def edit(second):
        if second % 5 == 0:
            queue.tell(f"k{second}", kind="waiting", is_grave=second == 395, listing="/soul list")

    early, [digest] = queue.run(400, edit), queue.run(60)
    assert len(early) == 6 and digest.startswith("soulgit: 74 changes wait") and len(digest) < 2000
    assert "k395" in digest and "Not shown: " in digest and digest.endswith("/soul list")
    queue.now += 60
    queue.tell("later")
    assert len(queue.run(3)) == 1


def test_the_same_text_again_and_again_is_told_once_an_hour(queue):
    def rewrite(second):
        queue.now += 29
        queue.tell("a1", is_repeat=True)

    def every_minute(second):
        if second % 4 == 0:
            rewrite(second)

    assert queue.run(4 * 150, every_minute) == ["juno: held a1\n/soul show a1"] * 2
    queue.tell("new")
    assert "new" in queue.run(3)[0]


def test_with_the_chat_down_for_an_hour_nothing_is_lost_or_sent_twice(queue):
    tries = 0
    for step in range(360):
        if step % 60 == 0:
            queue.tell(f"edit{step}.")
        queue.now += 10
        if message := queue.take():
            tries += 1
            queue.failed(message.id, "the chat is down")
    assert 50 < tries < 70 and "the chat is down" in queue.failure()
    [text] = queue.run(120)
    assert [text.count(f"held edit{step}.") for step in range(0, 360, 60)] == [1] * 6 and queue.failure() is None


def test_a_message_has_one_taker_until_that_one_is_given_up(queue):
    queue.tell("a1")
    queue.now += 3
    first = queue.take()
    queue.tell("b2")
    queue.now += 3
    assert MessageQueue(queue.folder).take() is None
    queue.sent(first.id), queue.sent(first.id)
    assert "a1" not in queue.take().text
    assert queue.run(130) == ["juno: held b2\n/soul show b2"]


def test_a_clock_set_back_or_a_spoilt_file_stops_nothing(queue):
    queue.tell("a1")
    queue.now -= 86400
    assert len(queue.run(1)) == 1
    queue.tell("b2")
    queue.files()[0].write_text("{"), (queue.folder / "pace").write_text("[")
    assert "spoilt" in queue.run(3)[0]


def test_news_that_may_prove_untrue_waits_a_little(queue):
    queue.tell("a1", may_be_withdrawn=True)
    assert queue.run(20) == []
    queue.tell("kept"), queue.withdraw("a1")
    assert queue.run(3) == ["juno: held kept\n/soul show kept"]
    queue.tell("b2", may_be_withdrawn=True)
    assert len(queue.run(31)) == 1
