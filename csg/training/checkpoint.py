"""A checkpoint is a model file that also holds the place in the schedule and the optimiser's state."""

import hashlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from csg._types import PathLike
from csg.files import open_tensors, save_tensors
from csg.model import Epoch, Model
from csg.training.group import Group
from csg.training.solver import Solver
from csg.training.start import Start


@dataclass
class Position:
    """How far a run has come: its finished epochs, and the totals of the one under way."""

    history: list[Epoch] = field(default_factory=list)
    unit: int = 0
    loss: float = 0
    pairs: float = 0
    seconds: float = 0


class Checkpoint:
    def __init__(self, path: PathLike, interval: float, start: Start, solver: Solver, group: Group) -> None:
        self._path, self._interval = path, interval
        self._start, self._solver, self._group = start, solver, group
        self._saved_at = time.monotonic()
        first_weights = hashlib.sha256(start.weights.rows.data)
        first_weights.update(b"" if start.frozen is None else start.frozen.data)
        options = start.options.to_json()
        del options["memory"]
        if not start.options.deterministic:
            del options["threads"]
        reading = start.corpus.reading.to_json()
        del reading["encoding"]
        # In the order in which a difference is best reported.
        self._identity = {
            **options,
            **reading,
            "number of ranks": group.size,
            "corpus": hashlib.sha256("".join(group.gather(start.corpus.fingerprint)).encode()).hexdigest()[:16],
            "init or freeze": first_weights.hexdigest()[:16],
            "schedule of this version of csg": [solver.epochs, solver.n_units],
        }

    def resume(self) -> Position:
        """Put the saved weights and state in place, if the file is there; return where to go on from."""
        position = None
        with self._group.together():
            if self._group.leads and os.path.exists(self._path):
                position = self._read()
        if (position := self._group.broadcast(position)) is None:
            return Position()
        self._group.broadcast_rows(self._start.weights.rows)
        return position

    def _read(self) -> Position:
        with open_tensors(self._path, "checkpoint") as file:
            identity = dict(file.facts["identity"])
            differing = [name for name, value in self._identity.items() if identity.get(name) != value]
            if not differing:
                model = Model.from_file(file)
                for target, matrix in zip(self._start.weights.matrices, model.matrices, strict=True):
                    target[:] = matrix
                if (state := self._solver.state) is not None:
                    state[:] = file.array("optimiser", np.float32, *state.shape)
                position = Position(**{**file.facts["position"], "history": model.history})
                if not 0 <= position.unit < self._solver.n_units:
                    raise ValueError("its position is out of range")
                return position
        name = differing[0]
        raise ValueError(
            f"{self._path} is the checkpoint of another run: its {name} is {identity.get(name)!r}, and this one's is "
            f"{self._identity[name]!r}; repeat that run's call, or name another checkpoint"
        )

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._interval

    def save(self, position: Position) -> None:
        with self._group.together():
            if self._group.leads:
                tensors, facts = self._start.model(position.history).contents()
                if self._solver.state is not None:
                    tensors["optimiser"] = self._solver.state
                extra = {"identity": self._identity, "position": asdict(position) | {"history": None}}
                save_tensors(self._path, "checkpoint", tensors, facts | extra)
        self._saved_at = time.monotonic()


@contextmanager
def deferring_signals(active: bool) -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM in a list, for `deliver` to pass on once the checkpoint is written."""
    caught: list[int] = []
    handlers: dict[int, Any] = {}
    if active and threading.current_thread() is threading.main_thread():
        for wanted in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(wanted) not in (None, signal.SIG_IGN):
                handlers[wanted] = signal.signal(wanted, lambda number, _: caught.append(number))
    try:
        yield caught
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def deliver(number: int) -> None:
    """Let a deferred signal do what it would have done. Training ends even if its handler returns."""
    signal.raise_signal(number)
    raise KeyboardInterrupt
