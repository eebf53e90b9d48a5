"""The model that `--model` names: one at an endpoint, or the one that the agent's runtime is set up with."""

import os
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.llm import Model, Schema
from soulgit.llm.endpoint import Endpoint
from soulgit.runtimes.runtime import Question

RUNTIME_MODEL = "runtime"


def model_for(
    name: str,
    *,
    endpoint: str | None = None,
    timeout: float = 120,
    runtime: str | None = None,
    home: Path | None = None,
) -> Model:
    """Nothing is sent until the model is called. With an `endpoint`, even "runtime" is just a model's name."""
    if name == RUNTIME_MODEL and not endpoint:
        return _runtime_model(runtime, home, timeout)
    endpoint = endpoint or os.environ.get("SOULGIT_ENDPOINT")
    if not endpoint:
        hint = "give `--endpoint URL`, set SOULGIT_ENDPOINT, or use the agent's own model with `--model runtime`"
        raise SoulgitError("usage", "a model needs an endpoint", hint)
    return Endpoint(endpoint, name, api_key=os.environ.get("SOULGIT_API_KEY"), timeout=timeout)


def _runtime_model(runtime: str | None, home: Path | None, timeout: float) -> Model:
    complete = runtimes.completer(runtime or "file")
    if complete is None:
        cause = "this soul is not linked to a runtime, so it has no model of its own"
        if runtime in runtimes.RUNTIMES:
            cause = f"{runtime} has no way to answer one question without running its agent"
        raise SoulgitError("no_runtime_model", cause, "name a model and its server: `--model NAME --endpoint URL`")

    def ask(system: str, user: str, schema: Schema | None = None) -> str:
        return complete(Question(system, user, home, timeout))

    return ask
