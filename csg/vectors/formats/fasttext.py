"""fastText's unsupervised .bin models.

A file holds a header, the words with their counts, the input matrix and the output matrix, each matrix after a flag
for quantisation and its shape. The input matrix has each word's own row, and then a row for every bucket.
"""

import os
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from csg._kernels.arrays import is_finite
from csg._types import Array, Floats, PathLike, Word
from csg.files.archives import open_one
from csg.files.saving import replacing
from csg.files.streams import Source, create
from csg.vectors.arguments import check_finite, first_of_each
from csg.vectors.formats.rows import MAX_DIM, MAX_RECORD_BYTES, Rows, TruncatedError
from csg.vectors.subwords import MAX_BUCKETS, MAX_LENGTH, Ngrams, Subwords

MAGIC = struct.pack("<i", 793712314)
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3
HIERARCHICAL, NEGATIVE = 1, 2
EMPTY_BYTES = 2**33  # of unused buckets, which pack to almost nothing: room for fastText's two million at dim 1,000
_HEADER = struct.Struct("<4s13id3i2q")
_ENTRY = struct.Struct("<xqb")  # after each word: its count, and 1 for a label
_MATRIX = struct.Struct("<?2q")
_BLOCK_BYTES = 2**22


class Header(NamedTuple):
    """The defaults are fastText's."""

    magic: bytes = MAGIC
    version: int = 12
    dim: int = 100
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negative: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVE
    architecture: int = SKIPGRAM
    n_buckets: int = 0
    shortest: int = 0
    longest: int = 0
    rate_interval: int = 100
    sample: float = 1e-4
    n_entries: int = 0
    n_words: int = 0
    n_labels: int = 0
    n_tokens: int = 0
    n_pruned: int = -1


class Saved(NamedTuple):
    """All that a model needs to go on training."""

    header: Header
    words: list[str]
    counts: Array
    matrix: Floats
    subwords: Subwords | None
    outputs: Floats  # with no rows unless they were asked for


class SupervisedError(ValueError, NotImplementedError):
    """The model is a classifier."""


class _Reader:
    def __init__(self, source: Source, size: int) -> None:
        """size: the file's length, or 0 if that is not known."""
        self.source, self.size, self.held = source, size, b""
        self.counts: list[int] = []
        self.is_early = not source.start.startswith(MAGIC)  # from before 2017: no magic, version or quantisation

    def refuse(self, what: str, kind: type[ValueError] = ValueError) -> ValueError:
        return kind(f"{self.source.label} is a fastText model that {what}")

    def truncated(self) -> ValueError:
        return self.refuse("is truncated; fetch or copy it again", TruncatedError)

    def take(self, n: int) -> bytes:
        data, self.held = self.held[:n], self.held[n:]
        while len(data) < n:
            if not (more := self.source.read(n - len(data))):
                raise self.truncated()
            data += more
        return data

    def expect(self, n: int) -> None:
        """Refuse a short file now, if its length is known, rather than after reading it."""
        if self.size and self.source.n_read - len(self.held) + n > self.size:
            raise self.truncated()

    def skip(self, n: int) -> None:
        for first in range(0, n, _BLOCK_BYTES):
            self.take(min(_BLOCK_BYTES, n - first))

    def header(self) -> Header:
        if self.is_early:
            self.held = MAGIC + struct.pack("<i", 0) + self.take(_HEADER.size - 16) + struct.pack("<q", -1)
        header = Header(*_HEADER.unpack(self.take(_HEADER.size)))
        if header.version > Header().version:
            raise self.refuse(f"has the newer format version {header.version}")
        if header.n_pruned >= 0:
            raise self.quantised()
        if not 0 < header.dim <= MAX_DIM or header.n_buckets < 0 or not 0 < header.n_words <= header.n_entries:
            raise self.refuse("is damaged: its header makes no sense")
        return header

    def quantised(self) -> ValueError:
        return self.refuse("is quantised (.ftz), which csg cannot read; use the .bin model that it was made from")

    def words(self, n: int) -> list[bytes]:
        words: list[bytes] = []
        at = 0
        while len(words) < n:
            end = self.held.find(b"\0", at)
            if 0 <= end <= len(self.held) - _ENTRY.size:
                words.append(self.held[at:end])
                self.counts.append(_ENTRY.unpack_from(self.held, end)[0])
                at = end + _ENTRY.size
            elif len(self.held) - at > MAX_RECORD_BYTES:
                raise self.refuse("is damaged: a word has no end")
            elif more := self.source.read(_BLOCK_BYTES):
                self.held, at = self.held[at:] + more, 0
            else:
                raise self.truncated()
        self.held = self.held[at:]
        return words

    def open_matrix(self, header: Header, n_rows: int) -> None:
        is_quantised, *shape = _MATRIX.unpack(bytes(self.is_early) + self.take(_MATRIX.size - self.is_early))
        if is_quantised:
            raise self.quantised()
        if header.architecture == SUPERVISED:
            what = "classifies text; csg reads only skipgram and cbow models, or this one's .vec file"
            raise self.refuse(what, SupervisedError)
        if shape != [n_rows, header.dim]:
            raise self.refuse("is damaged: its matrix does not fit its header")

    def rows(self, n: int, dim: int) -> Floats:
        return np.frombuffer(self.take(4 * n * dim), "<f4").reshape(n, dim)

    def subwords(self, header: Header) -> Subwords | None:
        """Without the buckets that are zeros."""
        if not header.n_buckets or header.longest < max(header.shortest, 1):
            self.skip(4 * header.n_buckets * header.dim)
            return None
        if header.longest > MAX_LENGTH or header.n_buckets > MAX_BUCKETS:
            raise self.refuse(f"is past the limits of {MAX_LENGTH} characters in an n-gram and {MAX_BUCKETS:,} buckets")
        ngrams, step = Ngrams(max(header.shortest, 1), header.longest, header.n_buckets), _step(header.dim)
        matrix, buckets, n = np.empty((header.n_buckets, header.dim), np.float32), [], 0
        for first in range(0, header.n_buckets, step):
            block = self.rows(min(step, header.n_buckets - first), header.dim)
            if not is_finite(block):
                raise self.refuse("is damaged: the vector of an n-gram is not finite")
            used = np.flatnonzero(block.any(axis=1))
            matrix[n : (n := n + len(used))] = block if len(used) == len(block) else block[used]
            buckets.append((first + used).astype(np.int32))
        matrix.resize((n, header.dim), refcheck=False)
        return Subwords(ngrams, np.concatenate(buckets), matrix)


