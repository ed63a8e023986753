"""From bytes to blocks of text."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

BLOCK_BYTES = 2**21
MAX_LINE = 2**28
MAX_UNBROKEN = 2**22

Block = tuple[str, int]
"""Some text, and the number of its first line."""


def decoded(stream: Any, name: str, encoding: str, errors: str = "strict", limit: int | None = None) -> Iterator[Block]:
    """A binary or text stream, or its next `limit` bytes, cut anywhere. Every kind of line end becomes a line feed."""
    inner = None if isinstance(stream, io.TextIOBase) else codecs.getincrementaldecoder(encoding)(errors)
    decoder, line, is_first = io.IncrementalNewlineDecoder(inner, translate=True), 1, True
    while True:
        data = stream.read(BLOCK_BYTES if limit is None else min(BLOCK_BYTES, limit))
        limit = None if limit is None else limit - len(data)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(encoding, "replace")
            line += len(re.findall("\r\n?|\n", before))
            raise _not_text(name, line, encoding, f"the byte 0x{error.object[error.start]:02x}") from error
        except UnicodeError as error:
            raise _not_text(name, line, encoding, str(error)) from error
        if "\0" in text:
            # Lone NULs all through the start are UTF-16 or a binary file, which no handler of errors can mend.
            if errors == "strict" or (
                is_first and 10 * len(re.findall("\0+", text[:4096])) > max(len(text[:4096]), 30)
            ):
                raise _not_text(
                    name, line + text.count("\n", 0, text.index("\0")), encoding, "a NUL", errors == "strict"
                )
            text = text.replace("\0", "" if errors == "ignore" else " ")
        if text:
            yield text, line
            line, is_first = line + count_lines(text), False
        if not data:
            return


def count_lines(text: str) -> int:
    """On a block of ASCII, NumPy is five times as fast as `str.count`."""
    if len(text) > 2**16 and text.isascii():
        return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))
    return text.count("\n")


def _not_text(name: str, line: int, encoding: str, sign: str, could_skip: bool = True) -> ValueError:
    return ValueError(
        f"{name}, line {line}: this is not {encoding} text ({sign}); name the file's encoding with encoding= "
        '(--encoding), such as "utf-16", "gbk" or "latin-1"'
        + ', or if only a few bytes are bad, pass errors="replace" (--errors)'
        * could_skip
    )


def aligned(blocks: Iterable[Block], name: str, whole_lines: bool) -> Iterator[Block]:
    """The same text and a final line feed, cut at line ends; or unless `whole_lines`, in long lines at whitespace."""
    held: list[str] = []
    text, first, length, most = "", 1, 0, MAX_LINE if whole_lines else MAX_UNBROKEN
    for text, first in blocks:
        cut = text.rfind("\n") + 1
        if not cut and not whole_lines and length + len(text) > 4096:  # a shorter line may be one to leave out
            cut = len(text) - (0 if text[-1].isspace() else len(text.rsplit(None, 1)[-1]))
        if cut:
            yield "".join([*held, text[:cut]]), first
            held, length = [], 0
        held.append(text[cut:])
        length += len(text) - cut
        if length > most:
            place = f"{name}, line {first + text.count(chr(10))}"
            raise ValueError(f"{place}: past the limit of {most:,} characters without a break; is this text?")
    if not text.endswith("\n"):
        yield "".join([*held, "\n"]), first + text.count("\n")
