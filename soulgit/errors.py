"""The one exception that soulgit raises on purpose."""


class SoulgitError(Exception):
    """A refusal: `code` is stable for programs, `message` names the cause and `hint` the next step."""

    def __init__(self, code: str, message: str, hint: str, *, line: int | None = None) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint
        self.line = line
        """The line of the input that is at fault, if there is one."""

    def __str__(self) -> str:
        return self.message


def missing_extra(extra: str, needed_for: str) -> SoulgitError:
    """The refusal for a feature whose optional dependencies are not installed."""
    return SoulgitError(
        "missing_extra",
        f"{needed_for} needs the `{extra}` extra, which is not installed",
        f'run `pip install ".[{extra}]"` in the soulgit checkout, or `uv tool install ".[{extra}]"`',
    )
