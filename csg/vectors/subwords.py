"""Subwords: rows for the character n-grams of words, as fastText defines them."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from csg import _kernels
from csg._kernels.memory import require_memory
from csg._kernels.ngrams import hash_ngrams, invert_lists
from csg._types import Array, Floats, Word
from csg._validation import checked
from csg.files.native import TensorFile
from csg.files.precision import narrowed, widened

LENGTHS, BUCKETS = (3, 6), 2_000_000  # fastText's
MAX_LENGTH, MAX_BUCKETS = 64, 100_000_000
_STEP = 2**13  # words whose n-grams are listed at once


@dataclass(frozen=True)
class Lists:
    """List i is members[starts[i]:starts[i + 1]], and each member is one of `n_rows` rows."""

    starts: Array
    members: Array
    n_rows: int

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    def inverse(self) -> "Lists":
        """For each row, the lists that hold it."""
        return Lists(*invert_lists(self.starts, self.members, self.n_rows), len(self.starts) - 1)


@dataclass(frozen=True)
class Ngrams:
    """Which n-grams a word has, in characters, and the number of buckets that they are hashed into."""

    shortest: int
    longest: int
    n_buckets: int

    def __post_init__(self) -> None:
        checked("the shortest subword", self.shortest, int, low=1, high=MAX_LENGTH)
        checked("the longest subword", self.longest, int, low=self.shortest, high=MAX_LENGTH)
        checked("buckets", self.n_buckets, int, low=1, high=MAX_BUCKETS)

    @classmethod
    def of(cls, subwords: bool | Sequence[int], n_buckets: int) -> "Ngrams":
        """From the options of that name."""
        lengths = LENGTHS if subwords is True else subwords
        if not isinstance(lengths, tuple | list) or len(lengths) != 2:
            raise ValueError(f"subwords needs the shortest, longest pair of lengths, such as 3,6, not {subwords!r}")
        return cls(lengths[0], lengths[1], n_buckets)

    def hashes(self, words: Iterable[str | bytes]) -> Lists:
        """Each word's n-grams. A hash's bucket is its remainder."""
        return Lists(*hash_ngrams(words, self.shortest, self.longest), 2**32)


def _distinct(values: Array) -> Array:
    """As `np.unique`, which from NumPy 2.3 hashes, and takes many times as long."""
    values = np.sort(values)
    return np.asarray(values[np.flatnonzero(np.diff(values, prepend=values[:1] + 1))])


def spellings(words: Sequence[Word]) -> list[str]:
    texts = [word for word in words if isinstance(word, str)]
    if len(texts) < len(words):
        number = next(word for word in words if not isinstance(word, str))
        raise ValueError(f"subwords need words that are text, and {number!r} is an integer; leave subwords out")
    return texts


@dataclass(frozen=True, eq=False, repr=False)
class Subwords:
    """A row of `matrix` for each of `buckets`, which rise. Every other bucket counts as zeros."""

    ngrams: Ngrams
    buckets: Array
    matrix: Floats
    known: Array | None = None
    """The rising hashes of the n-grams that were learnt, as opposed to those that share a bucket with one.

    fastText's files do not say.
    """

    @classmethod
    def zeros(cls, ngrams: Ngrams, words: Sequence[Word], dim: int) -> "Subwords":
        """With rows for the n-grams of these words."""
        known = _distinct(ngrams.hashes(spellings(words)).members)
        buckets = _distinct(known % np.uint32(ngrams.n_buckets)).astype(np.int32)
        require_memory(4 * dim * len(buckets), f"{len(buckets):,} n-grams", "lower buckets, dim or max_vocab")
        return cls(ngrams, buckets, np.zeros((len(buckets), dim), np.float32), known)

    def over(self, other: "Subwords") -> "Subwords":
        """These rows, and the other's for the buckets that these lack. Both have the same `ngrams`."""
        buckets = _distinct(np.concatenate([self.buckets, other.buckets]))
        matrix = np.empty((len(buckets), self.matrix.shape[1]), np.float32)
        for part in (other, self):
            matrix[np.searchsorted(buckets, part.buckets)] = part.matrix
        if self.known is None or other.known is None:
            return Subwords(self.ngrams, buckets, matrix)
        return Subwords(self.ngrams, buckets, matrix, _distinct(np.concatenate([self.known, other.known])))

    def scaled(self, factor: float) -> "Subwords":
        """A copy in memory."""
        known = None if self.known is None else self.known.copy()
        return replace(self, buckets=self.buckets.copy(), matrix=self.matrix * np.float32(factor), known=known)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Subwords, (self.ngrams, self.buckets, self.matrix, self.known)

    def __post_init__(self) -> None:
        bounded = np.concatenate([[-1], self.buckets, [self.ngrams.n_buckets]])
        if len(self.buckets) != len(self.matrix) or np.any(np.diff(bounded) <= 0):
            raise ValueError("the buckets of the n-grams do not fit their rows")

    def __repr__(self) -> str:
        return f"<Subwords: {len(self.buckets):,} rows for {self.ngrams}>"

    @cached_property
    def _places(self) -> Array:
        """For each bucket, one more than its row, or 0."""
        places = np.zeros(self.ngrams.n_buckets, np.int32)
        places[self.buckets] = np.arange(1, len(self.buckets) + 1)
        return places

    def rows_for(self, words: Iterable[str | bytes]) -> tuple[Lists, Array]:
        """The rows of each word's n-grams, and the number of its n-grams, with those that have no row."""
        hashed = self.ngrams.hashes(words)
        rows = self._places[hashed.members % np.uint32(self.ngrams.n_buckets)] - 1
        starts = hashed.starts - np.searchsorted(np.flatnonzero(rows < 0), hashed.starts)
        return Lists(starts, rows[rows >= 0], len(self.buckets)), hashed.sizes

    def _sums(self, words: Sequence[str] | Sequence[bytes]) -> Iterator[tuple[slice, Floats, Array]]:
        """For each part of `words`, the sums of their n-grams' rows, and a column of the numbers of their n-grams."""
        threads = _kernels.count_threads() if len(words) > 100 else 1
        for part in (slice(first, first + _STEP) for first in range(0, len(words), _STEP)):
            lists, sizes = self.rows_for(words[part])
            sums = np.zeros((len(sizes), self.matrix.shape[1]), np.float32)
            _kernels.simd.subwords.add_lists(sums, lists, self.matrix, threads)
            yield part, sums, sizes[:, None]

    def compose(self, words: Sequence[str]) -> Floats:
        """The mean of each word's n-grams: zeros if none is known."""
        means = np.empty((len(words), self.matrix.shape[1]), np.float32)
        if self.known is not None:
            words = [word if word.isascii() else self._best_spelling(word) for word in words]
        for part, sums, sizes in self._sums(words):
            np.divide(sums, np.maximum(sizes, 1, dtype=np.float32), out=means[part])
        if self.known is not None:
            means[self._count_known(words) == 0] = 0
        return means

    def _count_known(self, words: Sequence[str]) -> Array:
        assert self.known is not None
        hashed = self.ngrams.hashes(words)
        order = np.argsort(hashed.members)  # a search for rising values stays in the cache
        rising, places = hashed.members[order], np.empty(len(order), np.int64)
        places[order] = np.searchsorted(self.known, rising, "right") - np.searchsorted(self.known, rising)
        running: Array = np.concatenate([[0], np.cumsum(places)])
        return np.diff(running[hashed.starts])

    def _best_spelling(self, word: str) -> str:
        """Text is read as NFC, so a query that is not is composed, unless more of it is known as it stands."""
        if unicodedata.is_normalized("NFC", word):
            return word
        choices = unicodedata.normalize("NFC", word), word
        return choices[int(self._count_known(choices).argmax())]

    def make_means(self, words: Sequence[str] | Sequence[bytes], rows: Floats) -> None:
        """Turn each word's own row into its vector: the mean of that row and those of its n-grams.

        As in the kernel, the last steps are in double, so that `own_rows` finds a row that gives this vector again.
        """
        for part, sums, sizes in self._sums(words):
            rows[part] = np.add(rows[part], sums, dtype=np.float64) * (1 / (1 + sizes))

    def own_rows(self, words: Sequence[str], vectors: Floats) -> Floats:
        """The inverse of `make_means`."""
        rows = np.empty(vectors.shape, np.float32)
        for part, sums, sizes in self._sums(words):
            rows[part] = vectors[part] * (1.0 + sizes) - sums
        return rows

    def contents(self, dtype: str = "float32") -> dict[str, Array]:
        """The tensors that the native file holds beside the words' vectors."""
        return {
            "ngrams": np.array(astuple(self.ngrams), np.int64),
            "ngram_buckets": self.buckets,
            **narrowed("ngram_vectors", self.matrix, dtype),
        } | ({} if self.known is None else {"ngram_hashes": self.known})

    @classmethod
    def from_file(cls, file: TensorFile) -> "Subwords | None":
        if "ngrams" not in file.tensors:
            return None
        return cls(
            Ngrams(*file.array("ngrams", np.int64, 3).tolist()),
            file.array("ngram_buckets", np.int32, None),
            widened(file, "ngram_vectors"),
            file.array("ngram_hashes", np.uint32, None) if "ngram_hashes" in file.tensors else None,
        )
