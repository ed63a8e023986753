"""The check that a run from random vectors has learnt something."""

import numpy as np

from csg.model import Model

N_CHECKED = 100  # of the most frequent words, which learn first
LEAST_GROWTH = 1.2  # of their median squared length, over that of a random start
AMPLE_STEPS = 20  # the rate times a word's pairs, past which short vectors are the right answer for this text
# A text this short, at an ordinary rate, is someone trying out a call, and may teach nothing.
TRIAL_TOKENS, TRIAL_RATE = 10_000, 1e-3


class NothingLearntError(ValueError):
    """`model` is what the run made."""

    model: Model


def checked_for_learning(model: Model) -> Model:
    """A run that a callback cut short is let through, and so is one that an earlier release finished."""
    if model.plan is None:
        return model
    options, history = model.options, model.history
    assert isinstance(options.learning_rate, tuple)
    rate, squares = options.learning_rate[0], np.square(model.input_vectors[:N_CHECKED]).sum(axis=1)
    is_trial = history[-1].tokens < TRIAL_TOKENS and rate >= TRIAL_RATE
    if is_trial or len(history) != options.epochs or np.median(squares) * 3 * options.dim >= LEAST_GROWTH:
        return model
    pairs = sum(record.pairs for record in history) / len(model.words)
    if pairs * rate > AMPLE_STEPS:
        return model
    error = NothingLearntError(
        f"nothing was learnt: the vectors are still their random start, after about {pairs:,.0f} pairs for each word "
        f"at learning_rate={rate:g}, with epochs={options.epochs} and sample={options.sample:g}; "
        "raise those or leave them out, raise min_count, or add text"
    )
    error.model = model
    raise error
