"""The round loop. Progress, signals, the divergence check, merges, callbacks and checkpoints come between rounds."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from csg._types import PathLike
from csg.model import Epoch, Model
from csg.progress import progress_bar
from csg.training.checkpoint import Checkpoint, Position, deferring_signals, deliver
from csg.training.counts import CountsSolver
from csg.training.group import Group
from csg.training.logistic_sgd import LogisticSGD
from csg.training.softmax_sgd import SoftmaxSGD
from csg.training.solver import Solver
from csg.training.start import Start

Callback = Callable[[Model, Epoch], object]

BLOWN_UP = 3  # times the untrained loss, in any round
NO_BETTER = 1.05  # times the untrained loss, in the last epoch


def run(
    start: Start,
    group: Group,
    checkpoint: PathLike | None = None,
    checkpoint_seconds: float = math.inf,
    callbacks: Sequence[Callback] = (),
    progress: bool | None = None,
) -> Model:
    """Train from `start` to the end of the schedule, or until a callback says to stop."""
    if not any(group.gather(start.text.has_pairs())):
        raise ValueError(
            f"no sentence holds two words of the vocabulary: {start.vocabulary.report}; put a whole sentence on each "
            'line or in each list, lower min_count, or set separator or tokenizer="chinese" to suit the text'
        )
    solver: Solver
    if start.options.from_counts:
        solver = CountsSolver(start)
    else:
        solver = (SoftmaxSGD if start.options.uses("softmax") else LogisticSGD)(start, group)
    saver = None if checkpoint is None else Checkpoint(checkpoint, checkpoint_seconds, start, solver, group)
    style = "{l_bar}{bar}| [{elapsed}<{remaining}]"
    with progress_bar(progress, desc="counting", total=100, delay=0.3, leave=False, bar_format=style) as bar:
        solver.prepare(lambda share: bar.update(min(100 * share, 100 - bar.n)))
    return _Loop(start, solver, group, saver, callbacks).run(progress)


class _Loop:
    def __init__(
        self, start: Start, solver: Solver, group: Group, checkpoint: Checkpoint | None, callbacks: Sequence[Callback]
    ) -> None:
        self.start, self.solver, self.group, self.checkpoint = start, solver, group, checkpoint
        self.callbacks = callbacks
        self.tokens = start.vocabulary.report.tokens_read
        self.untrained_loss = solver.chance_loss
        if not start.is_fresh:
            loss, pairs = group.total(
                np.array(solver.train(0, 0, min(solver.n_units, solver.units_per_round), 0), float)
            )
            self.untrained_loss = max(self.untrained_loss, loss / pairs if pairs else 0)
        self.at = checkpoint.resume() if checkpoint else Position()
        group.start_merging(start.weights.rows, solver.heat)

    def run(self, progress: bool | None) -> Model:
        total, stopped = self.tokens * self.solver.epochs, False
        with (
            progress_bar(progress, desc="training", unit=" words", total=total, initial=self.tokens_done()) as bar,
            # Ranks must all leave at the same round, or those that stay would wait for ever.
            deferring_signals(self.checkpoint is not None or self.group.size > 1) as signals,
        ):
            while len(self.at.history) < self.solver.epochs and not stopped:
                signalled, checkpoint_due, merged = self.train_round(signals, bar)
                if self.at.unit == self.solver.n_units:
                    stopped = self.end_epoch()
                # Only a merge that was due anyway leaves a deterministic run on its course.
                if signalled and (merged or not self.start.options.deterministic):
                    self.group.merge(None)
                    stopped = True
                if self.checkpoint and (stopped or (checkpoint_due and merged) or self.tokens_done() == total):
                    self.check_weights()
                    self.checkpoint.save(self.at)
        if number := max(self.group.gather(max(signals, default=0))):
            deliver(number)
        self.check_result()
        return self.start.model(self.at.history, final=True)

    def tokens_done(self) -> int:
        return self.tokens * len(self.at.history) + self.tokens * self.at.unit // self.solver.n_units

    def train_round(self, signals: list[int], bar: Any) -> tuple[bool, bool, bool]:
        """Returns whether any member has had a signal, whether a checkpoint is due, and whether all rows are merged."""
        began, at, solver = time.perf_counter(), self.at, self.solver
        stop = min(at.unit + solver.units_per_round, solver.n_units)
        with self.group.together():
            loss, pairs = solver.train(len(at.history), at.unit, stop)
        due = self.group.leads and self.checkpoint is not None and self.checkpoint.is_due
        loss, pairs, n_due, n_signals = self.group.total(np.array([loss, pairs, due, len(signals)], float)).tolist()
        # The few pairs of a very short round say little.
        if not loss <= BLOWN_UP * self.untrained_loss * max(pairs, 100):
            raise self.diverged(loss / pairs)
        merged = self.group.merge(None if stop == solver.n_units else stop // solver.units_per_round)
        at.unit, at.loss, at.pairs = stop, at.loss + loss, at.pairs + pairs
        at.seconds += time.perf_counter() - began
        if not bar.disable:
            bar.set_postfix_str(f"loss {at.loss / max(at.pairs, 1e-9):.4f}", refresh=False)
            bar.update(self.tokens_done() - bar.n)
        return bool(n_signals), bool(n_due), merged

    def end_epoch(self) -> bool:
        """Returns whether a callback says to stop."""
        at = self.at
        record = Epoch(
            len(at.history) + 1, at.loss / at.pairs if at.pairs else math.nan, at.pairs, self.tokens, at.seconds
        )
        self.at = Position([*at.history, record])
        answers = []
        with self.group.together():
            if self.callbacks:
                model = self.start.model(self.at.history)
                answers = [callback(model, record) for callback in self.callbacks]
        return any(self.group.gather(any(isinstance(answer, bool | np.bool_) and answer for answer in answers)))

    def check_weights(self) -> None:
        rows = self.start.weights.rows
        if not (np.isfinite(rows.min()) and np.isfinite(rows.max())):
            raise self.diverged(math.nan)

    def check_result(self) -> None:
        self.check_weights()
        if not any(record.pairs for record in self.at.history):
            raise ValueError(
                f"nothing was trained: subsampling left no pairs of these {self.tokens:,} tokens; set sample=0"
            )
        if self.start.is_fresh and (loss := self.at.history[-1].loss) > NO_BETTER * self.untrained_loss:
            raise self.diverged(loss)

    def diverged(self, loss: float) -> ValueError:
        return ValueError(
            f"training diverged with learning_rate={self.solver.rates[0]:g}: the loss is {loss:.3g}, against "
            f"{self.untrained_loss:.3g} untrained; lower learning_rate"
            + (" or batch_size" if self.start.options.batch_size not in (None, 1) else "")
        )
