"""Finding a corpus's tokens among the words of a model."""

import unicodedata
from collections.abc import Callable, Mapping

import numpy as np

from csg._types import Array, Word

_BLOCK = 2**16  # tokens made into Python objects at once


def _spelling(word: Word) -> str:
    return unicodedata.normalize("NFC", str(word))


def match_rows(words_at: Callable[[Array], list[Word]], n_ids: int, index: Mapping[Word, int]) -> Array:
    """For each id, its token's row in `index`, or -1.

    A token that is not there as written takes the row of its twin, unless another token holds that. Twins are
    7 and "7", and the composed and decomposed spellings of a word.
    """
    rows = np.empty(n_ids, np.int32)
    for ids in np.array_split(np.arange(n_ids), n_ids // _BLOCK + 1):
        rows[ids] = [index.get(word, -1) for word in words_at(ids)]
    free, missing = set(index.values()).difference(rows.tolist()), np.flatnonzero(rows < 0)
    if free and len(missing):
        twins = {_spelling(word): row for word, row in index.items() if row in free}
        for ids in np.array_split(missing, len(missing) // _BLOCK + 1):
            rows[ids] = [twins.pop(_spelling(word), -1) for word in words_at(ids)]
    return rows
