"""Cosines against the rows of a matrix, for queries and for evaluation."""

import math
from dataclasses import dataclass

import numpy as np

from csg import _kernels
from csg._types import Array, Floats

SCANS_A_SKETCH = 6  # making a sketch takes about as long as this many scans of the whole matrix
NUMBERS_A_THREAD = 2**19  # fewer are scanned sooner than a thread wakes


def unit(vectors: Array) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero, so its cosines are 0."""
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=-1, keepdims=True))
    return np.asarray(vectors / np.where(lengths == 0, 1, lengths), np.float32, order="C")


def cosine(first: Array, second: Array) -> float:
    """In float64, so that a vector's own is exactly 1. That of a zero vector is 0."""
    first, second = first.astype(float), second.astype(float)
    return float(first @ second / (math.sqrt((first @ first) * (second @ second)) or 1))


@dataclass(frozen=True)
class Space:
    """The rows that a query is compared with."""

    matrix: Floats
    inverse_lengths: Floats

    def units(self, rows: Array) -> Floats:
        return np.asarray(self.matrix[rows] * self.inverse_lengths[rows, None])

    def cosines(self, direction: Floats) -> Floats:
        cosines: Floats = self.matrix @ direction
        cosines *= self.inverse_lengths
        return cosines

    def nearest(self, queries: Array, topn: int) -> tuple[Array, Floats]:
        """For each query, the nearest rows and their cosines."""
        return _kernels.simd.search.nearest(
            self.matrix, self.inverse_lengths, unit(queries), min(topn, len(self.matrix)), _kernels.count_threads()
        )


class Scanner:
    """Answers single queries. Once there have been a few, it keeps a sketch of the matrix, which changes no answer."""

    def __init__(self, space: Space, may_sketch: bool) -> None:
        self._space = space
        self._sketch: tuple[Array, Floats] | None = None
        self._rows_until_sketch = SCANS_A_SKETCH * len(space.matrix) if may_sketch else math.inf

    def nearest(self, direction: Floats, topn: int, n_rows: int) -> tuple[Array, Floats]:
        """The nearest of the first `n_rows`, and their cosines."""
        matrix, scales, kernel = self._space.matrix, self._space.inverse_lengths, _kernels.simd.scan
        if self._sketch is None and self._rows_until_sketch <= 0:
            self._sketch = kernel.sketch(matrix, scales, _kernels.count_threads())
        self._rows_until_sketch -= n_rows
        workers = min(_kernels.count_threads(), 1 + n_rows * matrix.shape[1] // NUMBERS_A_THREAD)
        return kernel.nearest(matrix[:n_rows], scales[:n_rows], direction, topn, workers, self._sketch)
