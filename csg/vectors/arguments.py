"""Checking the words, matrices and query terms that Vectors are given."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from csg._kernels.arrays import is_finite
from csg._types import Array, Floats, Word
from csg._validation import checked

type Term = Word | Array
type Terms = Term | Iterable[Term | tuple[Term, float]] | None


def as_matrix(values: ArrayLike) -> Floats:
    """A read-only float32 view of a 2-D array, copied only if it must be."""
    matrix = np.ascontiguousarray(values, np.float32).view()
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise ValueError(f"vectors must be a (words, dim) array, not one of shape {matrix.shape}")
    matrix.flags.writeable = False
    return matrix


def check_finite(words: Sequence[Word], rows: Array, place: str = "") -> None:
    """Name the first word whose row, or whose number, is NaN or infinite."""
    if not is_finite(rows):
        word = words[int(np.isfinite(rows).reshape(len(rows), -1).all(axis=1).argmin())]
        raise ValueError(f"{place}the vector of {word!r} is not finite")


def refuse_zero(queries: Array) -> None:
    if not np.any(queries, axis=-1).all():
        raise ValueError("the query is a zero vector, which has no direction, so no word is nearer than another")


def checked_topn(topn: int) -> int:
    return int(checked("topn", topn, int, low=0, high=2**62))


def plain_words(words: Iterable[Any]) -> list[Word]:
    plain = list(words)
    if set(map(type, plain)) <= {str, int}:
        return plain
    for word in plain:
        if isinstance(word, bool) or not isinstance(word, str | numbers.Integral):
            raise TypeError(f"a word must be a str or an int, not {word!r}")
    return [str(word) if isinstance(word, str) else int(word) for word in plain]


def is_one_term(terms: Any) -> bool:
    """A word or a vector, as opposed to a collection of them."""
    if isinstance(terms, np.ndarray):
        return terms.ndim == 1 and terms.dtype.kind == "f"
    return isinstance(terms, str) or not np.iterable(terms)


def as_list(terms: Any) -> list[Any]:
    """Of one word or vector, or of many."""
    return [terms] if is_one_term(terms) else list(terms)


def first_of_each(words: Sequence[Any]) -> list[int]:
    """The place at which each distinct word first stands, in order."""
    return sorted(dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True)).values())
