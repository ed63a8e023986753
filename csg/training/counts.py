"""The exact softmax, trained from co-occurrence counts."""

from collections.abc import Callable

import numpy as np

from csg import _kernels
from csg._types import Array
from csg.objectives.cooccurrence import count_pairs
from csg.objectives.softmax import batches_from_counts, centres_per_round
from csg.objectives.text import stream_seed
from csg.objectives.weights import aligned_rows, require_memory
from csg.training.softmax_sgd import check_batch_memory
from csg.training.solver import Solver
from csg.training.spectral import spectral_start
from csg.training.start import Start

LEAST_BATCHES = 50  # in a pass, so that a small vocabulary gets enough steps
STEP_LENGTH = 10  # of a row's step, in learning rates: that of 100 numbers that each move by the rate
GOLDEN = (5**0.5 - 1) / 2
# Adam's momentum, memory and decay. A row of W is visited too seldom for momentum to help.
INPUT_ADAM = (0.0, 0.9, 0.1)
OUTPUT_ADAM = (0.9, 0.99, 0.005)


def inclusion_chances(weights: Array, n: int) -> Array:
    """Chances that sum to `n`, in proportion to `weights` but for those that would pass 1."""
    falling = np.sort(weights)[::-1]
    scales = (n - np.arange(n)) / np.cumsum(falling[::-1])[::-1][:n]
    return np.asarray(np.minimum(1, weights * scales.max()))


class CountsSolver(Solver):
    def __init__(self, start: Start) -> None:
        self._start, options = start, start.options
        rows, n_words, masses = start.weights.rows, start.weights.n_words, start.text.kept_counts
        self.epochs = options.epochs or 15
        self.rates = options.rates(0.05)
        self.chance_loss, self.heat = np.log(n_words), np.ones(len(rows))
        self._batch_size = min(options.batch_size or 128, int(np.count_nonzero(masses)))
        self._chances = inclusion_chances(np.sqrt(masses), self._batch_size)
        self._bounds = np.cumsum(self._chances)
        self._offset = stream_seed(options.seed, 3) / 2**64
        self.n_units = max(LEAST_BATCHES, -(-n_words // self._batch_size))
        self.units_per_round = centres_per_round(n_words, options, self._batch_size) // self._batch_size
        require_memory(rows.nbytes, "the optimiser's moments", "lower dim or max_vocab")
        check_batch_memory(n_words, self._batch_size)
        self.state = aligned_rows(len(rows), rows.shape[1] + 16)
        self._kernel = _kernels.simd.softmax.Softmax(
            rows, options.dim, self._batch_size, start.threads, self.state, start.frozen, INPUT_ADAM, OUTPUT_ADAM
        )

    def prepare(self, advance: Callable[[float], object]) -> None:
        start, seed = self._start, stream_seed(self._start.options.seed)
        self._counts = count_pairs(start.text, start.options, seed, start.threads, advance)
        if start.is_fresh and len(self._counts.entries):
            spectral_start(start.weights, self._counts, start.text.kept_counts, seed, start.threads)

    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        if not len(self._counts.entries):
            return 0, 0
        units = np.arange(first, stop)
        # With the chances laid end to end, points one apart fall on distinct words, each with its own chance.
        # Moving them on by the golden ratio spaces every word's visits evenly.
        offsets = (self._offset + (epoch * self.n_units + units) * GOLDEN) % 1
        points = (offsets[:, None] + np.arange(self._batch_size)).ravel()
        centres = np.searchsorted(self._bounds, np.minimum(points, self._bounds[-1]))
        weights = 1 / (self._chances[centres] * self.n_units)
        rates = self.rate_at(epoch, units, STEP_LENGTH * rate_scale)
        return self._kernel.train(*batches_from_counts(self._counts, centres, weights, self._batch_size), rates)
