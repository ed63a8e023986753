"""Out of a State, to a Model."""

import numpy as np

from csg._types import Array, Floats
from csg.engine.layout import INPUTS, OUTPUTS
from csg.engine.logistic import noise_distribution
from csg.model import Model
from csg.options import Options
from csg.plan import Plan
from csg.training.origin import Origin
from csg.training.state import State
from csg.training.vocabulary import Vocabulary
from csg.vectors import Vectors
from csg.vectors.fitting import fit_subwords

INPUT_SHARE = 0.2  # of a blend: more helps word pairs and semantic analogies, and costs syntactic ones
MEAN_EXPONENT = 0.75  # on the counts that weigh the words, between a mean over tokens and one over rare words


def to_model(state: State, plan: Plan, vocabulary: Vocabulary, origin: Origin, final: bool = False) -> Model:
    """The model so far, as a copy; or if `final`, in the weights' own memory."""
    weights = state.weights
    blocks = weights.finish() if final else {name: weights[name].copy() for name in weights.spans}
    if plan.input_scale != 1:
        for name, block in blocks.items():
            block *= plan.input_scale if name == INPUTS else 1 / plan.input_scale
    vectors, subwords, ngrams = blocks[INPUTS], state.subwords, plan.options.ngrams
    if subwords and (plan.input_scale != 1 or not final):
        subwords = subwords.scaled(plan.input_scale)
    if plan.blended:
        # The origin's words set the centre, so that those that keep their vectors stay in line with the rest.
        counts = origin.model.counts if origin.model else vocabulary.counts
        vectors = blend(blocks[INPUTS], blocks[OUTPUTS], np.pad(counts, (0, len(vectors) - len(counts))))
    if ngrams and not subwords:
        subwords, vectors = fit_subwords(vocabulary.words, vectors, ngrams, plan.workers, vocabulary.counts)
        subwords = subwords.over(old) if (old := origin.subwords_like(ngrams)) else subwords
    if origin.vectors is not None and vectors is not blocks[INPUTS]:
        unchanged = np.union1d(np.flatnonzero(vocabulary.seen[: origin.n_words] == 0), origin.frozen).astype(int)
        vectors[unchanged] = origin.vectors.matrix[unchanged]
    return Model(
        Vectors(vocabulary.words, vectors, subwords),
        blocks,
        vocabulary.counts,
        plan.options,
        plan,
        list(state.history),
        vocabulary.tree,
        vocabulary.report,
    )


def to_untrained_model(state: State, options: Options, vocabulary: Vocabulary, origin: Origin) -> Model:
    blocks = state.weights.finish()
    vectors = blocks[INPUTS]
    if origin.model and origin.model.is_blended and options.uses("softmax"):
        vectors = np.concatenate([origin.model.vectors.matrix, vectors[origin.n_words :]])
    return Model(
        Vectors(vocabulary.words, vectors, state.subwords or origin.subwords_like(options.ngrams)),
        blocks,
        vocabulary.counts,
        options,
        tree=vocabulary.tree,
        report=vocabulary.report,
    )


def blend(inputs: Floats, outputs: Floats, counts: Array) -> Floats:
    """The centred output vectors plus the centred input vectors, scaled to a share of their size.

    The loss fixes only the product of the two matrices' sizes, so their ratio is set here.
    """
    weights = noise_distribution(counts, MEAN_EXPONENT).astype(np.float32)
    inputs, outputs = (matrix - np.einsum("i,ij->j", weights, matrix) for matrix in (inputs, outputs))
    input_size, output_size = (np.einsum("i,ij,ij->", weights, matrix, matrix) ** 0.5 for matrix in (inputs, outputs))
    outputs += inputs * (INPUT_SHARE * output_size / input_size if input_size and output_size else 1)
    return np.asarray(outputs)
