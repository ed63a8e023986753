"""Opening files, compressed or not, and telling what they are."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from csg._types import PathLike

COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def is_compressed(path: PathLike) -> bool:
    return Path(path).suffix.lower() in COMPRESSORS


def content_suffix(path: PathLike) -> str:
    """The suffix under any compression: ".csv" for "a.CSV.gz"."""
    return Path(Path(path).stem if is_compressed(path) else path).suffix.lower()


@contextmanager
def open_bytes(path: PathLike, mode: str = "rb") -> Iterator[io.BufferedIOBase]:
    """Open a file, through the compressor that its suffix names."""
    try:
        with COMPRESSORS.get(Path(path).suffix.lower(), open)(path, mode) as stream:
            yield stream
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if getattr(error, "errno", None) or not is_compressed(path):
            raise
        raise ValueError(f"{path}: the archive is truncated or damaged ({error}); fetch or pack it again") from error


def foreign_format(start: bytes) -> str | None:
    """What a file is and what to do about it, if it starts like one that csg does not read."""
    if start[:1] == b"\x80" and start[1:2] in (b"\x02", b"\x03", b"\x04", b"\x05"):
        return "a pickle, which could run code: open it with gensim and call save_word2vec_format"
    if start.startswith((793712314).to_bytes(4, "little")):
        return "a fastText .bin model: use the .vec file that fastText writes beside it"
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "UTF-16 text: save it as UTF-8"
    return None
