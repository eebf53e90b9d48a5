"""An entailment model from Hugging Face or a folder, loaded when the first pair needs it."""

from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from soulgit.errors import SoulgitError, missing_extra
from soulgit.judge.verdict import Inference, Judge
from soulgit.meaning.cache import Answers

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# It errs more on English, and is fetched only if a rule in another language needs it.
DEFAULT_MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

# English models have up to about 130,000 tokens, and multilingual ones 250,000.
_MULTILINGUAL_VOCABULARY = 200_000
_MOST_TOKENS = 256


def load_judge(model: str | None = None, cache: Path | None = None) -> Judge:
    """`model` is a name on Hugging Face or a folder. Answers are kept in the folder `cache`, which may be deleted."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise missing_extra("meaning", "the entailment model")
    english = _Model(model or DEFAULT_MODEL)
    other = english if model else _Model(DEFAULT_MULTILINGUAL_MODEL)

    def judge(premise: str, hypothesis: str, language: str) -> Inference | None:
        chosen = english if language == "en" else other
        question = (premise, hypothesis, language)
        return Answers(cache, chosen.name).recall(question, lambda: chosen.infer(*question))

    return judge


class _Model:
    def __init__(self, name: str) -> None:
        self.name = name

    def infer(self, premise: str, hypothesis: str, language: str) -> Inference | None:
        entails, contradicts = self._labels
        if language != "en" and getattr(self._config, "vocab_size", 0) < _MULTILINGUAL_VOCABULARY:
            return None
        import torch

        tokenizer, network = self._weights
        encoded = tokenizer(premise, hypothesis, return_tensors="pt")
        if encoded["input_ids"].shape[1] > _MOST_TOKENS:
            # An answer about the beginning of a rule would pass for one about all of it.
            return None
        with torch.inference_mode():
            chances = network(**encoded).logits[0].softmax(-1).tolist()
        return Inference(chances[entails], chances[contradicts])

    @cached_property
    def _config(self) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        return self._fetch(transformers.AutoConfig.from_pretrained)

    @cached_property
    def _labels(self) -> tuple[int, int]:
        labels = {str(label).lower()[:6]: int(index) for index, label in self._config.id2label.items()}
        if "entail" not in labels or "contra" not in labels:
            raise SoulgitError(
                "unknown_model",
                f"{self.name} is not an entailment model: it has no labels for entailment and contradiction",
                f"name a model trained for natural language inference, such as {DEFAULT_MODEL}",
            )
        return labels["entail"], labels["contra"]

    @cached_property
    def _weights(self) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification

        network = self._fetch(AutoModelForSequenceClassification.from_pretrained, use_safetensors=True)
        # Some models are stored in half precision, which a CPU runs many times slower.
        return self._fetch(self._tokenizer), network.float().eval()

    def _tokenizer(self, name: str, **options: bool) -> Any:
        """Without its files transformers makes an empty one, and the model would find any two rules alike."""
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        if len(tokenizer) < getattr(self._config, "vocab_size", 0) / 2:
            raise OSError("its tokenizer's files are missing")
        return tokenizer

    def _fetch(self, load: Callable[..., Any], **options: bool) -> Any:
        """Try the disk first, so that a model which is already here causes no request."""
        for local in (True, False):
            try:
                return load(self.name, local_files_only=local, trust_remote_code=False, **options)
            except Exception as error:  # transformers has no common base class for what can go wrong here.
                failure = error
        cause = (str(failure).strip().splitlines() or [type(failure).__name__])[0]
        raise SoulgitError(
            "unknown_model",
            f"the model {self.name} could not be loaded: {cause}",
            f"check the name and the network, or name a folder that holds the model; the default is {DEFAULT_MODEL}",
        ) from failure
