"""The `meaning` extra: an entailment model that reads the changes which cues leave open."""

from soulgit.meaning.model import DEFAULT_MODEL, load_judge

__all__ = ["DEFAULT_MODEL", "load_judge"]
