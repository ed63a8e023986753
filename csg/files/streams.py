"""Files as streams of bytes, through any compression."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from csg._types import PathLike

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BZIP2_STARTS = tuple(b"BZh%d%s" % (size, mark) for size in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90"))
_ZSTD_STARTS = (b"\x28\xb5\x2f\xfd", *(b"%c\x2a\x4d\x18" % skipped for skipped in range(0x50, 0x60)))
# Each compressor's suffix, the ways in which its files start, and its `open`.
COMPRESSORS: dict[str, tuple[tuple[bytes, ...], Callable[..., Any]]] = {
    ".gz": ((b"\x1f\x8b",), partial(gzip.open, compresslevel=6)),
    ".bz2": (_BZIP2_STARTS, bz2.open),
    ".xz": ((b"\xfd7zXZ\x00",), lzma.open),
    ".zst": (_ZSTD_STARTS, zstd.open),
}
# Text packs to a tenth, or if very repetitive to a fiftieth. A bomb packs to a thousandth or less.
MAX_EXPANSION, FREE_BYTES = 200, 2**28
_START_BYTES = 512  # a tar header, which is the longest thing to recognise
_DAMAGE = (EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError, tarfile.TarError, zipfile.BadZipFile)
_FOREIGN = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code: open it with gensim and call save_word2vec_format",
    rb"\xba\x16\x4f\x2f": "a fastText .bin model: open it with csg.Vectors.load",
    rb"\x93NUMPY": "a NumPy array, which has no words: pass it and its words to csg.Vectors",
    rb"(?s).{4}\x00{4}\{": "a safetensors file, which cannot be read from an archive or as text",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text: save it as UTF-8",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive: unpack it, or pack it as zip or tar",
    rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|script)\b": (
        "an HTML page, as a failed download leaves: fetch the file itself"
    ),
}


def is_compressed(path: PathLike) -> bool:
    return os.path.splitext(path)[1].lower() in COMPRESSORS


def content_suffix(path: PathLike) -> str:
    """The suffix under any compression: ".csv" for "a.CSV.gz"."""
    return os.path.splitext(os.path.splitext(path)[0] if is_compressed(path) else path)[1].lower()


def create(path: Path) -> Any:
    """Open a file for writing, through the compressor that its suffix names."""
    return (COMPRESSORS[path.suffix.lower()][1] if is_compressed(path) else open)(path, "wb")


def foreign_format(start: bytes) -> str | None:
    """What a file is and what to do about it, if it starts like one that csg does not read."""
    if start.startswith(b"version https://git-lfs."):
        return "a Git LFS pointer, not the file itself: run `git lfs pull`, or download the file"
    return next((what for pattern, what in _FOREIGN.items() if re.match(pattern, start)), None)


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{name}: the archive is truncated or damaged ({error}); fetch or pack it again") from error


class Meter:
    """Refuses a file that unpacks to more than any text would, as soon as the part read so far shows it."""

    def __init__(self, name: str, packed: Callable[[], int]) -> None:
        self._name, self._packed, self._unpacked = name, packed, 0

    def check(self, n_bytes: int) -> None:
        if n_bytes > FREE_BYTES and n_bytes > FREE_BYTES + MAX_EXPANSION * self._packed():
            raise ValueError(
                f"{self._name} unpacks past the limit of {MAX_EXPANSION} times its size plus {FREE_BYTES >> 20} MiB; "
                "if it really is what you want, unpack it first"
            )

    def allow(self, n_bytes: int) -> None:
        """Do not count this many more."""
        self._unpacked -= n_bytes

    def add(self, n_bytes: int) -> None:
        self._unpacked += n_bytes
        self.check(self._unpacked)


class Source(io.BufferedIOBase):
    """A stream to read, whose `start` can be looked at first.

    A `meter` marks it as unpacked from something. Its `label` names it in messages, and its `suffix` is its content's.
    """

    def __init__(self, stream: Any, label: str, suffix: str, meter: Meter | None = None) -> None:
        self.stream, self.label, self.suffix, self.meter = stream, label, suffix, meter
        self.n_read, self.start, self._held = 0, b"", b""
        while len(self.start) < _START_BYTES and (more := self.read(_START_BYTES - len(self.start))):
            self.start += more
        self._held = self.start

    @property
    def is_seekable_file(self) -> bool:
        """Whether `stream` is the whole content, and can be read in any order."""
        return self.meter is None and self.stream.seekable() and self.stream.tell() == self.n_read

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, 2**20), b""))
        held, self._held = self._held[:size], self._held[size:]
        if self.meter is None:
            data: bytes = self.stream.read(size - len(held))
        else:
            with reporting_damage(self.label):
                data = self.stream.read(size - len(held))
            self.meter.add(len(data))
        self.n_read += len(data)
        return held + data

    def decompressed(self) -> "Source":
        """By its content, since browsers unpack a download and leave its name."""
        for suffix, (starts, opener) in COMPRESSORS.items():
            if self.start.startswith(starts):
                # Files made with zstd --long=31, as Reddit's dumps are, need the largest window.
                options = {"options": {zstd.DecompressionParameter.window_log_max: 31}} if suffix == ".zst" else {}
                meter = self.meter or Meter(self.label, lambda: self.n_read)
                return Source(opener(self, "rb", **options), self.label, self.suffix, meter)
        return self
