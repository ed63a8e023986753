"""Into a State: from nothing, from Vectors or from a Model."""

import math
from collections.abc import Mapping

import numpy as np

from csg._kernels.arrays import is_finite
from csg._types import Array, Floats, Word
from csg.engine.layout import INPUTS, OUTPUTS, Weights, block_lengths
from csg.options import Options
from csg.plan import Plan
from csg.training.origin import Origin
from csg.training.state import State
from csg.training.vocabulary import Vocabulary
from csg.vectors.fitting import fit_subwords
from csg.vectors.subwords import Subwords, spellings

# The longest input vectors that the default rates train steadily. A softmax batch adds up many steps.
LONGEST_LOGISTIC, LONGEST_SOFTMAX = 12, 3
LOPSIDED = 4  # inputs this many times as long as their outputs are no work of these rates
IMPORTED_COUNT = 1000  # the uses that an imported vector is taken to rest on: such files come from large corpora
_STEP = 4096  # rows drawn or measured at once


def random_inputs(matrix: Floats, seed: int) -> None:
    """Fill with values uniform in +-1/dim."""
    generator = np.random.default_rng(seed)
    for first in range(0, len(matrix), _STEP):
        block = matrix[first : first + _STEP]
        block[:] = (generator.random(block.shape, np.float32) - 0.5) * (2 / matrix.shape[1])


def input_scale(options: Options, origin: Origin) -> int:
    """The `Plan.input_scale`: a power of two, so that scaling loses no bit.

    An output row's step moves a score by the rate times the input's squared length, so long imported vectors would
    diverge. Inputs divided by s and outputs multiplied by s give the same scores.
    """
    if not origin.n_words or origin.vectors is None:
        return 1
    inputs = _length(origin.model.input_vectors if origin.model else origin.vectors.matrix)
    outputs = _length(origin.model.output_vectors) if origin.model else 0
    longest = LONGEST_SOFTMAX if options.uses("softmax") else LONGEST_LOGISTIC
    return 1 << math.ceil(math.log2(inputs / longest)) if max(longest, LOPSIDED * outputs) < inputs < math.inf else 1


def _length(matrix: Floats) -> float:
    """Of the first rows, which are the most used."""
    return math.sqrt(np.square(matrix[:_STEP], dtype=np.float64).sum(axis=1).mean())


def _first_weights(options: Options, n_words: int, origin: Origin, scale: int = 1) -> Weights:
    weights = Weights(block_lengths(options, n_words), options.dim)
    assert options.seed is not None
    random_inputs(weights[INPUTS][origin.n_words :], options.seed)
    copy_blocks(weights, _carried_blocks(options, origin), scale)
    if origin.n_words and not is_finite(weights.rows):
        raise ValueError("init holds NaN or infinity")
    return weights


def first_state(options: Options, words: list[Word], origin: Origin, scale: int = 1) -> State:
    state = State(_first_weights(options, len(words), origin, scale))
    if options.trains_ngrams:
        state.subwords = _first_subwords(options, words, origin, scale)
        if origin.n_words:  # new words start from their spelling
            state.weights[INPUTS][origin.n_words :] += state.subwords.compose(spellings(words[origin.n_words :]))
    return state


def _first_subwords(options: Options, words: list[Word], origin: Origin, scale: int) -> Subwords:
    """Zeros, but for the origin's n-grams. If it has none of this kind, they are fitted to its vectors."""
    assert options.ngrams
    assert options.threads
    zeros = Subwords.zeros(options.ngrams, words, options.dim)
    if origin.vectors is None or not origin.n_words:
        return zeros
    old = origin.subwords_like(options.ngrams)
    if old is None:
        old, _ = fit_subwords(origin.vectors.words, origin.vectors.matrix, options.ngrams, options.threads)
    subwords = old.over(zeros)
    subwords.matrix[:] /= scale
    return subwords


def copy_blocks(weights: Weights, blocks: Mapping[str, Floats], scale: int) -> None:
    """Into the first rows of those blocks that the weights have."""
    for name in blocks.keys() & weights.spans.keys():
        np.multiply(blocks[name], 1 / scale if name == INPUTS else scale, out=weights[name][: len(blocks[name])])


def _carried_blocks(options: Options, origin: Origin) -> dict[str, Floats]:
    if origin.model is None:
        return {} if origin.vectors is None else {INPUTS: origin.vectors.matrix}
    if options.uses("softmax"):
        return origin.model.blocks
    # The vectors in use go on. A blend is mostly the old outputs, so it is the old inputs that it predicts.
    outputs = {OUTPUTS: origin.model.input_vectors} if origin.model.is_blended else {}
    return origin.model.blocks | {INPUTS: origin.model.vectors.matrix} | outputs


def row_paces(weights: Weights, plan: Plan, vocabulary: Vocabulary, origin: Origin) -> Floats | None:
    """For each row, the share of a whole step that it takes: 0 if it must not change. None stands for all ones."""
    if not origin.n_words:
        return None
    paces: dict[str, Array] = {name: np.ones(len(weights[name]), np.float32) for name in weights.spans}
    objective = ["softmax" if plan.options.uses("softmax") else "negative"]
    if OUTPUTS in paces and origin.shares(objective) and origin.updates_vocabulary:
        # A text that lacks a word would only ever push its output row away from everything.
        paces[OUTPUTS] *= vocabulary.seen > 0
    if plan.solver == "counts":
        # Adam's steps are as long for a word seen once as for any, which would overwrite all that was known of it.
        counts = np.maximum(vocabulary.counts, 1)
        counts[: origin.n_words] += 0 if origin.model else IMPORTED_COUNT
        evidence = np.minimum(1, vocabulary.seen / counts)
        for name in (INPUTS, OUTPUTS) if origin.shares(objective) else (INPUTS,):
            paces[name] *= evidence
    for name in (INPUTS, OUTPUTS) if plan.blended else (INPUTS,):
        paces[name][origin.frozen] = 0
    return weights.per_row(paces, np.float32)
