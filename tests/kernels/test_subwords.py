import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csg import reference
from csg.vectors.subwords import Lists, Ngrams

DIMS = st.sampled_from([1, 3, 16, 37, 100])
MEMBERS = st.lists(st.lists(st.integers(0, 6), max_size=20), min_size=1, max_size=9)


def as_lists(members, n_rows=7):
    starts = np.cumsum([0, *map(len, members)], dtype=np.int64)
    return Lists(starts, np.array([row for each in members for row in each], np.int32), n_rows)


def as_python(lists):
    return [part.tolist() for part in np.split(lists.members, lists.starts[1:-1])]


def random_rows(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@given(words=st.lists(st.text(max_size=9), min_size=1), shortest=st.integers(1, 4), more=st.integers(0, 4))
def test_ngrams_are_the_references(words, shortest, more):
    found = as_python(Ngrams(shortest, shortest + more, 1).hashes(words))
    assert found == [reference.ngram_buckets(word, shortest, shortest + more, 2**32) for word in words]


def test_the_line_end_has_no_ngrams_and_bytes_are_taken_as_they_are():
    end, text, raw, cut = as_python(Ngrams(3, 6, 1).hashes(["</s>", "été", "été".encode(), "été".encode()[:-1]]))
    assert end == []
    assert raw == text != cut


@given(members=MEMBERS)
def test_inverse_lists_hold_each_place_once(members):
    expected = [[i for i, each in enumerate(members) for other in each if other == row] for row in range(7)]
    assert as_python(as_lists(members).inverse()) == expected


@given(members=MEMBERS, dim=DIMS)
def test_sums(simd, members, dim):
    rows, totals = random_rows(7, dim), np.ones((len(members), dim), np.float32)
    simd.subwords.add_lists(totals, as_lists(members), rows, 2)
    np.testing.assert_allclose(totals, [1 + rows[each].sum(axis=0) for each in members], atol=2e-5)


@given(members=MEMBERS, dim=DIMS, agreement=st.sampled_from([0, 3]), anchored=st.booleans())
def test_a_spread_is_the_references(simd, members, dim, agreement, anchored):
    n, lists, held = len(members), as_lists(members), np.arange(len(members)) % 4 == 3
    (own, changes), ngrams = random_rows(2, n, dim), random_rows(7, dim)
    before = random_rows(1, n, dim)[0]
    padded = np.zeros((n, dim + 5), np.float32)
    padded[:, :dim] = before + (changes + agreement) * (np.arange(n) % 3 > 0)[:, None] * ~held[:, None]
    anchors = random_rows(n + 7, dim) * anchored
    new_own, new_ngrams = (own - anchors[:n]).astype(np.float64), (ngrams - anchors[n:]).astype(np.float64)
    vectors = reference.spread(padded[:, :dim] - before.astype(np.float64), new_own, new_ngrams, members, 4, 0.1)
    vectors += [(anchors[i] + anchors[n:][each].sum(axis=0)) / (1 + len(each)) for i, each in enumerate(members)]
    vectors[held] = padded[held, :dim]
    simd.subwords.spread(
        padded,
        own,
        before,
        ngrams,
        lists,
        lists.inverse(),
        held.view(np.uint8),
        anchors if anchored else None,
        4,
        0.1,
        2,
    )
    for found, wanted in ((padded[:, :dim], vectors), (own, new_own + anchors[:n]), (ngrams, new_ngrams + anchors[n:])):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)
    assert np.array_equal(before, padded[:, :dim])
    assert not padded[:, dim:].any()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_change_that_all_words_share_is_not_amplified(simd, workers):
    """Amplified, it makes the vectors' mean swing, and then fewer typos find their word."""
    n, dim, generator = 1500, 100, np.random.default_rng(0)
    lists = as_lists(generator.permuted(np.arange(3 * n) // 10).reshape(n, 3).tolist(), 3 * n // 10)
    vectors, (own, before) = random_rows(n, dim) + np.float32(0.2), np.zeros((2, n, dim), np.float32)
    mean, ngrams, held = vectors.mean(), np.zeros((lists.n_rows, dim), np.float32), np.zeros(n, np.uint8)
    simd.subwords.spread(vectors, own, before, ngrams, lists, lists.inverse(), held, None, 4, 0.1, workers)
    assert vectors.mean() == pytest.approx(mean, abs=0.1)


def test_lists_of_another_matrix_are_refused(simd):
    with pytest.raises(ValueError, match="do not fit"):
        simd.subwords.add_lists(random_rows(1, 4), as_lists([[6]]), random_rows(3, 4), 1)
