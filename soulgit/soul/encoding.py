"""Bytes to text and back, without loss."""

import codecs
from typing import NamedTuple

from soulgit.errors import SoulgitError

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Form(NamedTuple):
    """How a text was saved."""

    codec: str = "utf-8"
    bom: bytes = b""
    newline: str = "\n"

    def encode(self, text: str) -> bytes:
        if self.newline != "\n":
            text = text.replace("\n", self.newline)
        try:
            return self.bom + text.encode(self.codec)
        except UnicodeEncodeError as error:
            line = text.count(self.newline, 0, error.start) + 1
            raise _not_unicode("the text", line, "a character that is not valid Unicode") from None

    def __str__(self) -> str:
        ends = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}[self.newline]
        return f"{self.codec.upper()}{' with a BOM' if self.bom else ''}, {ends} line ends"


def decode(data: bytes, name: str = "the soul") -> tuple[str, Form]:
    """Return text with LF line ends, and the form that turns it back into `data`.

    A file that mixes line ends keeps its carriage returns, which then read as trailing white space.
    """
    bom, codec = next(((mark, codec) for mark, codec in _MARKS if data.startswith(mark)), (b"", "utf-8"))
    body = data[len(bom) :]
    try:
        text = body.decode(codec)
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(codec).count("\n") + 1
        raise _not_unicode(name, line, f"byte 0x{body[error.start]:02X}, which is not {codec.upper()}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _not_unicode(name, line, "a NUL byte, as in a binary file or UTF-16 without a BOM")
    newline = "\n"
    if "\r" in text:
        if "\n" not in text:
            newline = "\r"
        elif text.count("\r\n") == text.count("\n") == text.count("\r"):
            newline = "\r\n"
        text = text.replace(newline, "\n")
    return text, Form(codec, bom, newline)


def _not_unicode(name: str, line: int, found: str) -> SoulgitError:
    return SoulgitError(
        "encoding",
        f"{name} is in an unknown encoding: line {line} has {found}",
        "save it as UTF-8, for example with `iconv -f WINDOWS-1252 -t UTF-8`",
        line=line,
    )
