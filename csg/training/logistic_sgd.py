"""SGD for negative sampling and hierarchical softmax, on any number of threads and ranks.

Threads share the rare rows, and keep private copies of the hot ones (in deterministic mode, of all),
which are merged after each round. So rounds must be short when replicas are many.
"""

import math

import numpy as np

from csg import _kernels
from csg._types import Array, Floats
from csg.objectives.logistic import Logistic
from csg.objectives.weights import aligned_rows, bit_set
from csg.training.group import Group
from csg.training.solver import Chunks, Solver, cbow_damping, least_merges
from csg.training.start import Start

ROUND_TOKENS = 400_000  # between merges, over all replicas
LEAST_TOKENS = 20_000  # for one replica, below which merging would cost more than training
TOKENS_PER_WORD = 20  # for one replica: a small vocabulary drifts sooner, and merges cheaply
ROUND_COST = 2e9  # multiply-adds for one thread: a fraction of a second


def rate_boost(workers: int, ranks: int, deterministic: bool) -> float:
    """The merge averages changes that agree, which slows learning; this factor on the rate makes up for it."""
    return min(2, 1 + (0.17 if deterministic else 0.1) * math.log2(workers) + 0.17 * math.log2(ranks))


class LogisticSGD(Solver):
    def __init__(self, start: Start, group: Group) -> None:
        options, counts = start.options, start.vocabulary.counts
        logistic = Logistic(start.weights, start.text, options, counts, start.tree_counts, start.frozen)
        self._kernel, self._rows, self._in_turn = logistic.kernel, start.weights.rows, options.deterministic
        self.chance_loss, self.heat = logistic.chance_loss, logistic.heat
        self.epochs = options.epochs or 5
        self.rates = options.rates(0.05 if options.cbow else 0.025)
        self._chunks = Chunks(group.gather(len(start.text.ids)), logistic.chunk_size, options, group.rank)
        self.n_units = self._chunks.count

        # A short run has too few chunks both to share out widely and to merge often.
        threads = min(group.gather(start.threads))
        most_chunks = self.n_units * self.epochs // least_merges(threads * group.size)
        self._workers = max(1, min(most_chunks, self.n_units, threads))
        n_replicas = self._workers * group.size
        tokens = min(max(ROUND_TOKENS / n_replicas, LEAST_TOKENS), ROUND_COST / logistic.token_cost)
        if n_replicas > 1:
            tokens = min(tokens, most_chunks / self._workers * logistic.chunk_size, TOKENS_PER_WORD * len(counts))
        chunks_each = max(1, round(tokens / logistic.chunk_size))
        self.units_per_round = chunks_each * self._workers
        self._scale = rate_boost(self._workers, group.size, options.deterministic)
        self._scale *= cbow_damping(start.text, options, max(group.gather(start.text.context_size(options))))
        self._replicas = self._allocate_replicas(chunks_each) if self._workers > 1 else None

    def _allocate_replicas(self, chunks_each: int) -> tuple[Array, Array, Array, Floats]:
        n_rows, stride = self._rows.shape
        if self._in_turn:
            n_private, room = n_rows, min(n_rows, chunks_each * self._kernel.rows_per_chunk())
        else:
            n_private = room = min(n_rows, max(2048, 16384 // self._workers))
        private = bit_set(np.argpartition(-self.heat, n_private - 1)[:n_private], n_rows)
        return (
            private,
            np.zeros((self._workers, len(private)), np.uint64),
            np.zeros((self._workers, n_rows), np.int32),
            aligned_rows(self._workers * room, stride).reshape(self._workers, room, stride),
        )

    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        units, starts = self._chunks.starts(epoch, first, stop)
        seed, rates = self._chunks.seed(epoch), self.rate_at(epoch, units, rate_scale * self._scale)
        totals = self._kernel.train(seed, starts, rates, self._workers, self._replicas, self._in_turn)
        if self._replicas:
            _kernels.simd.merge.merge_replicas(self._rows, *self._replicas)
        return totals
