import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from csg.engine.layout import Weights


@given(st.dictionaries(st.sampled_from("abcd"), st.integers(1, 5000), min_size=1), st.integers(1, 40))
def test_blocks_of_any_lengths_stay_apart_and_aligned(lengths, dim):
    weights, generator = Weights(lengths, dim), np.random.default_rng(0)
    blocks = {name: generator.random((length, dim), np.float32) for name, length in lengths.items()}
    for name, block in blocks.items():
        weights[name][:] = block
        assert weights.padded(name).ctypes.data % 64 == 0
    assert np.array_equal(weights.per_row({name: b[:, 0] for name, b in blocks.items()}, float), weights.rows[:, 0])
    for name, block in weights.finish().items():
        assert block.flags.c_contiguous
        assert np.array_equal(block, blocks[name])
