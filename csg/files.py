"""File handling shared by corpora, vectors, models and checkpoints."""

import bz2
import gzip
import io
import json
import lzma
import math
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from csg._types import Array, PathLike

FORMAT_VERSION = 1
COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_DTYPES = {"F32": "<f4", "I64": "<i8", "I32": "<i4", "U8": "u1"}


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


def check_writable(path: PathLike) -> None:
    """Fail now, rather than after the work whose result goes to `path`."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is not a regular file")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: no permission to write in {target.parent}")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once it is whole and on disk."""
    check_writable(path)
    target = Path(path).resolve()
    folder = target.with_name(f".csg-{secrets.token_hex(6)}.part")
    folder.mkdir(mode=0o700)
    try:
        scratch = folder / Path(path).name
        scratch.touch()
        mode = (target if target.exists() else scratch).stat().st_mode
        yield scratch
        with open(scratch, "rb") as written:
            os.fsync(written.fileno())
        scratch.chmod(mode)
        scratch.replace(target)
    finally:
        shutil.rmtree(folder)


def save_tensors(path: PathLike, kind: str, tensors: Mapping[str, Array], facts: Mapping[str, Any]) -> None:
    """Write a safetensors file of arrays and JSON `facts`, atomically."""
    metadata = {"csg": kind, "format_version": str(FORMAT_VERSION), "facts": json.dumps(facts)}
    with replacing(path) as scratch:
        try:
            safetensors.numpy.save_file({k: np.ascontiguousarray(v) for k, v in tensors.items()}, scratch, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from error


@dataclass(frozen=True)
class TensorFile:
    """An open file from `save_tensors`. Its arrays are read-only maps, read from disk as they are used."""

    kind: str
    facts: dict[str, Any]
    tensors: dict[str, Array]

    def array(self, name: str, dtype: type[np.generic], *shape: int | None) -> Array:
        """The named tensor, checked against a dtype and a shape, in which None is any length."""
        array = self.tensors[name]
        if array.dtype != dtype or array.ndim != len(shape):
            raise ValueError(f"{name} has the wrong type")
        if any(wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)):
            raise ValueError(f"{name} has the wrong shape")
        return array


@contextmanager
def open_tensors(path: PathLike, *kinds: str) -> Iterator[TensorFile]:
    """Open a file of one of these kinds. Bad content met inside the block is reported as damage to the file."""
    with open(path, "rb") as stream:
        try:
            with safetensors.safe_open(os.fspath(path), "numpy") as checked:
                metadata = checked.metadata() or {}
        except safetensors.SafetensorError as error:
            stream.seek(8)
            what = "truncated or damaged" if stream.read(1) == b"{" else f"not a csg {kinds[0]} file"
            stream.seek(0)
            raise ValueError(f"{path} is {foreign_format(stream.read(4)) or f'{what} ({error})'}") from error
        if metadata.get("csg") not in kinds:
            found = f"a csg {metadata['csg']} file" if "csg" in metadata else "a safetensors file from another tool"
            raise ValueError(f"{path} is {found}, not a csg {kinds[0]} file")
        if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
            raise ValueError(f"{path} has the newer format version {version}; this csg reads {FORMAT_VERSION}: upgrade")
        # The library has checked the offsets, but it would copy each tensor into memory.
        size = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(size))
        data = np.asarray(np.memmap(stream, np.uint8, "r"))
    try:
        tensors = {
            name: np.frombuffer(
                data, _DTYPES[spec["dtype"]], math.prod(spec["shape"]), 8 + size + spec["data_offsets"][0]
            ).reshape(spec["shape"])
            for name, spec in header.items()
            if name != "__metadata__"
        }
        yield TensorFile(metadata["csg"], json.loads(metadata["facts"]), tensors)
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged ({type(error).__name__}: {error}); save or copy it again") from error


def foreign_format(start: bytes) -> str | None:
    """What a file is and what to do about it, if it starts like one that csg does not read."""
    if start[:1] == b"\x80" and start[1:2] in (b"\x02", b"\x03", b"\x04", b"\x05"):
        return "a pickle, which could run code: open it with gensim and call save_word2vec_format"
    if start.startswith((793712314).to_bytes(4, "little")):
        return "a fastText .bin model: use the .vec file that fastText writes beside it"
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "UTF-16 text: save it as UTF-8"
    return None
