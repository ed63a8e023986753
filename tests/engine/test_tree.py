import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csg import reference
from csg._kernels.trees import huffman_tree, node_totals, path_lengths
from csg.engine.tree import check_tree, grow_tree, log_probabilities

COUNTS = st.lists(st.integers(1, 10**12), min_size=2, max_size=60)


@given(COUNTS)
def test_huffman_tree_is_optimal_and_prefix_free(counts):
    links = huffman_tree(np.array(counts))
    codes = [reference.tree_path(links, word)[1] for word in range(len(counts))]
    heap, best = sorted(counts), 0
    while len(heap) > 1:
        best += (joined := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, joined)
    assert path_lengths(links).tolist() == list(map(len, codes))
    assert path_lengths(links) @ counts == best == node_totals(links, counts).sum()
    assert len(set(map(tuple, codes))) == len(counts)
    assert sum(2.0 ** -len(code) for code in codes) == 1


@given(COUNTS, st.lists(st.integers(0, 1000), min_size=1, max_size=30))
def test_a_graft_changes_one_old_path(counts, more):
    old = grow_tree(np.array(counts))
    check_tree(new := grow_tree(np.array(counts + more), old))
    assert sum(reference.tree_path(old, word) != reference.tree_path(new, word) for word in range(len(counts))) == 1
    scores = np.random.default_rng(0).normal(size=len(counts + more))
    assert np.exp(log_probabilities(scores, new)).sum() == pytest.approx(1)


def test_a_tree_that_grows_word_by_word_stays_shallow():
    counts, tree = 10**6 // np.arange(1, 600) ** 2, None
    for n in range(2, 600):
        tree = grow_tree(counts[:n], tree)
    assert path_lengths(tree).max() <= 11


@pytest.mark.parametrize("links", [[0, 1], [0, 0, -1], [0, 9, -1], [0, 1, 2, -1, 3], [-1, 1, 0], [-1]], ids=str)
def test_links_that_are_no_tree_are_refused(links):
    with pytest.raises(ValueError, match="no tree"):
        check_tree(np.array(links, np.int32))


def test_a_tree_too_deep_for_the_kernel_is_refused():
    chain = np.concatenate([2 * np.arange(199), [2 * 198 + 1, -1], 2 * np.arange(198) + 1]).astype(np.int32)
    with pytest.raises(ValueError, match="too deep"):
        check_tree(chain)
