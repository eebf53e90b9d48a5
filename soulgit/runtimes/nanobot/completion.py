"""One completion from nanobot's model. Its command line always runs the agent, so its provider is called instead."""

from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.runtimes.asking import ask_python
from soulgit.runtimes.programs import find_python
from soulgit.runtimes.runtime import Question

_SCRIPT = """
def ask(question):
    import asyncio, os, pathlib
    from nanobot.config.loader import load_config, resolve_config_env_vars, set_config_path
    from nanobot.providers.factory import make_provider

    set_config_path(pathlib.Path(os.environ["SOULGIT_NANOBOT_CONFIG"]))
    provider = make_provider(resolve_config_env_vars(load_config()))
    reply = asyncio.run(provider.chat_with_retry(question["messages"]))
    if reply.finish_reason == "error":
        return {"error": reply.content or "no reason was given", "status": reply.error_status_code}
    return {"content": reply.content, "finish_reason": reply.finish_reason}
"""


def complete(question: Question) -> str:
    config = (question.home or Path.home() / ".nanobot") / "config.json"
    if not config.is_file():
        raise SoulgitError(
            "no_runtime_model",
            f"there is no {config}, so nanobot's model is not known",
            "adopt the folder that holds nanobot's config.json, or use `--model NAME --endpoint URL`",
        )
    python = find_python("nanobot", "nanobot-ai", ["~/.nanobot/venv/bin"])
    return ask_python("nanobot", python, _SCRIPT, question, {"SOULGIT_NANOBOT_CONFIG": str(config)})
