"""Learning phrases: counting a text's candidates in bounded memory, and scoring them as gensim's Phrases does.

As there, a count belongs to a spelling: a token `new_york` and the pair `new york` share one.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from csg._kernels.phrases import Index, first_meetings, tally
from csg._types import Array
from csg._validation import check_fields, setting
from csg.corpus.encoded import Encoded
from csg.corpus.phrases import DIVIDER, JOINER, SEGMENT, Phrase, Scanner, in_waves
from csg.corpus.spool import Spool

THRESHOLDS = {"npmi": 0.5, "mikolov": 10.0}  # the second is gensim's
MAX_PHRASES = 1_000_000  # in a pass: a model's file lists them in its header, which holds 100 MB
_PARTS = 256  # of a tally: few enough to be written side by side, and each small enough for the cache


@dataclass(frozen=True)
class Rule:
    """What makes a phrase."""

    min_count: int = setting(5, int, "the fewest times that it is seen", low=1, high=2**62)
    threshold: float | None = setting(None, float, "the score that it must pass", low=-1, high=math.inf)
    scoring: str = setting("npmi", str, "the score", choices=tuple(THRESHOLDS))
    connectors: Iterable[str] = ()

    def __post_init__(self) -> None:
        check_fields(self)
        words = () if isinstance(self.connectors, str) else tuple(self.connectors)
        if isinstance(self.connectors, str) or not all(isinstance(word, str) for word in words):
            raise TypeError(f"connectors must be a list of words, such as ['of', 'the'], not {self.connectors!r:.60}")
        object.__setattr__(self, "connectors", words)
        if self.scoring == "npmi" and self.least_score > 1:
            raise ValueError(f'NPMI is from -1 to 1, so nothing passes {self.threshold:g}; pass scoring="mikolov"')
        if self.scoring == "mikolov" and self.least_score <= 0:
            raise ValueError(f"Mikolov's score needs a threshold above 0, not {self.threshold:g}")

    @property
    def least_score(self) -> float:
        return THRESHOLDS[self.scoring] if self.threshold is None else self.threshold

    def scores(self, together: Array, first: Array, last: Array, n_tokens: int, n_distinct: int) -> Array:
        """From the counts of some candidates and of their outer words. n_distinct: of words and candidates."""
        if self.scoring == "mikolov":
            return np.asarray(mikolov(together, first, last, self.min_count, n_distinct))
        return np.asarray(npmi(together, first, last, n_tokens))


def mikolov(together: Any, first: Any, last: Any, min_count: float, n_distinct: int) -> Any:
    """For counts, or arrays of them."""
    return (together - min_count) / (1.0 * first * last) * n_distinct


def npmi(together: Any, first: Any, last: Any, n_tokens: int) -> Any:
    share = together / n_tokens
    return np.log(share / (first / n_tokens * (last / n_tokens))) / -np.log(share)


def _count(scanner: Scanner, min_count: int, glue: bytes = JOINER) -> tuple[Array, int]:
    """Rows of a hash and its count, for every word and the candidates that reach `min_count`; and how many there were.

    Each segment's tally is put aside, grouped by ranges of hashes. They are then added up, one range at a time.
    """
    text = scanner.text
    n_ranges = len(text.ids) // SEGMENT + text.threads
    fineness = -(-_PARTS // n_ranges)
    words = np.flatnonzero(~scanner.is_connector & (text.counts > 0))
    word_index, bounds, n_held = Index(scanner.word_hashes[words]), [], 0
    with Spool(text.memory, np.uint64) as spool:
        of_words = tally(scanner.word_hashes[words], text.counts[words].view(np.uint64), n_ranges * fineness, 32)
        runs = scanner.each_segment(lambda at: tally(scanner.candidates(at, glue)[0], None, n_ranges * fineness, 32))
        for rows, edges in chain([of_words], runs):
            bounds.append(n_held + edges[::fineness])
            spool.append(rows.ravel())
            n_held += len(rows)
        held, table = spool.array().reshape(-1, 2), np.array(bounds)

    def add_up(i: int) -> tuple[Array, int]:
        parts = np.concatenate([held[first:stop] for first, stop in table[:, i : i + 2].tolist()])
        rows, _ = tally(parts[:, 0], parts[:, 1], _PARTS, 1)
        is_word = word_index.find(rows[:, 0].copy()) >= 0
        return rows[np.flatnonzero(is_word | (rows[:, 1] >= min_count))], len(rows)

    tallies, sizes = zip(*in_waves(add_up, range(n_ranges), text.threads), strict=True)
    return np.concatenate(tallies), sum(sizes)


def _scanner(text: Encoded, connectors: Iterable[str]) -> Scanner:
    if (text.keys == DIVIDER[0]).any():
        raise ValueError("phrases need tokens that are text, and this corpus has integers; leave phrases out")
    return Scanner(text, connectors)


def too_rare(counts: Array, most: int) -> int:
    """The least count above which there are no more than `most`."""
    return int(np.partition(counts, -most - 1)[-most - 1]) if len(counts) > most else 0


def candidate_counts(
    text: Encoded, connectors: Iterable[str], glue: str, most: int
) -> Iterator[tuple[list[str], list[int]]]:
    """As `Corpus.candidate_counts`. Connectors alone are not counted, and two candidates may have one spelling."""
    scanner = _scanner(text, connectors)
    rows = _count(scanner, 1, DIVIDER)[0]
    rows = rows[rows[:, 1] > too_rare(rows[:, 1], most)]
    index, counts, met = Index(rows[:, 0].copy()), rows[:, 1].astype(np.int64), np.zeros(len(rows), np.uint64)
    words, places = np.array(text.words_at(np.arange(len(text.counts))), object), index.find(scanner.word_hashes)
    yield words[places >= 0].tolist(), counts[places[places >= 0]].tolist()
    for start, (hashes, lengths) in scanner.each_segment(lambda at: (at, scanner.candidates(at, DIVIDER))):
        new = first_meetings(places := index.find(hashes), hashes, met)
        for length in np.unique(lengths[new]).tolist():
            alike = new[lengths[new] == length]
            columns = words[text.ids[start + alike + np.arange(length)[:, None]]].tolist()
            yield list(map(glue.join, zip(*columns, strict=True))), counts[places[alike]].tolist()


def learn_phrases(text: Encoded, rule: Rule) -> tuple[Phrase, ...]:
    """In alphabetical order."""
    scanner = _scanner(text, rule.connectors)
    rows, n_distinct = _count(scanner, rule.min_count)
    index, counts, n_tokens = Index(rows[:, 0].copy()), rows[:, 1].astype(np.int64), int(text.counts.sum())
    word_places, last_names = index.find(scanner.word_hashes), np.zeros(len(rows), np.uint64)

    def passing(start: int) -> list[tuple[int, ...]]:
        places, (names, lengths) = index.find(scanner.candidates(start, JOINER)[0]), scanner.candidates(start, DIVIDER)
        new = first_meetings(places, names, last_names)
        together, firsts, stops = counts[places[new]], start + new, start + new + lengths[new]
        # With `take`, since mypy spends minutes on NumPy's overloads for indices that are nested this deep.
        first, last = (counts.take(word_places.take(text.ids[at])) for at in (firsts, stops - 1))
        passes = (together >= rule.min_count) & (
            rule.scores(together, first, last, n_tokens, n_distinct) > rule.least_score
        )
        return [
            tuple(text.ids[a:b].tolist()) for a, b in zip(firsts[passes].tolist(), stops[passes].tolist(), strict=True)
        ]

    found: set[tuple[int, ...]] = set()
    for phrases in scanner.each_segment(passing):
        found.update(phrases)
        if len(found) > MAX_PHRASES:
            raise ValueError(f"there are over {MAX_PHRASES:,} phrases; raise min_count or threshold in with_phrases")
    ids = np.array(sorted(set(chain.from_iterable(found))), np.int64)
    spelling = dict(zip(ids.tolist(), map(str, text.words_at(ids)), strict=True))
    return tuple(sorted(tuple(spelling[id] for id in phrase) for phrase in found))
