"""Asking a language model once, and reading its reply. Nothing here knows what the question is about."""

from typing import Any, Protocol

Schema = dict[str, Any]


class Model(Protocol):
    """One question and one reply, with no tools and no memory. Every failure is a `SoulgitError`."""

    def __call__(self, system: str, user: str, schema: Schema | None = None) -> str:
        """Not every model can be held to a JSON `schema`, so `system` has to describe the form as well."""
