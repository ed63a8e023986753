"""SGD for negative sampling and hierarchical softmax, on any number of threads and ranks."""

from functools import partial

import numpy as np

from csg import _kernels
from csg._types import Floats
from csg.engine.logistic import Logistic
from csg.options import Options
from csg.plan import Plan
from csg.training.job import Job
from csg.training.parallel.replicas import allocate_replicas, least_merges, rate_boost
from csg.training.solvers.base import Chunks, Solver, cbow_damping, cut_text
from csg.training.state import State

ROUND_TOKENS = 400_000  # between merges, over all replicas: the most before their drift costs quality
LEAST_TOKENS = 20_000  # for one replica, below which merging would cost more than training
# A small vocabulary drifts sooner, and merges cheaply. So the same two bounds hold for each of its words.
ROUND_TOKENS_PER_WORD, LEAST_TOKENS_PER_WORD = 160, 20
ROUND_COST = 2e9  # multiply-adds for one thread: a fraction of a second, so that Ctrl-C is prompt
# A run's first steps grow one direction that all vectors share, and chance decides which. Replicas would each grow
# their own, and a rare word would keep that of the replica that first met it. So one thread trains the first chunks.
OPENING_CHUNKS = 4


class LogisticSGD(Solver):
    @staticmethod
    def schedule(options: Options, job: Job, units_per_epoch: int | None) -> Plan:
        assert options.threads
        assert options.epochs
        logistic = Logistic(job.text, options, job.vocabulary.counts, job.vocabulary.tree)
        size, n_chunks = cut_text(job, logistic.chunk_size, units_per_epoch)
        # A short run has too few chunks both to share out widely and to merge often.
        total, choices = n_chunks * options.epochs, range(2, min(options.threads, n_chunks) + 1)
        workers = max((n for n in choices if n * least_merges(n * job.ranks) <= total), default=1)
        n_replicas = workers * job.ranks
        # Two threads drift apart slowly, and longer rounds save them copies of the rare rows.
        slack = 2 if options.deterministic and workers == n_replicas == 2 else 1
        tokens = min(max(slack * ROUND_TOKENS / n_replicas, LEAST_TOKENS), ROUND_COST / logistic.token_cost)
        if n_replicas > 1:
            most_tokens = total // least_merges(n_replicas) / workers * size
            per_word = max(ROUND_TOKENS_PER_WORD / n_replicas, LEAST_TOKENS_PER_WORD)
            tokens = min(tokens, most_tokens, per_word * job.text.n_words)
        # The n-grams add up their words' changes, which makes up for the merge already.
        factor = 1.0 if options.subwords else rate_boost(workers, job.ranks, bool(options.deterministic))
        factor *= cbow_damping(job) if options.cbow else 1
        return Plan(options, workers, job.ranks, size, n_chunks, max(1, round(tokens / size)) * workers, factor)

    def __init__(self, plan: Plan, job: Job, state: State, paces: Floats | None) -> None:
        super().__init__(plan, job, state, paces)
        weights, logistic = state.weights, Logistic(job.text, plan.options, job.vocabulary.counts, job.vocabulary.tree)
        self.chance_loss, self.heat = logistic.chance_loss, weights.per_row(logistic.heat, np.float32)
        self._kernel = logistic.kernel(weights, plan.unit_size, None if paces is None else paces == 0)
        self._chunks, self._in_turn, self._replicas = Chunks(plan, job), bool(plan.options.deterministic), None
        if plan.workers > 1:
            touched = plan.units_per_round // plan.workers * self._kernel.rows_per_chunk() if self._in_turn else None
            self._replicas = allocate_replicas(weights.rows, self.heat, plan.workers, touched)

    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        units, starts = self._chunks.starts(epoch, first, stop)
        seed, rates = self._chunks.seed(epoch), self.rate_at(epoch, units, rate_scale)
        train, replicas = partial(self._kernel.train, seed), self._replicas
        if replicas is None:
            return train(starts, rates, 1, None, self._in_turn)
        n = 0 if epoch else np.searchsorted(units, OPENING_CHUNKS)
        opening = train(starts[:n], rates[:n], 1, None, self._in_turn) if n else (0, 0)
        loss, pairs = train(starts[n:], rates[n:], self.plan.workers, replicas, self._in_turn)
        _kernels.simd.merge.merge_replicas(self.state.weights.rows, *replicas)
        return opening[0] + loss, opening[1] + pairs
