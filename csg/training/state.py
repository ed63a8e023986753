"""The State: all that changes as a run goes, and so all that a checkpoint must hold."""

from dataclasses import dataclass, field

from csg._types import Floats
from csg.engine.layout import Weights
from csg.model import Epoch
from csg.vectors.subwords import Subwords


@dataclass
class Position:
    """How far into an epoch a run is, with the totals so far."""

    unit: int = 0
    loss: float = 0
    pairs: float = 0
    seconds: float = 0
    stopped: bool = False  # by a callback


@dataclass
class State:
    weights: Weights
    subwords: Subwords | None = None  # if they are being trained
    moments: Floats | None = None  # the optimiser's; or with subwords the own rows, and the vectors at the last spread
    history: list[Epoch] = field(default_factory=list)
    position: Position = field(default_factory=Position)
