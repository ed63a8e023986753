"""Choosing the words to train, from a corpus, other members' corpora and a model to go on from."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csg._types import Array, Word
from csg.corpus import Corpus
from csg.corpus.corpus import Report, most_frequent
from csg.model import Model, vectors_of
from csg.options import Options
from csg.training.group import Group
from csg.vectors import Vectors


@dataclass(frozen=True)
class Vocabulary:
    words: list[Word]
    rows: Array  # for each id of the corpus, its word's row or -1
    corpus_counts: Array  # for each row, over every member's corpus
    counts: Array  # the same, with those of the model that training goes on from
    report: Report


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
    old = [] if init is None else vectors_of(init).words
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
