import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_text, random_weights

from csg import Options, reference
from csg._kernels.arrays import bit_set
from csg.engine.logistic import Logistic


@given(rows=st.lists(st.integers(0, 5), max_size=20), agreement=st.sampled_from([0, 3]))
def test_versions_merge_as_the_reference_does(simd, rows, agreement):
    generator = np.random.default_rng(0)
    rows, before = np.array(rows, np.int32), generator.normal(size=(6, 32)).astype(np.float32)
    versions = (before[rows] + generator.normal(agreement, 1, (len(rows), 32))).astype(np.float32)
    weights = before.copy()
    assert simd.merge.merge_versions(weights, rows, versions).tolist() == sorted(set(rows))
    np.testing.assert_allclose(weights, [reference.merge(before[r], versions[rows == r]) for r in range(6)], atol=1e-5)
    assert simd.merge.changed_rows(weights, before, np.arange(6, dtype=np.int32)).tolist() == sorted(set(rows))


def test_private_rows_equal_separate_models_merged(simd):
    options, counts = Options(dim=20, sample=0), np.ones(150, np.int64)
    text = make_text([np.random.default_rng(0).zipf(1.3, 6000) % 150], 150)
    starts, rates = np.array([0, 2048, 4096]), np.full(3, 0.02, np.float32)
    apart = []
    for w in range(3):
        weights, _ = random_weights(150, options)
        Logistic(text, options, counts, None).kernel(weights, 2048).train(1, starts[w : w + 1], rates[:1], 1)
        apart.append(weights.rows)
    weights, _ = random_weights(150, options)
    before, kernel = weights.rows.copy(), Logistic(text, options, counts, None).kernel(weights, 2048)
    private, touched = bit_set(np.ones(300, bool)), np.zeros((3, 5), np.uint64)
    replicas = private, touched, np.zeros((3, 300), np.int32), np.zeros((3, 300, 32), np.float32)
    kernel.train(1, starts, rates, 3, replicas)
    assert np.array_equal(weights.rows, before)
    simd.merge.merge_replicas(weights.rows, *replicas)
    expected = [reference.merge(before[row], np.array(apart)[:, row]) for row in range(300)]
    np.testing.assert_allclose(weights.rows, expected, atol=1e-5)
    assert not touched.any()
    with pytest.raises(ValueError, match="too small"):
        kernel.train(1, starts, rates, 3, (*replicas[:3], np.zeros((3, 10, 32), np.float32)))
