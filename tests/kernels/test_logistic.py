import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_changes, make_text, matrices_of, random_weights, text_for

from csg import Options, reference
from csg._kernels.sampling import alias_table, chunk_noise, chunk_windows
from csg._kernels.trees import huffman_tree
from csg.engine.logistic import Logistic, noise_distribution

SEED = 7
OBJECTIVES = ["negative", "hierarchical", ("hierarchical", "negative")]


def pieces(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


def noise_sets(simd, alias, start, negative):
    """The noise words of each step of a chunk: pools of sets, each set used several times."""
    n_sets, n_uses = simd.logistic.POOL_SHAPE
    for pool in itertools.count(1):
        yield from pieces(chunk_noise(alias, SEED, start, pool * n_sets * negative), negative)[-n_sets:] * n_uses


def reference_chunk(simd, matrices, text, options, counts, start, size, rate):
    """The reference's steps on the kernel's draws, cut into the kernel's tiles."""
    max_inputs, max_outputs = simd.logistic.TILE_SHAPE
    links = huffman_tree(counts)
    noise = noise_sets(simd, alias_table(noise_distribution(counts, 0.75)), start, options.negative)
    rows, *windows = chunk_windows(text.ids, text.lookup, SEED, options.window, options.shrink_window, start, size)
    loss = n_pairs = 0

    def tiles(word):
        if options.uses("hierarchical"):
            for tile in pieces(list(zip(*reference.tree_path(links, word), strict=True)), max_outputs):
                yield matrices[-1], tile
        if options.uses("negative"):
            for tile in pieces([(word, 1), *((other, 0) for other in next(noise))], max_outputs):
                yield matrices[1], [pair for pair in tile if pair != (word, 0)]

    for centre, low, high in zip(*windows, strict=True):
        word, context = rows[centre], [*rows[low:centre], *rows[centre + 1 : high]]
        mean, mean_step = matrices[0][context].mean(axis=0, keepdims=True), 0
        for sources in [[0]] if options.cbow else pieces(context, max_inputs):
            for outputs, tile in tiles(word):
                inputs = mean.copy() if options.cbow else matrices[0]
                if tile:
                    loss += reference.logistic_step(inputs, outputs, sources, *zip(*tile, strict=True), rate)
                mean_step += inputs - mean if options.cbow else 0
            n_pairs += len(sources)
        np.add.at(matrices[0], context, mean_step)
    return loss, n_pairs


def check(simd, sentences, n_words, options, scale=1.0, rate=0.02):
    text, counts = text_for(sentences, n_words, options), np.arange(n_words, 0, -1) ** 2
    weights, before = random_weights(n_words, options, scale=scale)
    logistic = Logistic(text, options, counts, huffman_tree(counts) if options.uses("hierarchical") else None)
    starts = np.arange(0, len(text.ids), logistic.chunk_size)[::-1].copy()
    totals = logistic.kernel(weights, logistic.chunk_size).train(
        SEED, starts, np.full(len(starts), rate, np.float32), 1
    )
    after = [matrix.copy() for matrix in before]
    expected = [reference_chunk(simd, after, text, options, counts, s, logistic.chunk_size, rate) for s in starts]
    assert totals == pytest.approx(tuple(np.sum(expected, axis=0)), rel=2e-5)
    assert_same_changes(weights, before, after)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
class TestAgainstReference:
    @given(
        sentences=st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=18), min_size=1, max_size=4),
        dim=st.sampled_from([1, 3, 8, 17, 31, 100, 129]),
        window=st.integers(1, 8),
        negative=st.integers(1, 14),
        shrink_window=st.booleans(),
        sample=st.sampled_from([0, 0.05]),
    )
    def test_any_text(self, simd, objective, architecture, sentences, **options):
        check(simd, sentences, 12, Options(objective, architecture, **options))

    def test_several_chunks_and_pools(self, simd, objective, architecture):
        sentence = np.random.default_rng(0).integers(300, size=2200).tolist()
        check(simd, [sentence], 300, Options(objective, architecture, dim=5, window=2, sample=2e-3))

    def test_logits_of_ten_thousand(self, simd, objective, architecture):
        check(simd, [[0, 1, 2, 1, 3]], 5, Options(objective, architecture, dim=9, sample=0), scale=100, rate=1e-3)


def test_held_rows_stay_while_the_rest_move(simd):
    options, counts = Options(dim=7, sample=0), np.ones(6, np.int64)
    weights, before = random_weights(6, options)
    held = np.isin(np.arange(12), [1, 6 + 4])
    kernel = Logistic(make_text([[0, 1, 2, 3] * 9], 6), options, counts, None).kernel(weights, 64, held)
    kernel.train(0, np.zeros(1, np.int64), np.full(1, 0.1, np.float32), 1)
    assert (np.array(matrices_of(weights)) != before).any(axis=2).tolist() == [[1, 0, 1, 1, 0, 0], [1, 1, 1, 1, 0, 1]]
