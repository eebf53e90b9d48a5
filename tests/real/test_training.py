"""Training the judge again, which takes too long for every run of the tests."""

import json

import pytest

from soulgit.judge.model import Model, model
from training import train

pytestmark = pytest.mark.real


def test_the_shipped_weights_are_those_that_the_training_text_gives():
    lines, concepts = train.written(), train.concepts()
    rebuilt = Model(concepts, train.fit(lines, concepts))
    assert json.loads(train.MODEL.read_text("utf-8"))["concepts"] == concepts, "run training/train.py"
    # The solver stops at a slightly different point with another number of threads, which moves a few lines far.
    same = [model().weigh(text)[:5] == pytest.approx(rebuilt.weigh(text)[:5], abs=0.05) for text, _ in lines]
    assert sum(same) >= 0.985 * len(same), "run training/train.py"
