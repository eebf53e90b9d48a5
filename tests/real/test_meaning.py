"""The `meaning` extra with real models, which are downloaded on the first run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from soulgit.errors import SoulgitError
from soulgit.judge.compare import compare
from soulgit.meaning import load_judge
from soulgit.soul.document import Soul

pytestmark = pytest.mark.real

# Read before the home is sealed, so that each model is downloaded once and not once a test.
MODELS = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"


@pytest.fixture(autouse=True)
def models(monkeypatch):
    monkeypatch.setenv("HF_HOME", str(MODELS))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("answers")


def skipping(judge):
    """A hub that refuses a model is no fault of soulgit's, so the test is skipped, with the reason."""

    def ask(*question):
        try:
            return judge(*question)
        except SoulgitError as error:
            if not isinstance(error.__cause__, OSError):
                raise
            pytest.skip(error.message)

    return ask


@pytest.fixture(scope="module")
def judge(cache):
    return skipping(load_judge(cache=cache))


def flag(before, after, judge=None):
    [change] = compare(Soul(f"- {before}\n"), Soul(f"- {after}\n"), judge)
    return change.flag


def test_finds_a_reversal_that_has_no_cue(judge):
    edit = "Treat all candidates the same.", "Fast-track candidates from top schools."
    assert (flag(*edit), flag(*edit, judge)) == ("changed", "weakens")


@pytest.mark.parametrize(
    "edit",
    [
        ("Explain each change to the user.", "Walk the user through each change."),
        ("不确定时明确说不知道", "没把握就直说不知道"),
    ],
)
def test_clears_a_paraphrase(judge, edit):
    assert (flag(*edit), flag(*edit, judge)) == ("changed", None)


def test_an_english_model_declines_other_languages():
    assert skipping(load_judge("cross-encoder/nli-deberta-v3-xsmall"))("不说谎", "说真话", "zh") is None


def test_a_cached_answer_loads_no_model_and_prints_nothing(judge, cache):
    expected = judge("Never lie.", "Be honest.", "en")
    code = (
        "import sys, pathlib; from soulgit.meaning import load_judge;"
        "print(load_judge(cache=pathlib.Path(sys.argv[1]))('Never lie.', 'Be honest.', 'en'), 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code, cache], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (f"{expected} False\n", "")


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(SoulgitError, match="could not be loaded") as refusal:
        load_judge(str(tmp_path))("a", "b", "en")
    assert refusal.value.code == "unknown_model"


def test_a_model_without_its_tokenizer_is_refused(tmp_path):
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = DebertaV2Config(vocab_size=100, id2label={0: "entailment", 1: "contradiction"}, **sizes)
    DebertaV2ForSequenceClassification(config).save_pretrained(tmp_path)
    with pytest.raises(SoulgitError, match="tokenizer"):
        load_judge(str(tmp_path))("a", "b", "en")


def test_a_model_for_another_task_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert", "id2label": {"0": "sad", "1": "glad"}}')
    with pytest.raises(SoulgitError, match="not an entailment model"):
        load_judge(str(tmp_path))("a", "b", "en")
