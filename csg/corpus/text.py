"""A corpus as the kernels read it: ids, and for each id its row and its chance to be kept."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csg._kernels.arrays import CERTAIN, CHOICE
from csg._types import Array

MAX_WINDOW = 100_000
MAX_BASKET = 10_000  # items, whose pairs take a second or so in each epoch
_BLOCK = 2**20


def keep_chances(counts: Array, sample: float) -> Array:
    """min(1, sqrt(T / c) + T / c) for each count c, with T = sample * tokens, but at least 1.

    Below that, even a word seen once would be dropped, and a tiny corpus would lose all its pairs.
    """
    if not sample or not counts.any():
        return np.ones(len(counts))
    ratios = max(1, sample * counts.sum()) / np.maximum(counts, 1)
    return np.asarray(np.minimum(1, np.sqrt(ratios) + ratios))


def window_radius(window: int | str, ids: Array) -> int:
    """`window`, or for "all" one that reaches across the longest sentence."""
    if isinstance(window, int):
        return window
    longest, last_end = 0, -1
    for first in range(0, len(ids), _BLOCK):
        ends = np.append(last_end, first + np.flatnonzero(ids[first : first + _BLOCK] < 0))
        longest, last_end = max(longest, int(np.diff(ends).max(initial=0)) - 1), int(ends[-1])
    if (longest := max(longest, len(ids) - last_end - 1)) > MAX_BASKET:
        raise ValueError(
            f'window="all" pairs every two items of a line, and takes up to {MAX_BASKET:,} in one, not {longest:,}; '
            "put each basket on a line of its own, or give window a number"
        )
    return max(1, longest - 1)


def stream_seed(*entropy: int) -> int:
    """A seed for the kernels, unrelated to that of any other numbers."""
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


@dataclass(frozen=True)
class Text:
    ids: Array
    lookup: Array  # a CHOICE for the sentence end and then for each id: its row, and the chance that it is kept
    kept_counts: Array  # for each row, the tokens that subsampling is expected to leave
    window: int
    shrink: bool  # whether each window's radius is drawn from 1 to `window`
    thinned: bool  # whether there is subsampling

    @classmethod
    def build(
        cls, ids: Array, rows: Array, counts: Array, sample: float, window: int, shrink: bool, seen: Array | None = None
    ) -> "Text":
        """rows: each id's row, or -1 to drop it. counts: each row's count, for subsampling.

        seen: each row's count in this text, if `counts` are those of another.
        """
        chances = keep_chances(counts, sample)
        kept = (counts if seen is None else seen) * chances
        lookup = np.empty(1 + len(rows), CHOICE)
        lookup[0] = -1, CERTAIN
        lookup["row"][1:], lookup["chance"][1:] = rows, np.where(rows < 0, 0, chances[rows] * CERTAIN)
        return cls(ids if len(ids) else np.full(1, -1, np.int32), lookup, kept, window, shrink, sample > 0)

    @property
    def n_words(self) -> int:
        return len(self.kept_counts)

    @property
    def shares(self) -> Array:
        """Each word's share of the kept tokens."""
        return np.asarray(self.kept_counts / max(self.kept_counts.sum(), 1e-300))

    @property
    def window_size(self) -> int:
        """The mean number of context words in a window, far from a sentence's ends."""
        return self.window + 1 if self.shrink else 2 * self.window

    @cached_property
    def context_size(self) -> float:
        """The same where sentences are short, judged by the first million ids."""
        sample = self.ids[: 2**20]
        return float(min(self.window_size, len(sample) / max(1, int(np.count_nonzero(sample < 0)))))

    def has_pairs(self) -> bool:
        """Whether any sentence holds two words of the vocabulary."""
        after_word = np.zeros(1, bool)
        for first in range(0, len(self.ids), 2**16):
            ids = self.ids[first : first + 2**16]
            is_word = self.lookup["row"][ids + 1] >= 0
            is_word = np.concatenate([after_word, is_word[is_word | (ids < 0)]])
            if np.any(is_word[1:] & is_word[:-1]):
                return True
            after_word = is_word[-1:]
        return False

    def repeated(self, length: int) -> "Text":
        """A short text said over to about `length` ids, so that random draws average out."""
        times = min(length // len(self.ids), 10_000)
        return replace(self, ids=np.tile(self.ids, times), kept_counts=self.kept_counts * times) if times > 1 else self
