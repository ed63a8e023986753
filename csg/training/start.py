"""Where training starts: the text in a vocabulary's terms, and the first weights."""

from collections.abc import Iterable

import numpy as np

from csg._types import Floats, Word
from csg.corpus import Corpus
from csg.model import Epoch, Model, vectors_of
from csg.objectives.text import Text
from csg.objectives.weights import Weights, bit_set
from csg.options import Options
from csg.training.blend import blend
from csg.training.vocabulary import Vocabulary
from csg.vectors import Vectors

MAX_SOFTMAX_WORDS = 200_000


def frozen_rows(freeze: Iterable[Word], init: Model | Vectors | None) -> list[int]:
    if isinstance(freeze, str):
        raise TypeError(f"freeze must be a list of words, such as [{freeze!r}]")
    words = list(freeze)
    if words and init is None:
        raise ValueError("freeze keeps vectors from init as they are, so it needs init")
    return [vectors_of(init).row_of(word) for word in words] if init is not None else []


def random_inputs(matrix: Floats, seed: int) -> None:
    """Fill with values uniform in +-1/dim."""
    generator = np.random.default_rng(seed)
    for first in range(0, len(matrix), 4096):
        block = matrix[first : first + 4096]
        block[:] = (generator.random(block.shape, np.float32) - 0.5) * (2 / matrix.shape[1])


class Start:
    """Everything that a solver needs, and the way back from its weights to a Model."""

    def __init__(
        self, corpus: Corpus, vocabulary: Vocabulary, options: Options, init: Model | Vectors | None, frozen: list[int]
    ) -> None:
        _check_vocabulary(vocabulary, options)
        n_words = len(vocabulary.words)
        self.corpus, self.vocabulary, self.options = corpus, vocabulary, options
        self.threads = options.threads or 1
        self.text = Text.build(corpus.ids, vocabulary.rows, vocabulary.corpus_counts, options.sample)
        self.frozen = bit_set(np.array(frozen), n_words) if frozen else None
        self.tree_counts = np.maximum(vocabulary.counts, 1) if options.uses("hierarchical") else None
        self.is_fresh = init is None
        # Frozen words keep the vectors that they came with, so the others must be of the same kind.
        was_blended = isinstance(init, Model) and init.is_blended
        self._blended = options.from_counts and (was_blended or not frozen)
        self._pinned = (frozen, vectors_of(init).matrix[frozen]) if init is not None and self._blended else None
        self.weights = Weights(n_words, options)
        inputs = self.weights.matrices[0]
        n_old = 0 if init is None else len(vectors_of(init))
        random_inputs(inputs[n_old:], options.seed)
        if isinstance(init, Model):
            self._copy_model(init)
        elif init is not None:
            inputs[:n_old] = init.matrix
        if init is not None and not np.isfinite(self.weights.rows.sum()):
            raise ValueError("init holds NaN or infinity")

    def _copy_model(self, init: Model) -> None:
        n_old, matrices = len(init.words), self.weights.matrices
        matrices[0][:n_old] = init.input_vectors
        if "hierarchical" not in (self.options.objective, init.options.objective):
            matrices[1][:n_old] = init.output_vectors
        # New words need a new tree, in which the old nodes would mean nothing.
        if self.tree_counts is not None and init.tree_counts is not None and n_old == self.weights.n_words:
            self.tree_counts = init.tree_counts
            matrices[-1][:] = init.matrices[-1]

    def model(self, history: list[Epoch], final: bool = False) -> Model:
        """The model so far, as a copy; or if `final`, in the weights' own memory."""
        matrices = self.weights.finish() if final else [matrix.copy() for matrix in self.weights.matrices]
        vectors = blend(matrices[0], matrices[1], self.vocabulary.counts) if self._blended else matrices[0]
        if self._pinned:
            vectors[self._pinned[0]] = self._pinned[1]
        return Model(
            Vectors(self.vocabulary.words, vectors),
            tuple(matrices),
            self.vocabulary.counts,
            self.options,
            self.corpus.reading,
            list(history),
            self.tree_counts,
            self.vocabulary.report,
        )


def _check_vocabulary(vocabulary: Vocabulary, options: Options) -> None:
    report, n_words = vocabulary.report, len(vocabulary.words)
    if not report.tokens_read:
        raise ValueError("the corpus is empty: 0 tokens read")
    if n_words < 2:
        raise ValueError(
            f"too few words to train on with min_count={options.min_count}: {report}; lower min_count, or add text"
        )
    if options.uses("softmax") and n_words > MAX_SOFTMAX_WORDS:
        raise ValueError(
            f"the exact softmax takes at most {MAX_SOFTMAX_WORDS:,} words, and there are {n_words:,}; "
            'set max_vocab, or use objective="negative"'
        )
