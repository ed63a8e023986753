"""The round loop. Progress, signals, the divergence check, merges, callbacks and checkpoints come between rounds."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from csg._kernels.arrays import is_finite
from csg.engine.layout import INPUTS
from csg.model import Epoch, Model
from csg.progress import progress_bar
from csg.training.checkpoint import Checkpoint
from csg.training.parallel.group import Group
from csg.training.parallel.rank_merge import RankMerge
from csg.training.signals import deferring_signals, deliver
from csg.training.solvers.base import Solver
from csg.training.spreading import Spreader
from csg.training.state import Position

Callback = Callable[[Model, Epoch], object]
logger = logging.getLogger("csg")

BLOWN_UP = 3  # times the untrained loss, in any round: a healthy run never comes near, and a wild one passes at once
LEAST_PAIRS = 100  # a round with fewer is judged as if it had these, since a few pairs say little
NO_BETTER = 1.05  # times the untrained loss, in the last epoch: a tiny text that teaches nothing stays under this


class Loop:
    """Trains a solver's state to the end of its plan, or until a callback says to stop."""

    def __init__(
        self,
        solver: Solver,
        spreader: Spreader | None,
        snapshot: Callable[[], Model],
        group: Group,
        checkpoint: Checkpoint | None,
        callbacks: Sequence[Callback],
    ) -> None:
        self.solver, self.spreader, self.plan, self.state = solver, spreader, solver.plan, solver.state
        self.snapshot, self.group, self.checkpoint, self.callbacks = snapshot, group, checkpoint, callbacks
        self.tokens = solver.job.vocabulary.report.tokens_read

    def run(self, from_nothing: bool, progress: bool | None) -> None:
        """`from_nothing` says that the run began with random weights, so that it must end better than chance."""
        plan, state = self.plan, self.state
        if self.group.leads and logger.isEnabledFor(logging.INFO):
            logger.info("read: %s", self.solver.job.vocabulary.report)
            logger.info("plan: %s", plan)
        self.prepare(from_nothing and not state.history and not state.position.unit, progress)
        total, leaving = self.tokens * plan.epochs, False
        with (
            progress_bar(progress, desc="training", unit=" words", total=total, initial=self.tokens_done()) as bar,
            # Ranks must all leave at the same round, or those that stay would wait for ever.
            deferring_signals(self.checkpoint is not None or self.group.size > 1) as signals,
        ):
            while not leaving:
                signalled, checkpoint_due, merged = self.train_round(signals, bar)
                if state.position.unit == plan.units_per_epoch:
                    self.end_epoch()
                    leaving = state.position.stopped or len(state.history) == plan.epochs
                # Only a merge that was due anyway leaves a deterministic run on its course.
                if signalled and (merged or not plan.options.deterministic):
                    self.ranks.merge(None)
                    leaving = True
                if leaving and not signalled:
                    self.check_result(from_nothing)
                if leaving or (checkpoint_due and merged):
                    self.save()
        if number := max(self.group.gather(max(signals, default=0))):
            deliver(number)

    def prepare(self, is_fresh: bool, progress: bool | None) -> None:
        solver, weights = self.solver, self.state.weights
        style = "{l_bar}{bar}| [{elapsed}<{remaining}]"
        with progress_bar(progress, desc="counting", total=100, delay=0.3, leave=False, bar_format=style) as bar:
            solver.prepare(lambda share: bar.update(min(100 * share, 100 - bar.n)), is_fresh)
        self.untrained_loss = solver.chance_loss
        # Weights from elsewhere may start worse than chance, which a round at a rate of 0 finds out.
        if not is_fresh and any(weights[name].any() for name in weights.spans.keys() - {INPUTS}):
            stop = min(self.plan.units_per_epoch, self.plan.units_per_round)
            loss, pairs = self.group.total(np.array(solver.train(0, 0, stop, 0), float))
            self.untrained_loss = max(self.untrained_loss, loss / pairs if pairs else 0)
        self.ranks = RankMerge(self.group, weights.rows, solver.heat)
        if self.checkpoint:
            self.checkpoint.start_clock()

    def tokens_done(self) -> int:
        return (
            self.tokens * len(self.state.history) + self.tokens * self.state.position.unit // self.plan.units_per_epoch
        )

    def train_round(self, signals: list[int], bar: Any) -> tuple[bool, bool, bool]:
        """Returns whether any member has had a signal, whether a checkpoint is due, and whether all rows are merged."""
        began, at, plan = time.perf_counter(), self.state.position, self.plan
        stop = min(at.unit + plan.units_per_round, plan.units_per_epoch)
        with self.group.together():
            loss, pairs = self.solver.train(len(self.state.history), at.unit, stop)
        due = self.group.leads and self.checkpoint is not None and self.checkpoint.is_due
        loss, pairs, n_due, n_signals = self.group.total(np.array([loss, pairs, due, len(signals)], float)).tolist()
        if not loss <= BLOWN_UP * self.untrained_loss * max(pairs, LEAST_PAIRS):
            raise self.diverged(f"the loss is {loss / pairs:.3g}, against {self.untrained_loss:.3g} untrained")
        merged = self.merge(at.unit, stop)
        at.unit, at.loss, at.pairs = stop, at.loss + loss, at.pairs + pairs
        at.seconds += time.perf_counter() - began
        if not bar.disable:
            bar.set_postfix_str(f"loss {at.loss / (at.pairs or 1):.4f}", refresh=False)
            bar.update(self.tokens_done() - bar.n)
        return bool(n_signals), bool(n_due), merged

    def merge(self, first: int, stop: int) -> bool:
        """After units first:stop, merge the ranks' rows that are due, and spread. Returns whether all were merged."""
        if self.spreader and self.spreader.is_due(first, stop):
            self.ranks.merge(None)
            self.spreader.spread(float(self.solver.rate_at(len(self.state.history), np.array(stop), 1)))
            self.ranks.accept(self.state.weights.spans[INPUTS])
            return True
        return self.ranks.merge(None if stop == self.plan.units_per_epoch else stop // self.plan.units_per_round)

    def end_epoch(self) -> None:
        at, history = self.state.position, self.state.history
        history.append(
            Epoch(len(history) + 1, at.loss / at.pairs if at.pairs else math.nan, at.pairs, self.tokens, at.seconds)
        )
        if self.group.leads:
            style = "epoch %d of %d: loss %.4f, %.2f s"
            logger.info(style, len(history), self.plan.epochs, history[-1].loss, at.seconds)
        answers = []
        with self.group.together():
            if self.callbacks:
                model = self.snapshot()
                answers = [callback(model, history[-1]) for callback in self.callbacks]
        stops = any(isinstance(answer, bool | np.bool_) and answer for answer in answers)
        self.state.position = Position(stopped=any(self.group.gather(stops)))

    def save(self) -> None:
        if self.checkpoint:
            self.check_weights()
            with self.group.together():
                if self.group.leads:
                    self.checkpoint.save(self.snapshot, self.state)

    def check_weights(self) -> None:
        if not is_finite(self.state.weights.rows):
            raise self.diverged("the weights are no longer finite")

    def check_result(self, from_nothing: bool) -> None:
        self.check_weights()
        if not any(record.pairs for record in self.state.history):
            raise ValueError(
                f"nothing was trained: subsampling left no pairs of these {self.tokens:,} tokens; set sample=0"
            )
        if from_nothing and (loss := self.state.history[-1].loss) > NO_BETTER * self.untrained_loss:
            raise self.diverged(f"the loss is {loss:.3g}, against {self.untrained_loss:.3g} untrained")

    def diverged(self, sign: str) -> ValueError:
        return ValueError(
            f"training diverged with learning_rate={self.plan.rates[0] / self.plan.rate_factor:g}: {sign}; "
            "lower learning_rate" + (" or batch_size" if self.plan.batch_size not in (None, 1) else "")
        )
