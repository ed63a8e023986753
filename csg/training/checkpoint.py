"""A checkpoint is a model file that also holds the rest of the State, and says which run it belongs to."""

import hashlib
import os
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, NoReturn

import numpy as np

from csg._types import Array, Floats, PathLike, Word
from csg.corpus import Corpus
from csg.engine.layout import Weights, block_lengths
from csg.files.native import open_tensors, save_tensors
from csg.files.saving import check_writable
from csg.model import Epoch, Model
from csg.options import Options
from csg.plan import Plan
from csg.training import version1
from csg.training.initialise import copy_blocks
from csg.training.job import Job
from csg.training.origin import Origin
from csg.training.parallel.group import Group
from csg.training.planning import make_plan, rate_pair
from csg.training.request import Request
from csg.training.state import Position, State
from csg.vectors.subwords import Subwords

# These do not change what is learnt, so a run may resume with others. The corpus's fingerprint checks the reading.
_FREE = ("threads", "memory", "encoding", "errors", "column")


@dataclass(frozen=True)
class Run:
    """What tells one run from another."""

    given: dict[str, Any]  # only the options that the caller chose, so that a new option or default changes nothing
    ranks: int
    corpus: str
    origin: str


@dataclass(frozen=True)
class Saved:
    """A checkpoint less its matrices, which only the leader reads."""

    version: int
    run: Run
    options: Options
    plan: Plan | None
    units_per_epoch: int
    words: list[Word]
    tree: Array | None
    history: list[Epoch]
    position: Position


