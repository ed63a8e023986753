"""csg's own files: safetensors, with JSON facts and a checksum in the header.

The checksum is the CRC-32 of every other byte of the file. It is always the header's first entry, so that it can be
checked before anything else is believed.
"""

import io
import json
import math
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors

from csg._types import Array, PathLike
from csg.files import version1
from csg.files.open_files import open_replaceable
from csg.files.saving import check_writable, replacing
from csg.files.streams import content_suffix, foreign_format, is_compressed

FORMAT_VERSION = 2
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I8": "|i1", "I64": "<i8", "I32": "<i4", "U32": "<u4", "U8": "|u1"}
_OPENING = b'{"__metadata__":{"checksum":"'
_CHECKSUM = slice(8 + len(_OPENING), 8 + len(_OPENING) + 8)
_BLOCK_BYTES = 2**20  # small enough to be summed while it is in cache
_OTHER_SUFFIXES = (".txt", ".vec", ".bin", ".tsv", ".csv", ".json", ".jsonl", ".parquet")


def _looks_native(start: bytes) -> bool:
    """Safetensors starts with a small 64-bit length and a brace. Either sign will do, as the other may be damaged."""
    return start[4:9] == b"\0\0\0\0{" or start[9:].startswith(_OPENING[1:])


def _start_of(path: PathLike) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as stream:
        return stream.read(_CHECKSUM.stop)


def is_native(path: PathLike) -> bool:
    return _looks_native(_start_of(path))


def check_name(path: PathLike, remedy: str) -> None:
    """Refuse a name that promises another format."""
    if is_compressed(path) or content_suffix(path) in _OTHER_SUFFIXES:
        raise ValueError(f"{path}: this name belongs to another format, so end it in .safetensors; {remedy}")


def check_replaceable(path: PathLike, kind: str) -> None:
    """A csg file may replace one like it, a gensim model, or a few stray bytes. Anything else may be a corpus."""
    check_writable(path)
    start, found = _start_of(path), None
    with suppress(ValueError):  # a damaged file is no loss
        found = kind_of(path)
    is_model = _looks_native(start) or start.startswith(b"\x80") or content_suffix(path) == ".safetensors"
    if (len(start) > 16 and not is_model) or (found and (found == "corpus") != (kind == "corpus")):
        what = f"a csg {found} file" if found else "not a csg file"
        raise ValueError(f"{path} is {what}, and saving would destroy it; name another file, or delete it")


def json_tensor(value: Any) -> Array:
    """JSON that is too long for the file's header."""
    text = json.dumps(value, ensure_ascii=False, default=_plain)
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise TypeError(f"csg's files hold no pickles, so they cannot hold a {type(value).__name__}")
    return value.tolist()


def save_tensors(path: PathLike, kind: str, tensors: Mapping[str, Array], facts: Mapping[str, Any]) -> None:
    """Write arrays and JSON `facts`, atomically. The library's writer would shuffle the metadata on every call."""
    check_replaceable(path, kind)
    # The widest first, which keeps each aligned.
    arrays = sorted(tensors.items(), key=lambda item: (-item[1].itemsize, item[0]))
    metadata = {"checksum": "0" * 8, "csg": kind, "format_version": str(FORMAT_VERSION)}
    header: dict[str, Any] = {"__metadata__": metadata | {"facts": json.dumps(facts, sort_keys=True)}}
    codes, offset = {dtype: code for code, dtype in _DTYPES.items()}, 0
    for name, array in arrays:
        bounds = [offset, offset := offset + array.nbytes]
        header[name] = {"dtype": codes[array.dtype.str], "shape": array.shape, "data_offsets": bounds}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    start = len(text).to_bytes(8, "little") + text
    checksum = zlib.crc32(start[: _CHECKSUM.start] + start[_CHECKSUM.stop :])
    with replacing(path) as scratch, open(scratch, "wb") as stream:
        stream.write(start)
        for _, array in arrays:
            for block in np.array_split(array, array.nbytes // _BLOCK_BYTES + 1):
                stream.write(data := block.tobytes())
                checksum = zlib.crc32(data, checksum)
        stream.seek(_CHECKSUM.start)
        stream.write(b"%08x" % checksum)


@dataclass(frozen=True)
class TensorFile:
    """An open file from `save_tensors`, with its facts in today's form. The arrays that it gives are read-only."""

    kind: str
    version: int
    facts: dict[str, Any]
    tensors: dict[str, Array]
    """Maps of the file, which change if it is overwritten in place."""
    mmap: bool

    def array(self, name: str, dtype: type[np.generic], *shape: int | None) -> Array:
        """The named tensor, checked against a dtype and a shape, in which None is any length."""
        array = self.tensors[name]
        if array.dtype != dtype or array.ndim != len(shape):
            raise ValueError(f"{name} has the wrong type")
        if any(wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)):
            raise ValueError(f"{name} has the wrong shape")
        if not self.mmap:
            array = array.copy()
            array.flags.writeable = False
        return array

    def json(self, name: str) -> Any:
        """What `json_tensor` was given."""
        return json.loads(self.array(name, np.uint8, None).tobytes().decode("utf-8", "surrogatepass"))


