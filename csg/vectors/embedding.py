"""Documents as the means of their words' vectors."""

from collections.abc import Callable, Iterable, Sized
from typing import Any

import numpy as np

from csg import _kernels
from csg._types import Array, Floats, Word
from csg.corpus.documents import read_documents
from csg.corpus.encoded import END
from csg.corpus.tokenizers import Reading
from csg.vectors.subwords import Lists

WEIGHTINGS = ("mean", "sif")
SIF_SMOOTHING = 1e-3  # Arora, Liang and Ma's (2017)
ZIPF_SHARE = 0.07  # of the most frequent word, as in English


def corpus_shares(counts: Array | None, n_words: int) -> Floats:
    """By Zipf's law if there are no counts."""
    shares = counts / counts.sum() if counts is not None and counts.any() else ZIPF_SHARE / np.arange(1, n_words + 1)
    return np.asarray(shares, np.float32)


def check_documents(documents: Any) -> None:
    if hasattr(documents, "columns"):
        raise TypeError('give a list or a column of texts: name the column as "text", not as ["text"]')
    if isinstance(documents, str | bytes):
        raise TypeError("give a list or a column of texts; for one text, pass [text]")
    if isinstance(documents, np.ndarray) and documents.shape[1:] == (1,) and documents.dtype.kind not in "iu":
        raise TypeError("give a list or a column of texts; this array has two dimensions, so pass its [:, 0]")


def embed(
    documents: Iterable[Any],
    reading: Reading,
    look_up: Callable[[list[Word]], tuple[Floats, Array]],
    shares: Floats | None,
    dim: int,
) -> Floats:
    """look_up: gives some words' vectors, which are zeros if it has none, and their rows or -1.

    shares: each row's share p of the corpus, for the weight a / (a + p); or None for equal weights.
    """
    check_documents(documents)
    means, n = np.zeros((len(documents) if isinstance(documents, Sized) else 0, dim), np.float32), 0
    for text in read_documents(documents, reading, threads := _kernels.count_threads()):
        vectors, rows = look_up(text.words_at(np.arange(len(text.offsets) - 1)))
        weights = np.asarray(vectors.any(axis=1, keepdims=True), np.float32)
        if shares is not None:
            weights[rows >= 0, 0] *= SIF_SMOOTHING / (SIF_SMOOTHING + shares[rows[rows >= 0]])
        vectors *= weights
        ends = np.flatnonzero(text.ids == END)
        lists = Lists(np.append(0, ends - np.arange(len(ends))), text.ids[text.ids != END], len(vectors))
        if n + len(ends) > len(means):
            means.resize((n + n // 4 + len(ends), dim), refcheck=False)
        sums, totals = means[n : (n := n + len(ends))], np.zeros((len(ends), 1), np.float32)
        _kernels.simd.subwords.add_lists(sums, lists, vectors, threads)
        _kernels.simd.subwords.add_lists(totals, lists, weights, threads)
        sums /= np.where(totals > 0, totals, 1)
    means.resize((n, dim), refcheck=False)
    return means
