"""The model's matrices as the kernels want them: stacked, padded and aligned."""

import numpy as np

from csg._types import Array, Floats
from csg.options import Options

_LINE = 16  # floats in a cache line, and in the widest vector


def require_memory(n_bytes: int, what: str, remedy: str) -> None:
    """Refuse before allocating what the machine cannot hold."""
    if n_bytes < 2**27:
        return
    import psutil

    if n_bytes > (free := psutil.virtual_memory().available):
        raise MemoryError(f"{what} need {n_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free; {remedy}")


def aligned_rows(n_rows: int, stride: int) -> Floats:
    """Zeros that start on a cache line. The system commits their pages only as they are written."""
    flat = np.zeros(n_rows * stride + _LINE, np.float32)
    return flat[-flat.ctypes.data % 64 // 4 :][: n_rows * stride].reshape(n_rows, stride)


def bit_set(members: Array, size: int) -> Array:
    """A uint64 array with the bits of `members` set."""
    flags = np.zeros(-(-size // 64) * 64, bool)
    flags[members] = True
    return np.packbits(flags, bitorder="little").view(np.uint64)


class Weights:
    """`rows` holds the input vectors, the output vectors and, if there are both, the tree's nodes."""

    def __init__(self, n_words: int, options: Options) -> None:
        self.n_words, self.dim = n_words, options.dim
        self.n_matrices = 3 if isinstance(options.objective, tuple) else 2
        stride = -(-self.dim // _LINE) * _LINE
        require_memory(
            4 * self.n_matrices * n_words * stride,
            f"{self.n_matrices} matrices of {n_words:,} x {self.dim:,}",
            "lower dim or max_vocab, or raise min_count",
        )
        self.rows = aligned_rows(self.n_matrices * n_words, stride)

    @property
    def matrices(self) -> list[Floats]:
        """Writable views, without the padding."""
        return list(self.rows[:, : self.dim].reshape(self.n_matrices, self.n_words, self.dim))

    def finish(self) -> list[Floats]:
        """Contiguous matrices, made by closing up the padding in place. The weights are then spent."""
        packed = self.rows.reshape(-1)[: len(self.rows) * self.dim].reshape(-1, self.dim)
        for first in range(0, len(packed), 4096):
            packed[first : first + 4096] = self.rows[first : first + 4096, : self.dim]
        del self.rows
        return np.split(packed, self.n_matrices)
