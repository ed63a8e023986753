"""What the round loop asks of a solver."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.random import default_rng

from csg._types import Array, Floats
from csg.objectives.text import Text, stream_seed
from csg.options import Options


def least_merges(n_replicas: int) -> int:
    """The rounds that a run needs for its replicas not to drift apart."""
    return min(200, 25 * n_replicas)


def cbow_damping(text: Text, options: Options, context: float) -> float:
    """A factor on the rate. A CBOW row takes one step for each of its places in a window, and many would overshoot."""
    places = 1 + context * float(text.shares @ text.shares)
    return min(1, 2 / places) if options.cbow else 1


class Solver(ABC):
    """An epoch is `n_units` chunks of text or batches of counts. A round is a run of them.

    A round depends only on the weights, `state` and its place in the schedule, so a run can resume at any.
    """

    epochs: int
    rates: tuple[float, float]
    n_units: int
    units_per_round: int
    chance_loss: float
    """The loss of a pair for a model that knows nothing."""
    heat: Array
    """For each row, about how often a token uses it."""
    state: Floats | None = None
    """The optimiser's memory, if it has any."""

    def prepare(self, advance: Callable[[float], object]) -> None:  # noqa: B027
        """Any long work before the first round."""

    @abstractmethod
    def train(self, epoch: int, first: int, stop: int, rate_scale: float = 1) -> tuple[float, float]:
        """Train on units first:stop; return the summed loss and the number of pairs."""

    def rate_at(self, epoch: int, units: Array, scale: float) -> Floats:
        """The learning rate, which falls in a straight line over the whole run."""
        done = (epoch + units / self.n_units) / self.epochs
        return np.asarray(scale * (self.rates[0] + (self.rates[1] - self.rates[0]) * done), np.float32)


class Chunks:
    """A text cut into chunks that each epoch visits in a new order.

    All members of a group go through the same number, `count`; those past the end of a short text are empty.
    """

    def __init__(self, lengths: list[int], size: int, options: Options, rank: int) -> None:
        self.count = -(-max(lengths) // size)
        self._size, self._length = size, lengths[rank]
        self._entropy = options.seed, rank
        self._shuffled = options.batch_size != 1
        self._order = lru_cache(1)(self._draw_order)

    def _draw_order(self, epoch: int) -> Array:
        return default_rng([*self._entropy, epoch, 1]).permutation(self.count)

    def seed(self, epoch: int) -> int:
        return stream_seed(*self._entropy, epoch, 2)

    def starts(self, epoch: int, first: int, stop: int) -> tuple[Array, Array]:
        """Those of units first:stop that are not empty, and where each starts in the text."""
        units = np.arange(first, stop)
        starts = (self._order(epoch)[units] if self._shuffled else units) * self._size
        return units[starts < self._length], starts[starts < self._length]
