"""SGD for the exact softmax, on batches of windows."""

import numpy as np

from csg import _kernels
from csg._types import Floats
from csg.engine import softmax
from csg.engine.layout import INPUTS, OUTPUTS
from csg.options import Options
from csg.plan import Plan
from csg.training.job import Job
from csg.training.parallel.replicas import least_merges
from csg.training.solvers.base import Chunks, Solver, cut_text
from csg.training.state import State

# A word's pull on a batch is the rate times the context words of its windows there.
STEADY_PULL = 0.9  # the commonest word's, on average; training diverges from about 1.7
GREATEST_PULL = 2  # any word's, since real text has bursts of one word
LARGEST_BATCH = 1024  # a larger one is no faster


def steady_batch_size(job: Job, rate: float) -> int:
    """A batch's gradients add up, so the commonest word's row must not meet too many of them in one step."""
    return int(np.clip(STEADY_PULL / (rate * job.text.shares.max() * job.context_size), 1, LARGEST_BATCH))


class SoftmaxSGD(Solver):
    @staticmethod
    def schedule(options: Options, job: Job, units_per_epoch: int | None) -> Plan:
        assert options.threads
        assert options.epochs
        assert options.batch_size
        assert isinstance(options.learning_rate, tuple)
        size, n_chunks = cut_text(job, softmax.CHUNK_SIZE, units_per_epoch)
        per_round = -(-softmax.centres_per_round(job.text, options.dim, options.batch_size) // size)
        if job.ranks > 1:
            per_round = min(per_round, 1 + n_chunks * options.epochs // least_merges(job.ranks))
        # A batch of any other size is the caller's own choice, and is taken whole.
        rate = options.learning_rate[0]
        most_heads = GREATEST_PULL / rate if options.batch_size == steady_batch_size(job, rate) else None
        workers = min(options.threads, _kernels.simd.softmax.most_workers(job.text.n_words))
        return Plan(options, workers, job.ranks, size, n_chunks, per_round, most_heads=most_heads)

    def __init__(self, plan: Plan, job: Job, state: State, paces: Floats | None) -> None:
        super().__init__(plan, job, state, paces)
        assert plan.batch_size
        weights, self._batch_size, self._chunks = state.weights, plan.batch_size, Chunks(plan, job)
        self.chance_loss = np.log(job.text.n_words)
        self.heat = weights.per_row({INPUTS: job.text.shares, OUTPUTS: np.inf}, np.float64)
        steps = (softmax.Steps(None if paces is None else paces[weights.spans[name]]) for name in (INPUTS, OUTPUTS))
        self._kernel = softmax.kernel(weights, self._batch_size, plan.workers, *steps)

    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        plan, (_, starts) = self.plan, self._chunks.starts(epoch, first, stop)
        batches = softmax.batches_from_text(
            self.job.text,
            plan.options.cbow,
            self._chunks.seed(epoch),
            starts,
            plan.unit_size,
            self._batch_size,
            plan.most_heads,
        )
        rates = self.rate_at(epoch, np.linspace(first, stop, batches.n_batches, endpoint=False), rate_scale)
        return self._kernel.train(*batches, rates)
