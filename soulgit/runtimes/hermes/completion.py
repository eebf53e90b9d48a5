"""One completion from Hermes's model. `hermes -z` would load tools, so the client for side tasks is called instead."""

from soulgit.runtimes.asking import ask_python
from soulgit.runtimes.programs import find_python
from soulgit.runtimes.runtime import Question

_INSTALLED_IN = ("~/.hermes/hermes-agent/venv/bin", "/usr/local/lib/hermes-agent/venv/bin")

_SCRIPT = """
def ask(question):
    from hermes_cli.env_loader import load_hermes_dotenv
    load_hermes_dotenv()
    from agent.auxiliary_client import call_llm
    from hermes_cli.config import load_config

    # Unless the provider is named, a failure sends the question on to any other provider that has a key.
    named, main = {}, load_config().get("model")
    if isinstance(main, dict) and main.get("default") and main.get("provider") not in (None, "", "auto", "moa"):
        named = {"provider": main["provider"], "model": main["default"]}
    choice = call_llm(messages=question["messages"], timeout=question["timeout"], **named).choices[0]
    return {
        "content": choice.message.content,
        "refusal": getattr(choice.message, "refusal", None),
        "finish_reason": getattr(choice, "finish_reason", None),
    }
"""


def complete(question: Question) -> str:
    variables = {}
    if question.home:
        variables["HERMES_HOME"] = str(question.home)
    return ask_python("Hermes", find_python("hermes", "hermes-agent", _INSTALLED_IN), _SCRIPT, question, variables)
