"""Start weights for the counts solver, from the leading eigenvectors of the positive PMI matrix."""

import numpy as np

from csg import _kernels
from csg._types import Array
from csg.corpus.cooccurrence import Counts
from csg.engine.layout import INPUTS, OUTPUTS, Weights
from csg.vectors.cosines import unit

ITERATIONS = 5  # training mends a rough start sooner than more of these would
INPUT_LENGTH, OUTPUT_LENGTH = 1, 4  # about those at which training leaves the rows


def spectral_start(weights: Weights, counts: Counts, masses: Array, seed: int, threads: int) -> None:
    """Overwrite the weights. `masses` is each word's tokens, as subsampled."""
    inputs, outputs = weights[INPUTS], weights[OUTPUTS]
    n_words, stride = len(masses), weights.rows.shape[1]
    if n_words > 2 * stride:
        shares = masses / masses.sum()
        scales = (1 / (shares * np.sqrt(counts.entries["weight"].sum(dtype=np.float64)))).astype(np.float32)
        image = np.random.default_rng(seed).standard_normal((n_words, stride), np.float32)
        for _ in range(ITERATIONS):
            basis = np.ascontiguousarray(np.linalg.qr(image)[0])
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
