"""SGD for the exact softmax, on batches of windows."""

import math

import numpy as np

from csg import _kernels
from csg.objectives.softmax import CHUNK_SIZE, batches_from_text, centres_per_round
from csg.objectives.weights import require_memory
from csg.training.group import Group
from csg.training.solver import Chunks, Solver, cbow_damping, least_merges
from csg.training.start import Start

# A word's pull on a batch is the rate times the context words of its windows there.
STEADY_PULL = 0.9  # the commonest word's, on average; training diverges from about 1.7
GREATEST_PULL = 2  # any word's, since real text has bursts of one word


def check_batch_memory(n_words: int, batch_size: int) -> None:
    require_memory(4 * n_words * batch_size, f"batches of {batch_size:,} x {n_words:,} scores", "lower batch_size")


class SoftmaxSGD(Solver):
    def __init__(self, start: Start, group: Group) -> None:
        self._text, self._options = text, options = start.text, start.options
        context = max(group.gather(text.context_size(options)))
        self.epochs = options.epochs or 5
        self.rates = options.rates(
            0.025 * (cbow_damping(text, options, context) if options.cbow else min(1, 10 / context))
        )
        self.chance_loss = np.log(text.n_words)
        self.heat = np.concatenate([text.shares, np.full(text.n_words, np.inf)])
        self._chunks = Chunks(group.gather(len(text.ids)), CHUNK_SIZE, options, group.rank)
        self.n_units = self._chunks.count
        # A batch's gradients add up, so the commonest word's row must not meet too many of them in one step.
        pull = self.rates[0] * text.shares.max() * context
        self._batch_size = options.batch_size or int(np.clip(STEADY_PULL / pull, 1, 1024))
        self._most_heads = math.inf if options.batch_size else GREATEST_PULL / self.rates[0]
        self.units_per_round = -(-centres_per_round(text.n_words, options, self._batch_size) // CHUNK_SIZE)
        if group.size > 1:
            self.units_per_round = min(self.units_per_round, 1 + self.n_units * self.epochs // least_merges(group.size))
        with group.together():
            check_batch_memory(text.n_words, self._batch_size)
            self._kernel = _kernels.simd.softmax.Softmax(
                start.weights.rows, options.dim, self._batch_size, start.threads, frozen=start.frozen
            )

    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        _, starts = self._chunks.starts(epoch, first, stop)
        batches = batches_from_text(
            self._text, self._options, self._chunks.seed(epoch), starts, self._batch_size, self._most_heads
        )
        rates = self.rate_at(epoch, np.linspace(first, stop, batches.n_batches, endpoint=False), rate_scale)
        return self._kernel.train(*batches, rates)
