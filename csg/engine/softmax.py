"""The exact softmax, and its two sources of targets: windows of text, and co-occurrence counts."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from csg import _kernels
from csg._kernels.arrays import COUNT, LINE
from csg._kernels.memory import require_memory
from csg._kernels.sampling import chunk_windows
from csg._types import Array, Floats
from csg.corpus.cooccurrence import Counts
from csg.corpus.text import Text
from csg.engine.layout import INPUTS, OUTPUTS, Weights

if TYPE_CHECKING:
    from csg._kernels.baseline.softmax import Softmax

CHUNK_SIZE = 128  # tokens: small, so that a batch mixes several places of the text
ROUND_FLOPS = 4e10  # a fraction of a second on one core
SMALLEST_BATCH = 12  # a smaller one costs as much, since it waits for W' to come from memory
WINDOW_FLOPS = 20_000  # as long as Python takes to gather each word of a window's radius


class Steps(NamedTuple):
    """How the rows of a matrix move. The default is plain SGD."""

    paces: Floats | None = None  # for each row, a factor on the rate
    moments: Floats | None = None  # Adam's: (rows, stride + LINE), from zeros
    momentum: float = 0
    memory: float = 0
    decay: float = 0


PLAIN = Steps()


def kernel(weights: Weights, batch_size: int, workers: int, inputs: Steps = PLAIN, outputs: Steps = PLAIN) -> "Softmax":
    n_words = len(weights[OUTPUTS])
    require_memory(4 * n_words * batch_size, f"batches of {batch_size:,} x {n_words:,} scores", "lower batch_size")
    return _kernels.simd.softmax.Softmax(
        weights.padded(INPUTS), weights.padded(OUTPUTS), weights.dim, batch_size, workers, inputs, outputs
    )


class Batches(NamedTuple):
    """The leading arguments of `Softmax.train`, which documents them."""

    batch_starts: Array
    input_starts: Array
    inputs: Array
    target_starts: Array
    target_stops: Array
    targets: Array
    weights: Array

    @property
    def n_batches(self) -> int:
        return len(self.batch_starts) - 1


def centres_per_round(text: Text, dim: int, batch_size: int) -> int:
    """A step costs 6 V dim for each centre word, and its exps about as much as another line of dimensions."""
    cost = 6 * text.n_words * (dim + LINE) * max(1, SMALLEST_BATCH / batch_size) + WINDOW_FLOPS * text.window
    return max(batch_size, int(ROUND_FLOPS / cost))


def batches_from_counts(counts: Counts, centres: Array, weights: Array, batch_size: int) -> Batches:
    """An example for each of `centres`, with all that word's contexts as its targets."""
    return Batches(
        np.append(np.arange(0, len(centres), batch_size), len(centres)),
        np.arange(len(centres) + 1),
        centres.astype(np.int32),
        counts.starts[centres],
        counts.starts[centres + 1],
        counts.entries,
        weights.astype(np.float32),
    )


def batches_from_text(
    text: Text,
    cbow: bool,
    seed: int,
    starts: Iterable[int],
    chunk_size: int,
    batch_size: int,
    most_heads: float | None = None,
) -> Batches:
    """The windows of the chunks at `starts`, in order, cut into even batches of at most `batch_size`.

    A batch ends early rather than give one centre word more than `most_heads` context words in all.
    """
    centres, contexts, sizes = [np.empty(0, np.int32)], [np.empty(0, np.int32)], [np.empty(0, np.int64)]
    for start in starts:
        rows, places, lows, highs = chunk_windows(
            text.ids, text.lookup, seed, text.window, text.shrink, start, chunk_size
        )
        size = highs - lows - 1
        others = np.arange(size.sum()) + np.repeat(lows - np.cumsum(size) + size, size)
        centres.append(rows[places])
        contexts.append(rows[others + (others >= np.repeat(places, size))])
        sizes.append(size)
    all_centres, all_sizes = np.concatenate(centres), np.concatenate(sizes)
    batch = _assign_batches(all_centres, all_sizes, batch_size, most_heads or math.inf)
    return batches_of(all_centres, np.concatenate(contexts), all_sizes, batch, text.n_words, cbow)


def _assign_batches(centres: Array, sizes: Array, batch_size: int, most_heads: float) -> Array:
    """Each window's batch."""
    even_size = math.ceil(len(centres) / math.ceil(len(centres) / batch_size)) if len(centres) else 1
    batches, batch, length = [], 0, 0
    heads: dict[int, int] = {}
    for centre, size in zip(centres.tolist(), sizes.tolist(), strict=True):
        total = heads.get(centre, 0) + size
        if length == even_size or (total > most_heads and total > size):
            batch, length, total, heads = batch + 1, 0, size, {}
        heads[centre] = total
        batches.append(batch)
        length += 1
    return np.array(batches, np.int64)


def batches_of(centres: Array, contexts: Array, sizes: Array, batch: Array, n_words: int, cbow: bool) -> Batches:
    """Window i has centres[i] and the next sizes[i] of `contexts`, and is in batch[i]."""
    n_batches = int(batch.max(initial=-1)) + 1
    if cbow:
        inputs, input_starts = contexts, np.append(0, np.cumsum(sizes))
        words, weights, bounds = centres, np.ones(len(centres), np.int64), np.arange(len(centres) + 1)
    else:
        # A word that is the centre several times in a batch needs only one forward pass.
        keys, example = np.unique(batch * n_words + centres, return_inverse=True)
        pairs, weights = np.unique(np.repeat(example, sizes) * n_words + contexts, return_counts=True)
        batch, inputs = np.divmod(keys, n_words)
        input_starts = np.arange(len(keys) + 1)
        words, bounds = pairs % n_words, np.searchsorted(pairs, input_starts * n_words)
    targets = np.empty(len(words), COUNT)
    targets["word"], targets["weight"] = words, weights
    return Batches(
        np.searchsorted(batch, np.arange(n_batches + 1)),
        input_starts,
        inputs.astype(np.int32),
        bounds[:-1],
        bounds[1:],
        targets,
        np.ones(len(batch), np.float32),
    )
