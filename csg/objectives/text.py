"""A corpus as the kernels read it: ids, and for each id its row and its chance to be kept."""

from dataclasses import dataclass

import numpy as np

from csg._types import Array
from csg.options import Options

_CERTAIN = 2**31


def keep_chances(counts: Array, sample: float) -> Array:
    """min(1, sqrt(T / c) + T / c) for each count c, with T = sample * tokens, but at least 1.

    Below that, even a word seen once would be dropped, and a tiny corpus would lose all its pairs.
    """
    if not sample or not counts.any():
        return np.ones(len(counts))
    ratios = max(1, sample * counts.sum()) / np.maximum(counts, 1)
    return np.asarray(np.minimum(1, np.sqrt(ratios) + ratios))


def stream_seed(*entropy: int) -> int:
    """A seed for the kernels, unrelated to that of any other numbers."""
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


@dataclass(frozen=True)
class Text:
    ids: Array
    lookup: Array  # (1 + distinct ids, 2) int32: a row and a 31-bit chance, for the sentence end and then each id
    kept_counts: Array  # for each row, the tokens that subsampling is expected to leave

    @classmethod
    def build(cls, ids: Array, rows: Array, counts: Array, sample: float) -> "Text":
        """rows: each id's row, or -1 to drop it. counts: each row's count, for subsampling."""
        chances = keep_chances(counts, sample)
        lookup = np.empty((1 + len(rows), 2), np.int32)
        lookup[0, 0], lookup[1:, 0] = -1, rows
        bits = lookup.view(np.uint32)[:, 1]
        bits[0], bits[1:] = _CERTAIN, np.where(rows < 0, 0, chances[rows] * _CERTAIN)
        return cls(ids if len(ids) else np.full(1, -1, np.int32), lookup, counts * chances)

    @property
    def n_words(self) -> int:
        return len(self.kept_counts)

    @property
    def shares(self) -> Array:
        """Each word's share of the kept tokens."""
        return np.asarray(self.kept_counts / max(self.kept_counts.sum(), 1e-300))

    def context_size(self, options: Options) -> float:
        """About how many context words a window has."""
        sample = self.ids[: 2**20]
        sentence_length = len(sample) / max(1, int(np.count_nonzero(sample < 0)))
        return float(min(options.window + 1 if options.shrink_window else 2 * options.window, sentence_length))

    def has_pairs(self) -> bool:
        """Whether any sentence holds two words of the vocabulary."""
        after_word = np.zeros(1, bool)
        for first in range(0, len(self.ids), 2**16):
            ids = self.ids[first : first + 2**16]
            is_word = self.lookup[ids + 1, 0] >= 0
            is_word = np.concatenate([after_word, is_word[is_word | (ids < 0)]])
            if np.any(is_word[1:] & is_word[:-1]):
                return True
            after_word = is_word[-1:]
        return False

    def repeated(self, length: int) -> "Text":
        """A short text said over to about `length` ids, so that random draws average out."""
        times = min(length // len(self.ids), 10_000)
        return Text(np.tile(self.ids, times), self.lookup, self.kept_counts * times) if times > 1 else self
