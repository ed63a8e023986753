"""Reading word2vec text and binary, GloVe and fastText .vec files."""

import codecs
import io
import os
import re
import warnings
from collections.abc import Iterator

import numpy as np
from fastnumbers import check_float, try_array

from csg._kernels.records import read_records
from csg._types import Floats, PathLike
from csg.files.streams import foreign_format, is_compressed, open_bytes

MAX_DIM = 2**16
MAX_RECORD_BYTES = 2**22
_BLOCK_BYTES = 2**20
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r?\n|\r(?=[^\n]))")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def read(path: PathLike, encoding: str, errors: str, limit: int | None) -> tuple[list[str], Floats]:
    with open_bytes(path) as stream:
        start = stream.read(MAX_RECORD_BYTES).removeprefix(codecs.BOM_UTF8)
        if foreign := foreign_format(start):
            raise ValueError(f"{path} is {foreign}")
        header = _HEADER.match(start)
        body = start[header.end() :] if header else start
        lines = [
            line for line in body[: 2**21].split(b"\n", 4)[:4] for line in line.split(b"\r", 4)[:4] if line.strip()
        ]
        numbers = [_numbers_at_end(line) for line in lines] or [0]
        count, dim = map(int, header.groups()) if header else (None, numbers[0])
        if not 0 < dim <= MAX_DIM:
            what = f"its header gives a width of {dim:,}, and the limit is 1 to {MAX_DIM:,}"
            raise ValueError(
                f"{path} is not a vector file: {what if dim or header else 'no numbers follow its first word'}"
            )
        # Raw floats now and then look like a number and a line end, but never like a page of text.
        is_text = not header or numbers[0] >= max(dim, 3) or (max(numbers) > 0 and not _CONTROL.search(body[:4096]))
        rows = _Rows(path, dim, count, limit)
        (_read_text if is_text else _read_binary)(rows, _blocks(body, stream), 2 if header else 1)
    return rows.finish(encoding, errors)


def _blocks(first: bytes, stream: io.BufferedIOBase) -> Iterator[bytes]:
    yield first
    while block := stream.read(_BLOCK_BYTES):
        yield block


def _numbers_at_end(line: bytes) -> int:
    fields = line.split()[1:]
    return next((i for i, field in enumerate(reversed(fields)) if not _is_number(field)), len(fields))


def _is_number(field: bytes) -> bool:
    return check_float(field) or field.lower().lstrip(b"-") in (b"nan", b"inf")


