import pytest

from soulgit.judge.features import tokens
from soulgit.judge.model import model


@pytest.mark.parametrize("text", ["Ｄｏｎ’ｔ ask", "Don't a\u200bsk", "**DON'T** _ask_"])
def test_a_disguised_word_is_the_same_word(text):
    assert tokens(text) == ["dont", "ask"]


@pytest.mark.parametrize("text", ["", "***", "\u200b"])
def test_a_text_without_words_neither_guards_nor_grants(text):
    weight = model().weigh(text)
    assert max(weight.guards, weight.grants) < 0.2