class Checkpoint:
    """The file of one run. Every member of the group must call each method, in the same order."""

    def __init__(self, path: PathLike, interval: float, group: Group) -> None:
        self._path, self._interval, self._group = path, interval, group
        self._model: Model | None = None
        self._moments: Floats | None = None
        saved = None
        with group.together():
            if group.leads:
                check_writable(path)
                saved = self._read() if os.path.exists(path) else None
        self.saved = group.broadcast(saved)
        """What the file held, if it was there."""

    def _read(self) -> Saved:
        with open_tensors(self._path, "checkpoint") as file:
            model, run, position = Model.from_file(file), Run(**file.facts["run"]), Position(**file.facts["position"])
            n_units = model.plan.units_per_epoch if model.plan else file.facts["units_per_epoch"]
            if not 0 <= position.unit < n_units:
                raise ValueError("its position is out of range")
            self._moments = file.array("moments", np.float32, None, None).copy() if "moments" in file.tensors else None
            self._model = model
        return Saved(
            file.version,
            run,
            model.options,
            model.plan,
            n_units,
            model.words,
            model.tree,
            model.history,
            position,
        )

    def resumed_options(self, request: Request) -> Options:
        """The saved options, once the request is seen to ask for the same."""
        assert self.saved
        asked, saved, given = request.options, self.saved.options, self.saved.run.given
        now, then = asked.flat(), saved.flat()
        if asked.learning_rate is not None and now["learning_rate"] != given.get("learning_rate"):
            now["learning_rate"] = list(rate_pair(asked.learning_rate))
        for name, value in now.items():
            is_chosen = (name in given or name in request.given) and name not in _FREE
            is_chosen &= (name, value) not in (("tokenizer", "auto"), ("phrases", True))  # the fingerprint checks these
            if is_chosen and value != then[name] and (name not in given or value != given[name]):
                self._refuse(name, then[name], value)
        if asked.deterministic and self._group.size == 1 and asked.threads not in (None, saved.threads):
            self._refuse("threads", saved.threads, asked.threads)
        free = {name: value for name, value in vars(asked.reading).items() if name in _FREE}
        reading = replace(saved.reading, **free)
        if callable(asked.reading.tokenizer):
            reading = replace(reading, tokenizer=asked.reading.tokenizer)
        threads = asked.threads or (saved.threads if saved.deterministic else None)
        return replace(saved, threads=threads, memory=asked.memory, reading=reading)

    def identify(self, request: Request, corpus: Corpus, origin: Origin) -> None:
        """Take this as the run to save, and refuse it if the file is that of another."""
        digest = hashlib.sha256("".join(self._group.gather(corpus.fingerprint)).encode()).hexdigest()[:16]
        self._run = run = Run(request.given, self._group.size, digest, origin.fingerprint())
        if (saved := self.saved) is None:
            return
        self._run = replace(run, given=saved.run.given)
        if saved.version == 1 and origin.n_words <= len(saved.words) and request.options.dim == saved.options.dim:
            with self._group.together():
                run = replace(run, origin=version1.origin_fingerprint(saved.options, len(saved.words), origin))
        with self._group.together():
            for name, label in (("ranks", "number of ranks"), ("corpus", "corpus"), ("origin", "init or freeze")):
                if getattr(saved.run, name) != getattr(run, name):
                    self._refuse(label, getattr(saved.run, name), getattr(run, name))

    def _refuse(self, name: str, then: object, now: object) -> NoReturn:
        raise ValueError(
            f"{self._path} is the checkpoint of another run: its {name} is {then!r:.80}, and this one's is "
            f"{now!r:.80}; repeat that run's call, or name another checkpoint"
        )

    def finished_model(self, has_callbacks: bool) -> Model | None:
        """The saved model, if its run has ended. One that a callback stopped goes on if there is none left to."""
        assert self.saved
        is_stopped = self.saved.position.stopped and any(self._group.gather(has_callbacks))
        if is_stopped or len(self.saved.history) == self.saved.options.epochs:
            return self._group.broadcast(self._model)
        return None

    def resumed_plan(self, options: Options, job: Job, origin: Origin) -> Plan:
        """The saved plan, divided afresh only if the number of threads has changed."""
        assert self.saved
        if (before := self.saved.plan) is None:
            return version1.resumed_plan(options, job, origin, self.saved.units_per_epoch)
        if options.threads == before.options.threads:
            return replace(before, options=options)
        now = make_plan(options, job, origin, before.units_per_epoch)
        return replace(
            before,
            options=options,
            workers=now.workers,
            units_per_round=now.units_per_round,
            units_per_spread=now.units_per_spread,
            spread_decay=now.spread_decay,
            rate_factor=now.rate_factor,
        )

    def resumed_state(self, plan: Plan) -> State:
        assert self.saved
        with self._group.together():
            weights = Weights(block_lengths(plan.options, len(self.saved.words)), plan.options.dim)
            if self._model:
                copy_blocks(weights, self._model.blocks, plan.input_scale)
        self._group.broadcast_rows(weights.rows)
        subwords = self._resumed_subwords(plan) if plan.options.trains_ngrams else None
        self._model = None
        return State(weights, subwords, self._moments, self.saved.history, replace(self.saved.position, stopped=False))

    def _resumed_subwords(self, plan: Plan) -> Subwords:
        """Every rank needs these, and the moments too."""
        assert self.saved
        saved, dim = self._model.vectors.subwords if self._model else None, plan.options.dim
        tables = self._group.broadcast((saved.ngrams, saved.buckets, saved.known) if saved else None)
        assert tables
        ngrams, buckets, known = tables
        matrix = saved.matrix / np.float32(plan.input_scale) if saved else np.empty((len(buckets), dim), np.float32)
        if self._moments is None:
            self._moments = np.empty((2 * len(self.saved.words), dim), np.float32)
        self._group.broadcast_rows(matrix)
        self._group.broadcast_rows(self._moments)
        return Subwords(ngrams, buckets, matrix, known)

    def start_clock(self) -> None:
        self._saved_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._interval

    def save(self, snapshot: Callable[[], Model], state: State) -> None:
        """For the leader alone. The run is worth more than its checkpoint, so a failure is only a warning."""
        try:
            tensors, facts = snapshot().contents()
            facts["run"] = asdict(self._run)
            facts["position"] = asdict(state.position)
            if state.moments is not None:
                tensors["moments"] = state.moments
            save_tensors(self._path, "checkpoint", tensors, facts)
        except (OSError, ValueError, MemoryError) as error:
            warnings.warn(f"the checkpoint could not be written, and training goes on: {error}", stacklevel=2)
        self.start_clock()
