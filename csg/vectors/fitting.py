"""Fitting the rows of n-grams to finished vectors, by ridge regression.

The targets Y are the centred vectors at length 1. Word w is modelled as (its own row + its n-grams' rows) / sqrt(n),
where n counts those rows, plus noise. With A for that sum and P for the rows' prior variances, the rows are P A' Z,
where (A P A' + noise) Z = Y.
"""

from collections.abc import Callable, Sequence

import numpy as np

from csg import _kernels
from csg._types import Array, Floats, Word
from csg.vectors.cosines import unit
from csg.vectors.subwords import Ngrams, Subwords, spellings

# The variance of a word's noise at this rank. It grows as the root of the rank, which spares the frequent words.
NOISE, NOISE_RANK = 0.12, 10_000
MOST_STEPS, TOLERANCE = 60, 0.005  # of conjugate gradients: a rough solution costs more on word pairs than the fit does
CENTRE_SHARE = 0.8  # that smoothed vectors get back: none costs 0.03 on WordSim-353, and all a point on analogies
UNSEEN_GAIN = 2  # the n-grams predict about half of an unseen word's length, which would leave it near the centre


def _prior_variances(n_words: Array) -> Array:
    """For n-grams that this many words hold. One word alone is little evidence, and very many share little meaning."""
    return np.asarray(np.sqrt(n_words) / (n_words + 2), np.float32)


def _solve(multiply: Callable[[Floats], Floats], targets: Floats) -> Floats:
    """Conjugate gradients, for each column at once. `targets` are spent."""
    solution, residual, direction = np.zeros_like(targets), targets, targets.copy()
    squares = np.einsum("ij,ij->j", residual, residual)
    enough, tiny = TOLERANCE**2 * squares.sum(), np.float32(1e-30)
    for _ in range(MOST_STEPS):
        if squares.sum() <= enough:
            break
        image = multiply(direction)
        step = squares / (np.einsum("ij,ij->j", direction, image) + tiny)
        residual -= np.multiply(image, step, out=image)
        solution += np.multiply(direction, step, out=image)
        before, squares = squares, np.einsum("ij,ij->j", residual, residual)
        direction *= squares / (before + tiny)
        direction += residual
    return solution


def fit_subwords(
    words: Sequence[Word], vectors: Floats, ngrams: Ngrams, threads: int, counts: Array | None = None
) -> tuple[Subwords, Floats]:
    """The n-grams' rows, and the vectors as the fit smooths them. Without `counts`, words are in falling frequency."""
    subwords, add_lists = Subwords.zeros(ngrams, words, vectors.shape[1]), _kernels.simd.subwords.add_lists
    rows, is_set = subwords.matrix, vectors.any(axis=1, keepdims=True)
    if not is_set.any():
        return subwords, vectors.copy()
    of_words, sizes = subwords.rows_for(spellings(words))
    of_ngrams = of_words.inverse()
    # A zero vector, as for padding, teaches nothing and stays zero.
    variances, scales = _prior_variances(of_ngrams.sizes)[:, None], (is_set / np.sqrt(1 + sizes[:, None])).astype("f")
    ranks = np.arange(len(words)) if counts is None else np.argsort(np.argsort(-counts, kind="stable"))
    noise = (NOISE * np.sqrt((1 + ranks[:, None]) / NOISE_RANK)).astype(np.float32)

    def fitted(weights: Floats) -> Floats:
        """A P A' Z, which leaves P A' Z in `rows`."""
        own = weights * scales
        rows[:] = 0
        add_lists(rows, of_ngrams, own, threads)
        np.multiply(rows, variances, out=rows)
        add_lists(own, of_words, rows, threads)
        own *= scales
        return np.asarray(own)

    centre = (vectors.sum(axis=0, dtype=np.float64) / is_set.sum()).astype(np.float32)
    lengths = np.linalg.norm(vectors - centre, axis=1, keepdims=True) * is_set
    smoothed = unit(fitted(_solve(lambda z: fitted(z) + noise * z, unit(vectors - centre) * is_set)))
    # Back into the space of the vectors, where an unseen word is the mean of its rows.
    rows *= UNSEEN_GAIN * np.mean(lengths[is_set] / scales[is_set])
    rows += centre
    return subwords, smoothed * lengths + np.float32(CENTRE_SHARE) * centre * is_set
