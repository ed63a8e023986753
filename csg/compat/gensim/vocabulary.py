"""gensim's rules for which words are kept, where csg's `min_count` and `max_vocab` do not cover them."""

from collections.abc import Callable, Container, Mapping
from typing import Any

import numpy as np

from csg.compat.gensim.utils import RULE_DISCARD, RULE_KEEP
from csg.corpus.corpus import most_frequent

TrimRule = Callable[[Any, int, int], int]


def kept_words(
    counts: Mapping[Any, int], min_count: int, max_vocab: int | None, rule: TrimRule | None, known: Container[Any]
) -> tuple[dict[Any, int], int]:
    """The counts of the words to keep, among them any that are `known`; and the least count that `max_vocab` allows."""
    words, seen = list(counts), np.array(list(counts.values()), np.int64)
    passing = most_frequent(seen, min_count, None)
    least = min_count if max_vocab is None or len(passing) <= max_vocab else int(seen[passing[max_vocab]]) + 1
    keeps = np.zeros(len(words), bool)
    keeps[passing[:max_vocab]] = True
    for i, word in enumerate(words if rule or known else ()):
        verdict = rule(word, int(seen[i]), least) if rule else None
        keeps[i] = word in known or verdict == RULE_KEEP or (keeps[i] and verdict != RULE_DISCARD)
    return {words[i]: int(seen[i]) for i in np.flatnonzero(keeps & (seen > 0)).tolist()}, least
