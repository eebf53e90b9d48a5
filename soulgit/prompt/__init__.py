"""From an approved soul and the files around it to a system prompt."""

from soulgit.prompt.identity import BUILT_IN_IDENTITY
from soulgit.prompt.layers import Prompt, assemble, resolve_overlay, time_line
from soulgit.prompt.project import Layout

__all__ = ["BUILT_IN_IDENTITY", "Layout", "Prompt", "assemble", "resolve_overlay", "time_line"]
