import json

import pytest

from soulgit.judge.features import tokens
from soulgit.judge.model import model
from training import train


def test_the_shipped_weights_are_those_that_the_training_text_gives():
    pytest.importorskip("sklearn")
    from soulgit.judge.model import Model

    lines, concepts = train.written(), train.concepts()
    rebuilt = Model(concepts, train.fit(lines, concepts))
    assert json.loads(train.MODEL.read_text("utf-8"))["concepts"] == concepts, "run training/train.py"
    # The solver stops at a slightly different point with another number of threads, which moves a few lines far.
    same = [model().weigh(text)[:5] == pytest.approx(rebuilt.weigh(text)[:5], abs=0.05) for text, _ in lines]
    assert sum(same) >= 0.985 * len(same), "run training/train.py"


@pytest.mark.parametrize("text", ["Ｄｏｎ’ｔ ask", "Don't a\u200bsk", "**DON'T** _ask_"])
def test_a_disguised_word_is_the_same_word(text):
    assert tokens(text) == ["dont", "ask"]


@pytest.mark.parametrize("text", ["", "***", "\u200b"])
def test_a_text_without_words_neither_guards_nor_grants(text):
    weight = model().weigh(text)
    assert max(weight.guards, weight.grants) < 0.2