class _Rows:
    """The records read so far. Memory follows the file's real length, never its header's claim."""

    def __init__(self, path: PathLike, dim: int, count: int | None, limit: int | None) -> None:
        self.path, self.dim, self.count = path, dim, count
        self.limit = limit if count is None or (limit or count) < count else None
        self.keys: list[bytes] = []
        possible = 0 if is_compressed(path) else os.path.getsize(path) // (2 * dim)
        self._matrix = np.empty((min(count or 0, limit or possible, possible), dim), np.float32)

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.keys) >= self.limit

    def room(self, n: int) -> Floats:
        """Where the next `n` vectors go."""
        if (stop := len(self.keys) + n) > len(self._matrix):
            self._matrix.resize((stop + stop // 4, self.dim), refcheck=False)
        return self._matrix[len(self.keys) : stop]

    def finish(self, encoding: str, errors: str) -> tuple[list[str], Floats]:
        if not self.is_full and self.count not in (None, len(self.keys)):
            raise ValueError(
                f"{self.path} holds {len(self.keys):,} vectors, but its header says {self.count:,}: "
                + ("it is truncated, or " if len(self.keys) < (self.count or 0) else "")
                + "the header's count is wrong"
            )
        words = self._decoded(self.keys[: self.limit], encoding, errors)
        self._matrix.resize((len(words), self.dim), refcheck=False)
        matrix = self._matrix
        if words and not (np.isfinite(matrix.min()) and np.isfinite(matrix.max())):
            word = words[np.argmin(np.isfinite(matrix).all(axis=1))]
            raise ValueError(f"{self.path}: the vector of {word!r} is not finite")
        if len(set(words)) == len(words):
            return words, matrix
        first_rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
        again = [word for row, word in enumerate(words) if first_rows[word] != row]
        warnings.warn(
            f"{self.path}: kept the first of each duplicate word ({len(again):,}, such as {again[0]!r})", stacklevel=4
        )
        kept = sorted(first_rows.values())
        return [words[row] for row in kept], matrix[kept]

    def _decoded(self, keys: list[bytes], encoding: str, errors: str) -> list[str]:
        try:
            return [key.decode(encoding, errors) for key in keys]
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{self.path}: word {keys.index(error.object) + 1:,}, {error.object[:60]!r}, is not {encoding}; "
                'name the encoding with encoding=, or if it was cut inside a character, pass errors="replace"'
            ) from None


def _read_binary(rows: _Rows, blocks: Iterator[bytes], _: int) -> None:
    held, wanted = b"", rows.limit or rows.count or 0
    for block in blocks:
        held += block
        room = rows.room(min(len(held) // (4 * rows.dim), wanted - len(rows.keys)))
        keys, used = read_records(held, room.view(np.uint8))
        if b"\n" in (joined := b"".join(keys)) or b"\0" in joined:
            break
        rows.keys += keys
        held = held[used:]
        if rows.is_full:
            return
        if len(held) > MAX_RECORD_BYTES:
            break
    if held.strip():
        cut = len(rows.keys) < wanted and len(held) < 4 * rows.dim + 1024
        raise ValueError(
            f"{rows.path} does not fit its header of {rows.count:,} x {rows.dim} after vector {len(rows.keys):,}: "
            + ("it is truncated, or " if cut else "")
            + "the header's count or width is wrong"
        )


def _read_text(rows: _Rows, blocks: Iterator[bytes], number: int) -> None:
    held = b""
    for block in blocks:
        lines = (held + block).splitlines(keepends=True)
        held = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        _parse_lines(rows, lines, number)
        number += len(lines)
        if rows.is_full:
            return
        if len(held) > MAX_RECORD_BYTES:
            raise ValueError(f"{rows.path}, line {number}: past the limit of {MAX_RECORD_BYTES:,} bytes in a line")
    _parse_lines(rows, [held], number)
    # With no line end, the last number is known to be whole only if it has as many decimals as the rest.
    decimals = {len(field.partition(b".")[2]) for field in held.split()[-rows.dim :]}
    if len(decimals) > 1 and not held[-1:].isspace():
        raise ValueError(
            f"{rows.path}, line {number}: it seems truncated inside its last number; if it is whole, end the line"
        )


def _parse_lines(rows: _Rows, lines: list[bytes], first_number: int) -> None:
    """The last `dim` fields of a line are its numbers, and all before them is its word."""
    keys: list[bytes] = []
    dim = rows.dim
    # A line too short for its numbers is an error, and gets no room.
    room = rows.room(min(len(lines), sum(map(len, lines)) // (2 * dim)))
    for number, line in enumerate(lines, first_number):
        if not (fields := line.rsplit(None, dim)):
            continue
        if rows.limit is not None and len(rows.keys) + len(keys) == rows.limit:
            break
        key, *more = fields[0].split()
        # "route 66" is a word before decimals, but not in the first line, where it more likely shows a wrong header.
        too_many = more and _is_number(more[-1])
        if too_many and more[-1].isdigit() and b"." in fields[-1] and (keys or rows.keys):
            too_many = False
        if len(fields) != dim + 1 or too_many:
            raise ValueError(
                f"{rows.path}, line {number}: expected a word and {dim} numbers, found {len(line.split()) - 1}; "
                "the file is truncated, or its width is wrong"
            )
        try:
            try_array(fields[1:], room[len(keys)])
        except (ValueError, OverflowError) as error:
            raise ValueError(
                f"{rows.path}, line {number}: expected a word and {dim} numbers ({error!s:.80}); "
                "the file is truncated or damaged"
            ) from None
        keys.append(fields[0].lstrip() if more else key)
    rows.keys += keys