def _step(dim: int) -> int:
    return _BLOCK_BYTES // (4 * dim)


def read_fasttext(source: Source, size: int, limit: int | None) -> tuple[Rows, Subwords | None]:
    """The vectors that fastText gives for its words, and its n-grams. size: the file's length, or 0."""
    reader = _Reader(source, size)
    rows, subwords = _read_inputs(reader, header := reader.header(), limit)
    if not size:  # a compressed file shows damage only at its end
        reader.skip(_MATRIX.size + 4 * header.n_words * header.dim)
        source.read(1)
    return rows, subwords


def read_model(path: PathLike, encoding: str, errors: str, with_outputs: bool) -> Saved:
    """Here a file need not start with `MAGIC`."""
    with open_one(path) as source:
        reader = _Reader(source, 0 if source.meter else os.path.getsize(path))
        rows, subwords = _read_inputs(reader, header := reader.header(), None)
        reader.open_matrix(header, header.n_words)
        outputs = np.empty((header.n_words * with_outputs, header.dim), np.float32)
        for first in range(0, header.n_words, step := _step(header.dim)):
            block = reader.rows(min(step, header.n_words - first), header.dim)
            outputs[first : first + step] = block[: len(outputs)]
        source.read(1)
    kept = first_of_each([key.decode(encoding, errors) for key in rows.keys])
    words, matrix = rows.finish(encoding, errors)
    return Saved(header, words, np.array(reader.counts)[kept], matrix, subwords, outputs[kept[: len(outputs)]])


def _read_inputs(reader: _Reader, header: Header, limit: int | None) -> tuple[Rows, Subwords | None]:
    source, size = reader.source, reader.size
    words, dim, step = reader.words(header.n_entries)[: header.n_words][:limit], header.dim, _step(header.dim)
    reader.open_matrix(header, header.n_words + header.n_buckets)
    output_bytes = _MATRIX.size - reader.is_early + 4 * header.n_words * dim
    reader.expect(4 * (header.n_words + header.n_buckets) * dim + output_bytes)
    if source.meter:
        source.meter.allow(min(4 * header.n_buckets * dim + output_bytes, EMPTY_BYTES))
    rows = Rows(source.label, dim, len(words), None, size)
    for first in range(0, len(words), step):
        part = words[first : first + step]
        rows.room(len(part))[:] = reader.rows(len(part), dim)
        rows.keys += part
    reader.skip(4 * (header.n_words - len(words)) * dim)
    subwords = reader.subwords(header)
    if subwords:
        subwords.make_means(words, rows.matrix)
    return rows, subwords


def write_fasttext(
    path: PathLike,
    words: Sequence[Word],
    matrix: Floats,
    subwords: Subwords | None,
    counts: Array | None = None,
    outputs: Floats | None = None,
    **settings: Any,
) -> None:
    """`counts`, `outputs` and `settings` for the header matter only to further training."""
    texts, (n_words, dim), step = list(map(str, words)), matrix.shape, _step(matrix.shape[1])
    if not texts or len(set(texts)) < n_words or any(not text or "\0" in text for text in texts):
        raise ValueError("fastText's format needs distinct words that are not empty and hold no NUL; save as native")
    check_finite(words, matrix)
    seen = np.maximum(np.ones(n_words, np.int64) if counts is None else counts, 1).tolist()
    header = Header(dim=dim, n_entries=n_words, n_words=n_words, n_tokens=sum(seen), **settings)
    if subwords:
        header = header._replace(**vars(subwords.ngrams))
    parts = [slice(first, first + step) for first in range(0, n_words, step)]
    with replacing(path) as scratch, create(scratch) as stream:
        stream.write(_HEADER.pack(*header))
        stream.write(b"".join([text.encode() + _ENTRY.pack(n, 0) for text, n in zip(texts, seen, strict=True)]))
        stream.write(_MATRIX.pack(False, n_words + header.n_buckets, dim))
        for part in parts:
            stream.write((subwords.own_rows(texts[part], matrix[part]) if subwords else matrix[part]).tobytes())
        for first in range(0, header.n_buckets, step):
            assert subwords
            block = np.zeros((min(step, header.n_buckets - first), dim), np.float32)
            used = slice(*np.searchsorted(subwords.buckets, np.array([first, first + len(block)], np.int32)))
            block[subwords.buckets[used] - first] = subwords.matrix[used]
            stream.write(block.tobytes())
        stream.write(_MATRIX.pack(False, n_words, dim))
        for part in parts:
            stream.write((np.zeros_like(matrix[part]) if outputs is None else outputs[part]).tobytes())
