"""Negative sampling and hierarchical softmax."""

from typing import TYPE_CHECKING

import numpy as np

from csg import _kernels
from csg._kernels.arrays import bit_set
from csg._kernels.sampling import alias_table
from csg._kernels.trees import node_totals, path_lengths
from csg._types import Array
from csg.corpus.text import Text
from csg.engine.layout import INPUTS, NODES, OUTPUTS, Weights
from csg.options import Options

if TYPE_CHECKING:
    from csg._kernels.baseline.logistic import Trainer

STEP_OVERHEAD = 32  # a pair's sigmoid and bookkeeping take about as long as this many more dimensions
# A block's noise words, for each context word of its average input. With 1.3 the inputs meet too few different ones,
# and lose three points on analogies; with 2.7 they gain half a point, for a seventh more time.
DRAWS_PER_CONTEXT = 2
HEAVIEST_DRAW = 3.5  # the most of word2vec's draws that one stands for, past which quality falls
# On the rate times an input's context words in one pass: 0.45 costs quality, and 0.65 diverges. CBOW holds the rate
# times a run's repeats to the same.
STEP_LIMIT = 0.35
BURST_LIMIT = 0.6  # on a word's rate times its context words in one block, which four places reach at the defaults
STRAND_LIMIT = 1.6  # on the load of CBOW's longest step, which is about 0.8 at the defaults; 3 can diverge
CHUNK_COST = 2e8  # multiply-adds, or about 10 ms: the longest that a thread should keep the others waiting
CHUNK_SIZES = 16, 2048  # tokens: by the greater, a chunk's set-up costs nothing, and shuffling still mixes the text


def noise_distribution(counts: Array, exponent: float) -> Array:
    """Proportional to count ** exponent. Words never counted are drawn only if there are no others."""
    if not counts.any():
        return np.full(len(counts), 1 / len(counts))
    weights = np.maximum(counts, 1.0) ** exponent * (counts > 0)
    return np.asarray(weights / weights.sum())


def draws_per_pair(negative: int) -> float:
    return max(min(negative, DRAWS_PER_CONTEXT), negative / HEAVIEST_DRAW)


class Logistic:
    """These objectives on one text: what a plan needs to know of their work, and their kernel."""

    def __init__(self, text: Text, options: Options, counts: Array, tree: Array | None) -> None:
        self._text, self._options, self._tree = text, options, tree
        self._noise = noise_distribution(counts, options.noise_exponent) if options.uses("negative") else None
        # An input row is written in each window that holds it, and so about twice as often as an output row.
        self.heat = {INPUTS: text.shares * 2}
        """For each row of each block, about how often a token uses it."""
        n_outputs = 0.0
        if self._noise is not None:
            # A noise row stays in its thread's cache for several uses, so a draw counts for a quarter.
            self.heat[OUTPUTS] = text.shares + self._noise * options.negative / 4
            n_outputs += 1 + options.negative
        if tree is not None:
            self.heat[NODES] = node_totals(tree, np.maximum(counts, 1)) / np.maximum(counts, 1).sum()
            n_outputs += self.heat[NODES].sum()
        n_pairs = 1 if options.cbow else text.window_size
        self.token_cost = (text.window_size + n_pairs * n_outputs) * (options.dim + STEP_OVERHEAD)
        """Roughly the multiply-adds for one token."""
        self.chunk_size = int(np.clip(CHUNK_COST / self.token_cost, *CHUNK_SIZES))

    @property
    def chance_loss(self) -> float:
        """The most that a pair loses when every score is 0."""
        n_sampled = 0 if self._noise is None else 1 + self._options.negative
        return float(np.log(2) * (n_sampled + (0 if self._tree is None else path_lengths(self._tree).max())))

    def kernel(self, weights: Weights, chunk_size: int, held: Array | None = None) -> "Trainer":
        """held: for each row of the weights, whether it must stay as it is."""
        text, firsts = self._text, {name: span.start for name, span in weights.spans.items()}
        return _kernels.simd.logistic.Trainer(
            weights.rows,
            weights.dim,
            text.ids,
            text.lookup,
            window=text.window,
            shrink=text.shrink,
            cbow=self._options.cbow,
            chunk_size=chunk_size,
            n_words=text.n_words,
            negative=self._options.negative,
            alias=None if self._noise is None else alias_table(self._noise),
            first_output=firsts.get(OUTPUTS, 0),
            draws_per_pair=draws_per_pair(self._options.negative),
            step_limit=STEP_LIMIT,
            burst_limit=BURST_LIMIT,
            strand_limit=STRAND_LIMIT,
            links=self._tree,
            first_node=firsts.get(NODES, 0),
            held=bit_set(held) if held is not None and held.any() else None,
        )
