"""Finding the files of a corpus, and dividing them among ranks."""

import io
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from csg.corpus.decoding import MAX_UNBROKEN
from csg.files.archives import is_hidden, without_paperwork

WHOLE = (0, 1)


class Paths(list[Path]):
    """A source that is known to name files and folders."""


@dataclass(frozen=True)
class Piece:
    """A file; or its plain text from byte `start` to byte `stop`; or the i-th of n parts of each block of its text."""

    path: Path
    start: int = 0
    stop: int | None = None
    stripe: tuple[int, int] = WHOLE

    def __str__(self) -> str:
        return f"{self.path} (counting from byte {self.start:,})" if self.start else str(self.path)


def resolve(source: Any) -> Any:
    """`Paths` if that is what `source` holds, in any container; otherwise what to read in its place.

    Strings are lines of text, unless all look like paths and the first is one, as from `glob`.
    """
    if isinstance(source, str | os.PathLike):
        return source if source == "-" else Paths([Path(source)])
    if isinstance(source, Paths | io.IOBase | bytes | Mapping) or hasattr(source, "columns"):
        return source
    if not isinstance(source, Iterable) or getattr(source, "ndim", 1) != 1:
        return source
    rest, seen = iter(source), []
    for item in rest:
        seen.append(item)
        if not _is_path(item, len(seen) == 1):
            # An iterable may not start again, or may cost much to.
            return source if isinstance(source, Sequence | Set) else chain(seen, rest)
    paths = list(map(Path, seen))
    return Paths(sorted(paths) if isinstance(source, set | frozenset) else paths)


def _is_path(item: Any, must_exist: bool) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if ("." in item or "/" in item or os.sep in item) and any(map(str.isalnum, item)):
        return not must_exist or os.path.exists(item)
    return os.path.isfile(item)


def list_files(paths: Iterable[Path], verbatim: bool) -> list[Path]:
    """The paths, with each folder replaced by the files under it that are not hidden, in order of name."""
    files: list[Path] = []
    for path in paths:
        found = list(_files_under(os.fspath(path)))
        files += map(Path, found if verbatim else without_paperwork(found))
    return files


def _files_under(path: str) -> Iterator[str]:
    if stat.S_ISDIR(os.stat(path).st_mode):
        for name in sorted(name for name in os.listdir(path) if not is_hidden(name)):
            yield from _files_under(os.path.join(path, name))
    else:
        yield path


def share_of(
    files: Sequence[Path], part: int, n_parts: int, is_plain: Callable[[Path], bool], may_stripe: bool
) -> list[Piece]:
    """One of `n_parts` near-equal parts of the files.

    Only plain text can be cut. Other files go whole, or if there are too few to go round, are read by all in stripes.
    """
    if n_parts == 1:
        return [Piece(path) for path in files]
    if may_stripe and len(files) < n_parts and not all(map(is_plain, files)):
        return [Piece(path, stripe=(part, n_parts)) for path in files]
    sizes = [path.stat().st_size for path in files]
    low, high = (sum(sizes) * i // n_parts for i in (part, part + 1))
    pieces = []
    for path, size in zip(files, sizes, strict=True):
        if size and low < size and high > 0:
            if (low > 0 or high < size) and is_plain(path):
                pieces.append(Piece(path, _next_break(path, low, size), _next_break(path, high, size)))
            elif low <= size // 2 < high:
                pieces.append(Piece(path))
        low, high = low - size, high - size
    return pieces


def stripe_of(text: str, part: int, n_parts: int, whole_lines: bool) -> tuple[str, int]:
    """One of `n_parts` runs of a block's lines, or of its words if it is one long line; and the lines before it."""
    mark = "\n" if whole_lines or len(text) < 2**16 or "\n" in text[: 2**16] else " "
    start, stop = (text.find(mark, len(text) * i // n_parts) + 1 or len(text) if i else 0 for i in (part, part + 1))
    return text[start:stop] + "\n", text.count("\n", 0, start)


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
