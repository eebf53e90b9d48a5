import pytest

from soulgit.judge.verdict import Inference
from soulgit.meaning.cache import Answers

QUESTION = ("Never lie.", "Be honest.", "en")
FIRST, SECOND = Inference(0.75, 0.125), Inference(0.25, 0.5)


@pytest.mark.parametrize("answer", [FIRST, None])
def test_an_answer_is_asked_for_once(tmp_path, answer):
    assert Answers(tmp_path / "new", "model").recall(QUESTION, lambda: answer) == answer
    assert Answers(tmp_path / "new", "model").recall(QUESTION, lambda: SECOND) == answer


def test_models_do_not_share_answers(tmp_path):
    Answers(tmp_path, "one").recall(QUESTION, lambda: FIRST)
    assert Answers(tmp_path, "other").recall(QUESTION, lambda: SECOND) == SECOND


@pytest.mark.parametrize("damage", [b"", b"[0.5,", b"\xff\xfe\x00", b"[7.0, 0.0]", b'{"a": 1}', b"[NaN, NaN]"])
def test_a_damaged_answer_is_replaced(tmp_path, damage):
    answers = Answers(tmp_path, "model")
    answers.recall(QUESTION, lambda: FIRST)
    next(tmp_path.iterdir()).write_bytes(damage)
    assert answers.recall(QUESTION, lambda: SECOND) == SECOND
    assert answers.recall(QUESTION, lambda: FIRST) == SECOND


def test_works_where_the_folder_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    assert Answers(tmp_path / "file" / "cache", "model").recall(QUESTION, lambda: FIRST) == FIRST
