"""The kinds of array that the kernels take, and a check of their numbers."""

import numpy as np

from csg._types import Array, Floats

LINE = 16
"""The floats in a cache line, and in the widest vector."""
CHOICE = np.dtype([("row", np.int32), ("chance", np.uint32)])
"""`Choice` of draws.pxd: a row that is taken when a 31-bit draw is below `chance`."""
CERTAIN = 2**31
COUNT = np.dtype([("word", np.int32), ("weight", np.float32)])
"""`Count` of counts.pxd: an entry of a sparse row."""


def aligned_zeros(n_rows: int, stride: int) -> Floats:
    """Zeros that start on a cache line. The system commits their pages only as they are written."""
    flat = np.zeros(n_rows * stride + LINE, np.float32)
    return flat[-flat.ctypes.data // 4 % LINE :][: n_rows * stride].reshape(n_rows, stride)


def bit_set(flags: Array) -> Array:
    """A bit for each flag, in uint64."""
    return np.packbits(np.pad(flags, (0, -len(flags) % 64)), bitorder="little").view(np.uint64)


def is_finite(array: Array) -> bool:
    """Whether it holds no NaN or infinity. This takes no array of flags, which would be as large as a matrix."""
    return not array.size or bool(np.isfinite(array.min()) and np.isfinite(array.max()))
