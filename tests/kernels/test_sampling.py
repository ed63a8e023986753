import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_text

from csg import reference
from csg._kernels.sampling import alias_table, chunk_noise, chunk_windows


def windows(text, window, shrink, size):
    for start in range(0, len(text.ids), size):
        rows, *bounds = chunk_windows(text.ids, text.lookup, 3, window, shrink, start, size)
        for centre, low, high in zip(*bounds, strict=True):
            yield rows[centre], [*rows[low:centre], *rows[centre + 1 : high]]


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=50).filter(any))
def test_alias_table_holds_the_distribution(weights):
    table = alias_table(np.array(weights))
    away = table["chance"] / 2**31
    chances = (1 - away + np.bincount(table["row"], away, len(weights))) / len(weights)
    np.testing.assert_allclose(chances, np.array(weights) / sum(weights), atol=1e-8)


def test_noise_follows_the_table():
    draws = chunk_noise(alias_table(np.array([6, 0, 3, 1])), 0, 0, 100_000)
    assert np.bincount(draws) / 100_000 == pytest.approx([0.6, 0, 0.3, 0.1], abs=0.005)


@given(st.lists(st.lists(st.integers(0, 9), max_size=30), max_size=6), st.integers(1, 9), st.integers(1, 20))
def test_windows_are_whole_across_chunk_edges(sentences, window, size):
    expected = [pair for sentence in sentences for pair in reference.windows(sentence, window)]
    assert list(windows(make_text(sentences, 10), window, False, size)) == expected
    thinned = make_text(sentences, 10, sample=0.03)
    assert list(windows(thinned, window, False, size)) == list(windows(thinned, window, False, 1000))


def test_subsampling_and_radii_have_the_stated_chances():
    text = make_text([np.random.default_rng(0).choice(2, 200_000, p=[0.9, 0.1])], 2, sample=0.05)
    centres, contexts = zip(*windows(text, 4, True, 2048), strict=True)
    assert np.bincount(centres) == pytest.approx([180_000 * ((1 / 18) ** 0.5 + 1 / 18), 20_000], rel=0.02)
    assert np.bincount(list(map(len, contexts)))[2::2] / len(centres) == pytest.approx([0.25] * 4, abs=0.015)
