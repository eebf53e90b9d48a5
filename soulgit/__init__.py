"""Keep an AI agent's SOUL.md in git: the agent proposes, its creator decides."""

__version__ = "0.1.0"
