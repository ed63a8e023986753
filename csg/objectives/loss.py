"""The loss of fixed weights on a text."""

from collections.abc import Iterator

import numpy as np

from csg import _kernels
from csg._types import Array
from csg.objectives import softmax
from csg.objectives.cooccurrence import count_pairs
from csg.objectives.logistic import Logistic
from csg.objectives.text import Text
from csg.objectives.weights import Weights
from csg.options import Options

_BATCH_SIZE = 256


def mean_loss(weights: Weights, text: Text, options: Options, counts: Array, tree_counts: Array | None) -> float:
    """The objective's loss per pair. Its random draws are the same on every call."""
    threads = _kernels.count_threads()
    if options.uses("softmax"):
        kernel = _kernels.simd.softmax.Softmax(weights.rows, options.dim, _BATCH_SIZE, threads)
        parts = [kernel.train(*b, np.zeros(b.n_batches, np.float32)) for b in _softmax_batches(text, options, threads)]
    else:
        text = text.repeated(50_000)
        logistic = Logistic(weights, text, options, counts, tree_counts)
        starts = np.arange(0, len(text.ids), logistic.chunk_size)
        rounds = np.array_split(starts, len(starts) // (32 * threads) + 1)
        parts = [logistic.kernel.train(0, chunks, np.zeros(len(chunks), np.float32), threads) for chunks in rounds]
    n_pairs = sum(n for _, n in parts)
    if not n_pairs:
        raise ValueError("no loss can be given: the text has no two of the model's words in one sentence")
    return sum(loss for loss, _ in parts) / n_pairs


def _softmax_batches(text: Text, options: Options, threads: int) -> Iterator[softmax.Batches]:
    step = softmax.centres_per_round(text.n_words, options, _BATCH_SIZE)
    if options.cbow:
        text = text.repeated(2_000)
        starts = np.arange(0, len(text.ids), softmax.CHUNK_SIZE)
        for chunks in np.array_split(starts, len(text.ids) // step + 1):
            yield softmax.batches_from_text(text, options, 0, chunks, _BATCH_SIZE)
    else:
        counts = count_pairs(text, options, 0, threads)
        used = np.flatnonzero(np.diff(counts.starts))
        for centres in np.array_split(used, len(used) // step + 1):
            yield softmax.batches_from_counts(counts, centres, np.ones(len(centres)), _BATCH_SIZE)
