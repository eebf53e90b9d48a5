"""Keep an AI agent's SOUL.md in git: the agent proposes, its creator decides.

The names in `__all__` are the public API. Each is imported on first use, so that the command line starts quickly.
"""

from soulgit import release

__version__ = release.VERSION

TYPE_CHECKING = False  # type checkers read this as true, and it saves importing `typing`
if TYPE_CHECKING:
    from soulgit.errors import SoulgitError
    from soulgit.judge.change import Change
    from soulgit.results import Proposal, Result, Version, to_json
    from soulgit.soul.document import Soul
    from soulgit.soul.finding import Finding
    from soulgit.soul.scores import alignment
    from soulgit.workspace.api import Workspace
    from soulgit.workspace.standalone import compare, validate

_HOMES = {
    "Change": "judge.change",
    "Finding": "soul.finding",
    "Proposal": "results",
    "Result": "results",
    "Soul": "soul.document",
    "SoulgitError": "errors",
    "Version": "results",
    "Workspace": "workspace.api",
    "alignment": "soul.scores",
    "compare": "workspace.standalone",
    "to_json": "results",
    "validate": "workspace.standalone",
}
__all__ = [
    "Change",
    "Finding",
    "Proposal",
    "Result",
    "Soul",
    "SoulgitError",
    "Version",
    "Workspace",
    "alignment",
    "compare",
    "to_json",
    "validate",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'soulgit' has no attribute {name!r}")
        return getattr(__import__(f"soulgit.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
