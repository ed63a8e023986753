import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_text

from csg.corpus import MEMORY
from csg.corpus.cooccurrence import count_pairs


def dense(counts, n_words):
    matrix = np.zeros((n_words, n_words))
    matrix[np.repeat(np.arange(n_words), np.diff(counts.starts)), counts.entries["word"]] = counts.entries["weight"]
    return matrix


@given(
    st.lists(st.lists(st.integers(0, 69), max_size=25), max_size=6), st.integers(1, 7), st.booleans(), st.integers(1, 3)
)
def test_counts_are_the_weighted_windows(sentences, window, shrink, threads):
    expected = np.zeros((70, 70))
    for sentence in sentences:
        for i, j in np.ndindex(len(sentence), len(sentence)):
            if 0 < abs(i - j) <= window:
                expected[sentence[i], sentence[j]] += (window - abs(i - j) + 1) / window if shrink else 1
    counts = count_pairs(make_text(sentences, 70, 0, window, shrink), 0, threads, MEMORY)
    np.testing.assert_allclose(dense(counts, 70), expected, rtol=1e-6)


def test_subsampling_thins_the_frequent_word():
    text = make_text([np.random.default_rng(0).choice(2, 600_000, p=[0.9, 0.1])], 2, sample=0.05, window=1)
    counts = count_pairs(text, 0, 2, MEMORY)
    assert dense(counts, 2).sum(axis=1) == pytest.approx(2 * text.kept_counts, rel=0.01)


def test_a_small_budget_spills_and_changes_nothing():
    text = make_text([np.random.default_rng(0).integers(1500, size=200_000)], 1500)
    roomy = count_pairs(text, 0, 2, MEMORY)
    tracemalloc.start()
    tight = count_pairs(text, 0, 2, 2**20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * 2**20 < roomy.entries.nbytes / 5
    np.testing.assert_allclose(dense(tight, 1500), dense(roomy, 1500), rtol=1e-6)
