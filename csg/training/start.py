"""Where training starts: the vocabulary, the text in its terms, and the first weights."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from csg._types import Array, Floats, Word
from csg.corpus import Corpus
from csg.corpus.corpus import Report, most_frequent
from csg.model import Epoch, Model
from csg.objectives.text import Text
from csg.objectives.weights import Weights, bit_set
from csg.options import Options
from csg.training.blend import blend
from csg.training.group import Group
from csg.vectors import Vectors

MAX_SOFTMAX_WORDS = 200_000


@dataclass(frozen=True)
class Vocabulary:
    words: list[Word]
    rows: Array  # for each id of the corpus, its word's row or -1
    corpus_counts: Array  # for each row, over every member's corpus
    counts: Array  # the same, with those of the model that training goes on from
    report: Report


def _vectors_of(init: Model | Vectors) -> Vectors:
    return init.vectors if isinstance(init, Model) else init


def frozen_rows(freeze: Iterable[Word], init: Model | Vectors | None) -> list[int]:
    if isinstance(freeze, str):
        raise TypeError(f"freeze must be a list of words, such as [{freeze!r}]")
    words = list(freeze)
    if words and init is None:
        raise ValueError("freeze keeps vectors from init as they are, so it needs init")
    return [_vectors_of(init).row_of(word) for word in words] if init is not None else []


def _tally_on_leader(corpus: Corpus, group: Group) -> tuple[Array, Callable[[Array], list[Word]]]:
    """Every member's counts added up, as `Corpus.counts` and `Corpus.words_at`; empty but on the leader."""
    tally: Counter[Word] = Counter()
    for words, counts in group.gather_to_leader((corpus.words, corpus.counts)):
        tally.update(dict(zip(words, counts.tolist(), strict=True)))
    words = list(tally)
    return np.fromiter(tally.values(), np.int64), lambda ids: [words[id] for id in ids.tolist()]


def counts_by_row(corpus: Corpus, rows: Array, n_words: int) -> Array:
    counts = np.zeros(n_words, np.int64)
    counts[rows[rows >= 0]] = corpus.counts[rows >= 0]
    return counts


def choose_vocabulary(corpus: Corpus, options: Options, init: Model | Vectors | None, group: Group) -> Vocabulary:
    """The words of `init`, then the corpus's other words in falling count, as far as the options allow."""
    old = [] if init is None else _vectors_of(init).words
    counts, words_at = (corpus.counts, corpus.words_at) if group.size == 1 else _tally_on_leader(corpus, group)
    kept = most_frequent(counts, options.min_count, options.max_vocab)
    words = words_at(kept)
    if old:
        words = list(dict.fromkeys([*old, *words]))[: options.max_vocab and max(options.max_vocab, len(old))]
    words, n_read, n_distinct = group.broadcast((words, int(counts.sum()), len(counts)))
    if old or group.size > 1:
        rows = corpus.rows_in(dict(zip(words, range(len(words)), strict=True)))
    else:
        rows = np.full(n_distinct, -1, np.int32)
        rows[kept] = np.arange(len(kept))
    corpus_counts = group.total(counts_by_row(corpus, rows, len(words)))
    counts = corpus_counts.copy()
    if isinstance(init, Model):
        counts[: len(init.counts)] += init.counts
    report = Report(n_read, int(corpus_counts.sum()), n_distinct, int(np.count_nonzero(corpus_counts)))
    return Vocabulary(words, rows, corpus_counts, counts, report)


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
        was_blended = isinstance(init, Model) and not np.may_share_memory(init.vectors.matrix, init.input_vectors)
        self._blended = options.from_counts and (was_blended or not frozen)
        self._pinned = (frozen, _vectors_of(init).matrix[frozen]) if init is not None and self._blended else None
        self.weights = Weights(n_words, options)
        inputs = self.weights.matrices[0]
        n_old = 0 if init is None else len(_vectors_of(init))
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
