"""Training with subwords.

The kernel trains each word's whole vector, as it does without them. Every so often the words' changes are spread to
the rows of their n-grams, and each vector becomes the mean of its rows again.
"""

import math
from dataclasses import replace

import numpy as np

from csg import _kernels
from csg.engine.layout import INPUTS
from csg.plan import Plan
from csg.training.initialise import first_state
from csg.training.job import Job
from csg.training.origin import Origin
from csg.training.state import State
from csg.vectors.subwords import spellings

# The tokens between spreads, for each word of the vocabulary. They then take a third of the time; more gain nothing.
SPREAD_TOKENS = 24
LEAST_SPREADS, MOST_AN_EPOCH = 40, 32
# On changes that agree. With 1, as in the replicas' merge, common n-grams overshoot, and fewer typos find their word.
DAMPING = 4
# At each spread, rows go this many times the learning rate of the way back to where they began. What a rare word does
# not share with its spelling is mostly noise, so this gains three points on analogies. It also stops the damped steps
# from wandering in ways that cancel out in every known word, and show only in unseen ones.
DECAY = 1.6
CBOW_DECAY = 0.3  # of that, since its rows move less


def with_spreads(plan: Plan, job: Job) -> Plan:
    """The plan, with its spreads, and with no round longer than the time between two."""
    usual = SPREAD_TOKENS * job.text.n_words * plan.units_per_epoch / sum(job.lengths)
    units = min(max(usual, plan.units_per_epoch / MOST_AN_EPOCH), plan.units_per_epoch * plan.epochs / LEAST_SPREADS)
    units = min(max(1, int(units / plan.workers)) * plan.workers, plan.units_per_epoch)
    return replace(
        plan,
        units_per_round=min(max(units, plan.workers), plan.units_per_round),
        units_per_spread=units,
        spread_decay=DECAY * min(1, units / usual) * (CBOW_DECAY if plan.options.cbow else 1),
    )


class Spreader:
    """Every rank spreads the same changes, so none of this travels."""

    def __init__(self, plan: Plan, job: Job, state: State, origin: Origin) -> None:
        assert state.subwords
        words, vectors = spellings(job.vocabulary.words), state.weights[INPUTS]
        is_resumed, self._anchors = state.moments is not None, None
        if state.moments is None:
            state.moments = np.concatenate([state.subwords.own_rows(words, vectors), vectors])
        own, before = np.split(state.moments, 2)
        if origin.is_trained and is_resumed:  # the decay must not wear away what the origin knew
            start = first_state(plan.options, job.vocabulary.words, origin, plan.input_scale)
            assert start.subwords
            first_own = start.subwords.own_rows(words, start.weights[INPUTS])
            self._anchors = np.concatenate([first_own, start.subwords.matrix])
        elif origin.is_trained:
            self._anchors = np.concatenate([own, state.subwords.matrix])
        of_words, _ = state.subwords.rows_for(words)
        held = job.vocabulary.seen == 0
        held[origin.frozen] = True
        self._plan, self._lists, self._held = plan, (of_words, of_words.inverse()), held.view(np.uint8)
        self._matrices = state.weights.padded(INPUTS), own, before, state.subwords.matrix

    def is_due(self, first: int, stop: int) -> bool:
        """After training on units first:stop."""
        period = self._plan.units_per_spread
        return stop == self._plan.units_per_epoch or stop // period > first // period

    def spread(self, rate: float) -> None:
        """After training at about this rate."""
        decay = -math.expm1(-rate * self._plan.spread_decay)
        _kernels.simd.subwords.spread(
            *self._matrices, *self._lists, self._held, self._anchors, DAMPING, decay, self._plan.workers
        )