@contextmanager
def open_tensors(path: PathLike, *kinds: str, mmap: bool = False) -> Iterator[TensorFile]:
    """Open a file of one of these kinds. Bad content met inside the block is reported as damage to the file."""
    with open(path, "rb", opener=open_replaceable) as stream:
        metadata = _checked_metadata(path, stream, kinds)
        # The library has checked the offsets, but it cannot map the tensors.
        stream.seek(0)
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
        version, facts = int(metadata["format_version"]), json.loads(metadata["facts"])
        if version == 1:
            version1.upgrade(facts, tensors)
        yield TensorFile(metadata["csg"], version, facts, tensors, mmap)
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise _damaged(path, f"{type(error).__name__}: {error}") from error


def kind_of(path: PathLike) -> str | None:
    """ "model", "corpus" and so on if the file's header says so. Opening it checks the rest."""
    return _metadata(path).get("csg") if is_native(path) else None


def _metadata(path: PathLike) -> dict[str, str]:
    try:
        with safetensors.safe_open(os.fspath(path), "numpy") as file:
            return file.metadata() or {}
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is truncated or damaged ({error}); save or copy it again") from error


def _checked_metadata(path: PathLike, stream: io.BufferedReader, kinds: tuple[str, ...]) -> dict[str, str]:
    start = stream.read(_CHECKSUM.stop)
    if not _looks_native(start):
        raise ValueError(f"{path} is {foreign_format(start) or f'not a csg {kinds[0]} file'}")
    metadata = _metadata(path)
    version = metadata.get("format_version", "")
    if "csg" not in metadata and "facts" not in metadata:
        raise ValueError(f"{path} is a safetensors file from another tool, not a csg {kinds[0]} file")
    is_whole = (version == "1" and "checksum" not in metadata) or _matches_checksum(start, stream)
    if version.isdecimal() and int(version) > FORMAT_VERSION:
        raise ValueError(
            f"{path} {'' if is_whole else 'is damaged, or '}has the newer format version {version}; "
            f"this csg reads up to {FORMAT_VERSION}: upgrade"
        )
    if not is_whole:
        raise _damaged(path, "its checksum does not match")
    if metadata.get("csg") not in kinds:
        hint = "; open it with csg.Vectors.load" * (metadata.get("csg") == "vectors")
        raise ValueError(f"{path} is a csg {metadata.get('csg')} file, not a csg {kinds[0]} file{hint}")
    return metadata


def _matches_checksum(start: bytes, rest: io.BufferedReader) -> bool:
    checksum = zlib.crc32(start[: _CHECKSUM.start])
    while block := rest.read(_BLOCK_BYTES):
        checksum = zlib.crc32(block, checksum)
    return start[_CHECKSUM] == b"%08x" % checksum


def _damaged(path: PathLike, sign: str) -> ValueError:
    return ValueError(f"{path} is damaged ({sign}); save or copy it again")
