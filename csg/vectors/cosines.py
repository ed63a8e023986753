"""Cosines against the rows of a matrix, for queries and for evaluation."""

from dataclasses import dataclass

import numpy as np

from csg import _kernels
from csg._types import Array, Floats


def unit(vectors: Array) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero, so its cosines are 0."""
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=-1, keepdims=True))
    return np.asarray(vectors / np.where(lengths == 0, 1, lengths), np.float32, order="C")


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
