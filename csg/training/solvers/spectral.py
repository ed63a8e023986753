"""Start weights for the counts solver, from the leading eigenvectors of the positive PMI matrix."""

from typing import Any

import numpy as np

from csg import _kernels
from csg._types import Array
from csg.corpus.cooccurrence import Counts
from csg.engine.layout import INPUTS, OUTPUTS, Weights
from csg.vectors.cosines import unit

ITERATIONS = 5  # training mends a rough start sooner than more of these would
INPUT_LENGTH, OUTPUT_LENGTH = 1, 4  # about those at which training leaves the rows


def _orthonormal(columns: Array) -> Array:
    """By their Gram matrix, which is ten times as fast as a QR. Directions that are lost in rounding become zero."""
    blocks = (block.astype(np.float64) for block in np.array_split(columns, len(columns) // 4096 + 1))
    gram: Any = sum(block.T @ block for block in blocks)
    values, vectors = np.linalg.eigh(gram)
    scales = np.where(values > 1e-10 * values[-1], values, np.inf) ** -0.5
    return np.asarray(columns @ (vectors * scales).astype(np.float32))


def spectral_start(weights: Weights, counts: Counts, masses: Array, seed: int, threads: int) -> None:
    """Overwrite the weights. `masses` is each word's tokens, as subsampled."""
    inputs, outputs = weights[INPUTS], weights[OUTPUTS]
    n_words, stride = len(masses), weights.rows.shape[1]
    if n_words > 2 * stride:
        shares = masses / masses.sum()
        scales = (1 / (shares * np.sqrt(counts.entries["weight"].sum(dtype=np.float64)))).astype(np.float32)
        image = np.random.default_rng(seed).standard_normal((n_words, stride), np.float32)
        for _ in range(ITERATIONS):
            basis = _orthonormal(image)
            image = _kernels.simd.spectral.ppmi_product(counts.starts, counts.entries, scales, basis, threads)
        values, vectors = np.linalg.eigh(basis.T @ image)
        # The first eigenvector only follows frequency, which gets its own dimension below.
        leading = np.argsort(-np.abs(values))[1 : weights.dim]
        points = basis @ vectors[:, leading] * np.sqrt(np.abs(values[leading]))
        points = unit(points - points.mean(axis=0))
        inputs[:, 1:] += points * INPUT_LENGTH
        outputs[:, 1:] = points * np.sign(values[leading]) * OUTPUT_LENGTH
    # The model has no bias, so one dimension starts as one: with it alone, y is the words' frequencies.
    inputs[:, 0] = 1
    outputs[:, 0] = np.log(masses) - np.log(masses).mean()
