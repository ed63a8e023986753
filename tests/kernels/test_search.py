import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from csg import Vectors
from csg._kernels.spelling import sieve
from csg.vectors.cosines import unit


@given(n_rows=st.integers(1, 200), n_queries=st.integers(1, 600), dim=st.integers(1, 40), topn=st.integers(1, 30))
def test_search_is_exact_with_ties_in_row_order(simd, n_rows, n_queries, dim, topn):
    generator, topn = np.random.default_rng(0), min(topn, n_rows)
    matrix, queries = (generator.integers(-3, 4, (n, dim)).astype(np.float32) for n in (n_rows, n_queries))
    scales = generator.choice([0, 0.5, 2], n_rows).astype(np.float32)
    scores = queries @ matrix.T * scales
    expected = np.argsort(-scores, kind="stable")[:, :topn]
    rows, found = simd.search.nearest(matrix, scales, queries, topn, 2)
    assert np.array_equal(rows, expected)
    assert np.array_equal(found, np.take_along_axis(scores, expected, 1))
    assert np.array_equal(simd.search.greatest(scores[0], topn)[0], expected[0])


@given(
    n_rows=st.integers(1, 400), dim=st.sampled_from([1, 2, 7, 16, 100, 301]), topn=st.integers(1, 30),
    workers=st.integers(1, 5), spread=st.sampled_from([1e-5, 1e-2, 1, 100]), n_searched=st.integers(1, 400),
)  # fmt: skip
def test_a_sketch_changes_no_answer_even_among_near_ties(simd, n_rows, dim, topn, workers, spread, n_searched):
    generator, n = np.random.default_rng(n_rows), min(n_rows, n_searched)
    matrix = (generator.normal(size=dim) + spread * generator.standard_cauchy((n_rows, dim))).astype(np.float32)
    matrix[generator.integers(n_rows, size=3)] = [0 * matrix[0], matrix[0], 1e9 * matrix[0]]
    scales, query, topn = Vectors(range(n_rows), matrix).inverse_lengths, unit(matrix[-1] + 0.1), min(topn, n)
    rows, scores = simd.scan.nearest(matrix[:n], scales[:n], query, topn, 1)
    expected = matrix[:n].astype(float) @ query * scales[:n]
    np.testing.assert_allclose([scores, expected[rows]], [np.sort(expected)[::-1][:topn]] * 2, atol=1e-6)
    sketch = simd.scan.sketch(matrix, scales, workers)
    assert np.array_equal(simd.scan.nearest(matrix[:n], scales[:n], query, topn, workers, sketch), (rows, scores))


def test_the_longest_rows_do_not_overflow_a_sketch(simd):
    matrix = np.ones((9, 2**16), np.float32)
    matrix[:8, 0] = 0
    vectors = Vectors(range(9), matrix * np.where(np.arange(9) % 8, -1, 1)[:, None])
    arrays = vectors.matrix, vectors.inverse_lengths
    assert simd.scan.nearest(*arrays, unit(matrix[8]), 1, 1, simd.scan.sketch(*arrays, 1))[0].tolist() == [8]


@given(word=st.text("abé1𝔘", max_size=6), words=st.lists(st.text("abcé1𝔘", max_size=7) | st.integers(-20, 200)))
def test_the_sieve_keeps_every_near_spelling(word, words):
    for edits in (1, 2, 3):
        near = {i: str(other) for i, other in enumerate(words) if OSA.distance(word, str(other)) <= edits}
        assert near.items() <= sieve(word, words, edits).items()
