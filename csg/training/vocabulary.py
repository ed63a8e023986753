"""Choosing the words to train, from a corpus, other members' corpora and a model to go on from."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csg._types import Array, Word
from csg.corpus import Corpus
from csg.corpus.corpus import Report, most_frequent
from csg.corpus.matching import match_rows
from csg.engine.tree import grow_tree
from csg.options import Options
from csg.training.origin import Origin
from csg.training.parallel.group import Group
from csg.vectors.subwords import spellings

MAX_SOFTMAX_WORDS = 200_000  # a pass over this many takes minutes on two cores, and its cost grows as the square
_INTEGER = re.compile("0|-?[1-9][0-9]{0,18}")

WordsAt = Callable[[Array], list[Word]]


class TooFewWordsError(ValueError):
    """There are not two words to train."""


@dataclass(frozen=True)
class Vocabulary:
    words: list[Word]
    rows: Array  # for each id of the corpus, its word's row or -1
    seen: Array  # for each row, its count in every member's corpus
    counts: Array  # the model's: those of the origin, and if `is_counted` those just seen
    is_counted: bool
    tree: Array | None
    report: Report


def choose_vocabulary(
    corpus: Corpus, options: Options, origin: Origin, group: Group, words: list[Word] | None = None
) -> Vocabulary:
    """The origin's words, then the corpus's others in falling count as far as the options allow; or else `words`."""
    tally, words_at = (corpus.counts, corpus.words_at) if group.size == 1 else _tally_on_leader(corpus, group)
    rows = None
    if words is None:
        words, rows = _choose_words(tally, words_at, options, origin)
    words, n_read, n_distinct = group.broadcast((words, int(tally.sum()), len(tally)))
    if rows is None or group.size > 1:
        rows = corpus.rows_in(dict(zip(words, range(len(words)), strict=True)))
    seen = np.zeros(len(words), np.int64)
    seen[rows[rows >= 0]] = corpus.counts[rows >= 0]
    seen = group.total(seen)
    report = Report(n_read, int(seen.sum()), n_distinct, int(np.count_nonzero(seen)))
    _check_size(len(words), report, options)
    if options.subwords:
        spellings(words)
    counts = np.zeros_like(seen)
    if origin.model:
        counts[: origin.n_words] = origin.model.counts
    counts = counts + seen if origin.updates_vocabulary else np.where(counts, counts, seen)
    old_tree = origin.model.tree if origin.model else None
    tree = grow_tree(counts, old_tree, seen) if options.uses("hierarchical") else None
    return Vocabulary(words, rows, seen, counts, origin.updates_vocabulary, tree, report)


def check_overlap(vocabulary: Vocabulary, origin: Origin) -> None:
    """Text that has no word of the origin's is nearly always spelt another way, and would double the vocabulary."""
    if origin.n_words and origin.updates_vocabulary and not vocabulary.seen[: origin.n_words].any():
        old, new = (", ".join(map(repr, vocabulary.words[first:][:3])) for first in (0, origin.n_words))
        raise ValueError(
            f"init shares no word with the text: it has {old}{f', and the text has {new}' if new else ''}; "
            "read the text as init's was read (see lowercase and tokenizer), or leave init out"
        )


def _tally_on_leader(corpus: Corpus, group: Group) -> tuple[Array, WordsAt]:
    """Every member's counts added up, as `Corpus.counts` and `Corpus.words_at`; empty but on the leader."""
    tally: Counter[Word] = Counter()
    for words, counts in group.gather_to_leader((corpus.words, corpus.counts)):
        tally.update(dict(zip(words, counts.tolist(), strict=True)))
    words = list(tally)
    return np.fromiter(tally.values(), np.int64), lambda ids: [words[id] for id in ids.tolist()]


def _choose_words(tally: Array, words_at: WordsAt, options: Options, origin: Origin) -> tuple[list[Word], Array]:
    """The words, and each id's row among them."""
    old = [] if origin.vectors is None else origin.vectors.words
    rows = np.full(len(tally), -1, np.int32)
    if origin.vectors is not None:
        rows = match_rows(words_at, len(tally), origin.vectors.index)
    if not origin.updates_vocabulary:
        return old, rows
    kept = most_frequent(tally, options.min_count, options.max_vocab)
    new = kept[rows[kept] < 0][: options.max_vocab and max(0, options.max_vocab - len(old))]
    words = [*old, *words_at(new)]
    # Integers become text in other tools' files, and in a corpus file. Where they meet their text, it turns back.
    if old and len(tally) and (_are_integers(old) or _are_integers(words_at(np.flatnonzero(rows >= 0)))):
        integers = [int(word) if isinstance(word, str) and _INTEGER.fullmatch(word) else word for word in words]
        words = integers if len(set(integers)) == len(words) else words
    rows[new] = np.arange(len(old), len(words))
    return words, rows


def _are_integers(words: list[Word]) -> bool:
    return bool(words) and all(isinstance(word, int) for word in words)


def _check_size(n_words: int, report: Report, options: Options) -> None:
    if not report.tokens_read:
        raise TooFewWordsError("the corpus is empty: 0 tokens read")
    if n_words < 2:
        raise TooFewWordsError(
            f"too few words to train on with min_count={options.min_count}: {report}; lower min_count, or add text"
        )
    if options.uses("softmax") and n_words > MAX_SOFTMAX_WORDS:
        raise ValueError(
            f"the exact softmax takes at most {MAX_SOFTMAX_WORDS:,} words, and there are {n_words:,}; "
            'set max_vocab, or use objective="negative"'
        )
