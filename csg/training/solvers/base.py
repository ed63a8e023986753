"""What planning and the round loop ask of a solver, and what the solvers that go through the text have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.random import default_rng

from csg._types import Array, Floats
from csg.corpus.text import stream_seed
from csg.options import Options
from csg.plan import Plan
from csg.training.job import Job
from csg.training.state import State


def cbow_damping(job: Job) -> float:
    """A factor on the rate. A CBOW row takes one step for each of its places in a window; over two would overshoot."""
    places = 1 + job.context_size * float(job.text.shares @ job.text.shares)
    return min(1, 2 / places)


class Solver(ABC):
    """Trains a state in place.

    A round depends only on the state and its place in the plan, so a run can resume at any.
    """

    chance_loss: float
    """The loss of a pair for a model that knows nothing."""
    heat: Array
    """For each row, about how often a token uses it."""

    def __init__(self, plan: Plan, job: Job, state: State, paces: Floats | None) -> None:
        """paces: from `initialise.row_paces`."""
        self.plan, self.job, self.state = plan, job, state

    @staticmethod
    @abstractmethod
    def schedule(options: Options, job: Job, units_per_epoch: int | None) -> Plan:
        """Divide the work into units, rounds and workers. `options` have every default filled in."""

    def prepare(self, advance: Callable[[float], object], is_fresh: bool) -> None:  # noqa: B027
        """Any long work before the first round. A solver may give a fresh state a better start."""

    @abstractmethod
    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        """Train on units first:stop; return the summed loss and the number of pairs."""

    def rate_at(self, epoch: int, units: Array, scale: float) -> Floats:
        """The learning rate, which falls in a straight line over the whole run."""
        first, last = self.plan.rates
        done = (epoch + units / self.plan.units_per_epoch) / self.plan.epochs
        return np.asarray(scale * (first + (last - first) * done), np.float32)


def cut_text(job: Job, size: int, n_chunks: int | None) -> tuple[int, int]:
    """The size and number of chunks: `size` tokens each, unless a run under way has another number."""
    length = max(job.lengths)
    if n_chunks is None or n_chunks == -(-length // size):
        return size, -(-length // size)
    return -(-length // n_chunks), n_chunks


class Chunks:
    """A text cut into chunks that each epoch visits in a new order.

    All ranks go through the same number; those past the end of a short text are empty.
    """

    def __init__(self, plan: Plan, job: Job) -> None:
        self._count, self._size, self._length = plan.units_per_epoch, plan.unit_size, job.lengths[job.rank]
        self._entropy = plan.options.seed or 0, job.rank
        self._shuffled = plan.batch_size != 1 and self._count > 1  # the textbook step goes through the text in order
        self._order = lru_cache(1)(self._draw_order)

    def _draw_order(self, epoch: int) -> Array:
        return default_rng([*self._entropy, epoch, 1]).permutation(self._count)

    def seed(self, epoch: int) -> int:
        return stream_seed(*self._entropy, epoch, 2)

    def starts(self, epoch: int, first: int, stop: int) -> tuple[Array, Array]:
        """Those of units first:stop that are not empty, and where each starts in the text."""
        units = np.arange(first, stop)
        starts = (self._order(epoch)[units] if self._shuffled else units) * self._size
        return units[starts < self._length], starts[starts < self._length]
