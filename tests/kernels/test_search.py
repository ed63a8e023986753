import numpy as np
from hypothesis import given
from hypothesis import strategies as st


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
