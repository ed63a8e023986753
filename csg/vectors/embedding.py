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


def sif_weights(counts: Array | None, n_words: int) -> Floats:
    """a / (a + p) for a word whose share is p, by Zipf's law if there are no counts; and last, 1 for unseen words."""
    shares = counts if counts is not None and counts.any() else 1 / np.arange(1, n_words + 1)
    return np.append(SIF_SMOOTHING / (SIF_SMOOTHING + shares / shares.sum()), 1).astype(np.float32)


def check_documents(documents: Any) -> None:
    if isinstance(documents, str | bytes) or hasattr(documents, "columns"):
        raise TypeError("give a list or a column of texts; for one text, pass [text]")


def embed(
    documents: Iterable[Any],
    reading: Reading,
    look_up: Callable[[list[Word]], tuple[Floats, Array]],
    weights: Floats | None,
    dim: int,
) -> Floats:
    """look_up: gives some words' vectors, which are zeros if it has none, and their rows in `weights`."""
    check_documents(documents)
    means, n = np.zeros((len(documents) if isinstance(documents, Sized) else 0, dim), np.float32), 0
    for text in read_documents(documents, reading, threads := _kernels.count_threads()):
        vectors, rows = look_up(text.words_at(np.arange(len(text.offsets) - 1)))
        shares = vectors.any(axis=1, keepdims=True) * (np.float32(1) if weights is None else weights[rows, None])
        vectors *= shares
        ends = np.flatnonzero(text.ids == END)
        lists = Lists(np.append(0, ends - np.arange(len(ends))), text.ids[text.ids != END], len(vectors))
        if n + len(ends) > len(means):
            means.resize((n + n // 4 + len(ends), dim), refcheck=False)
        sums, totals = means[n : (n := n + len(ends))], np.zeros((len(ends), 1), np.float32)
        _kernels.simd.subwords.add_lists(sums, lists, vectors, threads)
        _kernels.simd.subwords.add_lists(totals, lists, np.asarray(shares), threads)
        sums /= np.where(totals > 0, totals, 1)
    means.resize((n, dim), refcheck=False)
    return means
