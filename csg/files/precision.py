"""Matrices stored in fewer bits than float32. In int8, each row is scaled to fill the range, and keeps its scale."""

import numpy as np

from csg._types import Array, Floats
from csg.files.native import TensorFile

DTYPES = ("float32", "float16", "int8")
_STEP = 4096  # rows converted at once


def narrowed(name: str, matrix: Floats, dtype: str) -> dict[str, Array]:
    """The tensors that hold `matrix`."""
    if dtype == "float32":
        return {name: matrix}
    peaks = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    if not np.all(peaks <= np.finfo(np.float16 if dtype == "float16" else np.float32).max):
        raise ValueError(f"{dtype} cannot hold the number {peaks.max():g}; save these vectors as float32")
    if dtype == "float16":
        if (least := peaks[peaks > 0].min(initial=1)) < np.finfo(np.float16).smallest_normal:
            raise ValueError(f"float16 would lose a vector whose greatest number is {least:g}; save these as int8")
        return {name: matrix.astype(np.float16)}
    codes, scales = np.empty(matrix.shape, np.int8), peaks / np.float32(127)
    for rows in (slice(first, first + _STEP) for first in range(0, len(matrix), _STEP)):
        codes[rows] = np.clip(np.rint(matrix[rows] / np.where(scales[rows] > 0, scales[rows], 1)[:, None]), -127, 127)
    return {name: codes, f"{name}_scales": scales}


def widened(file: TensorFile, name: str) -> Floats:
    """The matrix of that name, as float32."""
    stored = file.tensors[name]
    if stored.dtype not in (np.float16, np.int8) or stored.ndim != 2:
        return file.array(name, np.float32, None, None)
    matrix = stored.astype(np.float32)
    if stored.dtype == np.int8:
        matrix *= file.array(f"{name}_scales", np.float32, len(matrix))[:, None]
    return matrix
