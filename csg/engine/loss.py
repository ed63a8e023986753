"""The loss of fixed weights on a text."""

from collections.abc import Iterator

import numpy as np

from csg import _kernels
from csg._types import Array
from csg.corpus.cooccurrence import count_pairs
from csg.corpus.text import Text
from csg.engine import softmax
from csg.engine.layout import Weights
from csg.engine.logistic import Logistic
from csg.options import Options

_BATCH_SIZE = 256  # fills the multipliers, and its scores still fit in memory at the greatest vocabulary
# A short text is said over to this many ids, so that its draws average out. The softmax draws no noise, and costs more.
_LOGISTIC_IDS, _SOFTMAX_IDS = 50_000, 2_000
_ROUND_CHUNKS = 32  # for each thread, between chances for Ctrl-C


def mean_loss(weights: Weights, text: Text, options: Options, counts: Array, tree: Array | None) -> float:
    """The objective's loss per pair. Its random draws are the same on every call."""
    threads = _kernels.count_threads(options.threads)
    if options.uses("softmax"):
        kernel = softmax.kernel(weights, _BATCH_SIZE, threads)
        parts = [kernel.train(*b, np.zeros(b.n_batches, np.float32)) for b in _softmax_batches(text, options, threads)]
    else:
        text = text.repeated(_LOGISTIC_IDS)
        logistic = Logistic(text, options, counts, tree)
        trainer, starts = (
            logistic.kernel(weights, logistic.chunk_size),
            np.arange(0, len(text.ids), logistic.chunk_size),
        )
        rounds = np.array_split(starts, len(starts) // (_ROUND_CHUNKS * threads) + 1)
        parts = [trainer.train(0, chunks, np.zeros(len(chunks), np.float32), threads) for chunks in rounds]
    n_pairs = sum(n for _, n in parts)
    if not n_pairs:
        raise ValueError("no loss can be given: the text has no two of the model's words in one sentence")
    return sum(loss for loss, _ in parts) / n_pairs


def _softmax_batches(text: Text, options: Options, threads: int) -> Iterator[softmax.Batches]:
    step = softmax.centres_per_round(text, options.dim, _BATCH_SIZE)
    if options.cbow:
        text = text.repeated(_SOFTMAX_IDS)
        starts = np.arange(0, len(text.ids), softmax.CHUNK_SIZE)
        for chunks in np.array_split(starts, len(text.ids) // step + 1):
            yield softmax.batches_from_text(text, True, 0, chunks, softmax.CHUNK_SIZE, _BATCH_SIZE)
    else:
        counts = count_pairs(text, 0, threads, options.memory)
        used = np.flatnonzero(np.diff(counts.starts))
        for centres in np.array_split(used, len(used) // step + 1):
            yield softmax.batches_from_counts(counts, centres, np.ones(len(centres)), _BATCH_SIZE)
