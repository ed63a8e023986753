"""The Plan: every choice of one training run. `training.planning` makes it."""

from dataclasses import dataclass
from typing import Any

from csg.options import Options


@dataclass(frozen=True)
class Plan:
    """How a run was divided. An epoch is cut into units (chunks of text, or batches of counts), taken in rounds."""

    options: Options
    """With every default filled in, but for a `max_vocab` of no limit and a `batch_size` that the solver lacks."""
    workers: int
    """The threads that train, in each rank. A short text keeps fewer busy than `options.threads`."""
    ranks: int
    unit_size: int
    """The tokens in a chunk, or the centre words in a batch of counts."""
    units_per_epoch: int
    units_per_round: int
    rate_factor: float = 1.0
    """On `options.learning_rate`. It makes up for the merging of replicas, and damps CBOW on a tiny vocabulary."""
    input_scale: int = 1
    """Very long input vectors are trained at this fraction of their length, and the outputs at this multiple."""
    most_heads: float | None = None
    """Softmax SGD ends a batch early, rather than give one centre word more context words than this."""
    blended: bool = False
    """Whether the model's `vectors` are a blend of both matrices."""
    decay_factor: float = 1.0
    """The counts solver's rows decay this many times as much as usual, on a short text."""
    units_per_spread: int = 0
    """With subwords, how often the words' changes are handed on to their n-grams."""
    spread_decay: float = 0.0
    """The share by which a row that moves then shrinks, for each unit of the learning rate."""

    @property
    def solver(self) -> str:
        assert self.options.solver
        return self.options.solver

    @property
    def epochs(self) -> int:
        assert self.options.epochs
        return self.options.epochs

    @property
    def batch_size(self) -> int | None:
        return self.unit_size if self.solver == "counts" else self.options.batch_size

    @property
    def rates(self) -> tuple[float, float]:
        """The first and the last learning rate, as they are applied."""
        assert isinstance(self.options.learning_rate, tuple)
        first, last = self.options.learning_rate
        return first * self.rate_factor, last * self.rate_factor

    def to_json(self) -> dict[str, Any]:
        """All but the options, which a file holds beside it."""
        return {name: value for name, value in vars(self).items() if name != "options"}
