"""The exact softmax, trained from co-occurrence counts."""

from collections.abc import Callable

import numpy as np

from csg import _kernels
from csg._kernels.arrays import LINE, aligned_zeros
from csg._kernels.memory import require_memory
from csg._types import Array, Floats
from csg.corpus.cooccurrence import count_pairs
from csg.corpus.text import stream_seed
from csg.engine import softmax
from csg.engine.layout import INPUTS, OUTPUTS
from csg.options import Options
from csg.plan import Plan
from csg.training.job import Job
from csg.training.solvers.base import Solver
from csg.training.solvers.spectral import spectral_start
from csg.training.state import State

LEAST_BATCHES = 50  # in a pass, so that a small vocabulary gets enough steps
STEP_LENGTH = 10  # of a row's step, in learning rates: that of 100 numbers that each move by the rate
GOLDEN = (5**0.5 - 1) / 2
# Adam's momentum, memory and decay. A row of W is visited too seldom for momentum or a long memory to help, and
# decays more at each visit. Decay keeps rare words from fitting their few counts too closely.
ADAM = {INPUTS: (0.0, 0.9, 0.1), OUTPUTS: (0.9, 0.99, 0.005)}
# The product of the two decays bounds the scores. This many times the parameters, over the square of the tokens, was
# the best factor on it for held-out text, from 20,000 tokens up. Past the most, even the words' frequencies are lost.
CROWDING, MOST_DECAY = 3e6, 400
TOY_TOKENS = 25  # a sentence or two is an exercise, and is meant to be fitted exactly
DECAY_SHARES = {INPUTS: 0.25, OUTPUTS: 0.75}  # which keep both steps short


def decay_factor(n_words: int, dim: int, n_tokens: float) -> float:
    """How much more the rows must decay, for a short text not to be learnt by heart."""
    return max(1.0, min(CROWDING * n_words * dim / n_tokens**2, MOST_DECAY, n_tokens / TOY_TOKENS))


def _adam(name: str, factor: float) -> tuple[float, float, float]:
    momentum, memory, decay = ADAM[name]
    return momentum, memory, decay * factor ** DECAY_SHARES[name]


def inclusion_chances(weights: Array, n: int) -> Array:
    """Chances that sum to `n`, in proportion to `weights` but for those that would pass 1."""
    falling = np.sort(weights)[::-1]
    scales = (n - np.arange(n)) / np.cumsum(falling[::-1])[::-1][:n]
    return np.asarray(np.minimum(1, weights * scales.max()))


class CountsSolver(Solver):
    @staticmethod
    def schedule(options: Options, job: Job, units_per_epoch: int | None) -> Plan:
        assert options.threads
        assert options.batch_size
        text = job.text
        size = min(options.batch_size, int(np.count_nonzero(text.kept_counts)))
        n_batches = units_per_epoch or max(LEAST_BATCHES, -(-text.n_words // size))
        workers = min(options.threads, _kernels.simd.softmax.most_workers(text.n_words))
        return Plan(options, workers, 1, size, n_batches, softmax.centres_per_round(text, options.dim, size) // size)

    def __init__(self, plan: Plan, job: Job, state: State, paces: Floats | None) -> None:
        super().__init__(plan, job, state, paces)
        weights, self._seed = state.weights, plan.options.seed or 0
        self.chance_loss, self.heat = np.log(job.text.n_words), np.ones(len(weights.rows))
        self._chances = inclusion_chances(np.sqrt(job.text.kept_counts), plan.unit_size)
        self._bounds = np.cumsum(self._chances)
        self._offset = stream_seed(self._seed, 3) / 2**64
        if state.moments is None:
            require_memory(weights.rows.nbytes, "the optimiser's moments", "lower dim or max_vocab")
            state.moments = aligned_zeros(len(weights.rows), weights.rows.shape[1] + LINE)
        steps = (
            softmax.Steps(None if paces is None else paces[span], state.moments[span], *_adam(name, plan.decay_factor))
            for name, span in weights.spans.items()
        )
        self._kernel = softmax.kernel(weights, plan.unit_size, plan.workers, *steps)

    def prepare(self, advance: Callable[[float], object], is_fresh: bool) -> None:
        text, seed, workers = self.job.text, stream_seed(self._seed), self.plan.workers
        self._counts = count_pairs(text, seed, workers, self.plan.options.memory, advance)
        if is_fresh and len(self._counts.entries):
            from threadpoolctl import threadpool_limits

            with threadpool_limits(1, "blas"):  # its part is small, and its threads spin on a busy machine
                spectral_start(self.state.weights, self._counts, text.kept_counts, seed, workers)

    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        if not len(self._counts.entries):
            return 0, 0
        units, size, n_batches = np.arange(first, stop), self.plan.unit_size, self.plan.units_per_epoch
        # With the chances laid end to end, points one apart fall on distinct words, each with its own chance.
        # Moving them on by the golden ratio spaces every word's visits evenly.
        offsets = (self._offset + (epoch * n_batches + units) * GOLDEN) % 1
        points = (offsets[:, None] + np.arange(size)).ravel()
        centres = np.searchsorted(self._bounds, np.minimum(points, self._bounds[-1]))
        batches = softmax.batches_from_counts(self._counts, centres, 1 / (self._chances[centres] * n_batches), size)
        loss, pairs = self._kernel.train(*batches, self.rate_at(epoch, units, STEP_LENGTH * rate_scale))
        return loss / self._counts.repeats, pairs / self._counts.repeats
