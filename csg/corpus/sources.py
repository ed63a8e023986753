"""Finding the files of a corpus, and reading them as blocks of text."""

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csg.files.streams import is_compressed

BLOCK_BYTES = 2**21
MAX_LINE = 2**28
MAX_UNBROKEN = 2**22


@dataclass(frozen=True)
class Piece:
    """A file, or the part of it from byte `start` to byte `stop`."""

    path: Path
    start: int = 0
    stop: int | None = None

    def __str__(self) -> str:
        return f"{self.path} (counting from byte {self.start:,})" if self.start else str(self.path)


def named_paths(source: Any) -> list[Path] | None:
    """The paths that `source` names, or None if it is something else.

    A list of str is lines of text, unless all look like paths and the first is one, as from `glob.glob`.
    """
    if isinstance(source, str | os.PathLike):
        return None if source == "-" else [Path(source)]
    if isinstance(source, list | tuple) and source and all(map(_looks_like_path, source)):
        return list(map(Path, source)) if not isinstance(source[0], str) or os.path.exists(source[0]) else None
    return None


def _looks_like_path(item: Any) -> bool:
    if isinstance(item, str):
        return ("." in item or os.sep in item) and any(map(str.isalnum, item))
    return isinstance(item, os.PathLike)


def list_files(paths: Sequence[Path]) -> list[Path]:
    """The paths, with each folder replaced by the files under it that are not hidden, in order of name."""
    files = []
    for path in paths:
        if path.is_dir():
            files += list_files(sorted(child for child in path.iterdir() if not child.name.startswith(".")))
        else:
            path.stat()
            files.append(path)
    return files


def share_of(files: Sequence[Path], encoding: str, part: int, n_parts: int) -> list[Piece]:
    """One of `n_parts` consecutive, near-equal parts of the files. Those that cannot be cut go whole."""
    if n_parts == 1:
        return [Piece(path) for path in files]
    sizes = [path.stat().st_size for path in files]
    low, high = (sum(sizes) * i // n_parts for i in (part, part + 1))
    pieces = []
    for path, size in zip(files, sizes, strict=True):
        if is_compressed(path) or "\n".encode(encoding) != b"\n":
            if size and low <= size // 2 < high:
                pieces.append(Piece(path))
        elif low < size and high > 0:
            pieces.append(Piece(path, _next_break(path, low, size), _next_break(path, high, size)))
        low, high = low - size, high - size
    return pieces


def _next_break(path: Path, offset: int, size: int) -> int:
    """Just past the next line end, or inside a very long line, the next space."""
    if not 0 < offset < size:
        return min(max(offset, 0), size)
    with open(path, "rb") as stream:
        stream.seek(offset)
        ahead = stream.read(MAX_UNBROKEN)
    for mark in (b"\n", b"\r", b" "):
        if mark in ahead and (mark != b" " or len(ahead) == MAX_UNBROKEN):
            return offset + ahead.index(mark) + 1
    return size


def text_blocks(
    stream: io.BufferedIOBase, name: str, encoding: str, whole_lines: bool, limit: int | None = None
) -> Iterator[tuple[str, int]]:
    """Blocks of text, each with its first line's number. They end at whitespace, or at line ends if `whole_lines`.

    Every kind of line end becomes a line feed, and the last block ends in one. Reads at most `limit` bytes.
    """
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    held, line = "", 1
    while True:
        data = stream.read(BLOCK_BYTES if limit is None else min(BLOCK_BYTES, limit))
        limit = None if limit is None else limit - len(data)
        try:
            text = held + decoder.decode(data, final=not data)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += len((error.object[: error.start].decode(encoding, "replace") + "?").splitlines()) - 1
            raise _wrong_encoding(name, line, encoding) from error
        if "\0" in text:
            raise _wrong_encoding(name, line + text.count("\n", 0, text.index("\0")), encoding)
        if not data:
            yield text + "\n", line
            return
        if whole_lines:
            held = text[text.rfind("\n") + 1 :]
        else:
            held = "" if not text or text[-1].isspace() else text.rsplit(None, 1)[-1]
        if len(held) > (most := MAX_LINE if whole_lines else MAX_UNBROKEN):
            place = f"{name}, line {line + text.count(chr(10))}"
            raise ValueError(f"{place}: past the limit of {most:,} characters without a break; is this text?")
        yield text[: len(text) - len(held)], line
        line += text.count("\n")


def _wrong_encoding(name: str, line: int, encoding: str) -> ValueError:
    return ValueError(
        f"{name}, line {line}: this is not {encoding} text; name the file's encoding with encoding= "
        '(--encoding), such as "utf-16", "gbk" or "latin-1"'
    )
