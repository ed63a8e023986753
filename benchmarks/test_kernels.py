"""Each kernel on each instruction set, on one core: `pytest benchmarks`.

The share of that set's measured float32 multiply-add peak is printed, and kept in the JSON's extra_info. The logistic
kernels are credited with word2vec's arithmetic for the same pairs, of which a block does less.
"""

import numpy as np
import pytest

from benchmarks.softmax import peak_gflops
from csg import Options, _kernels
from csg.corpus import MEMORY
from csg.corpus.cooccurrence import count_pairs
from csg.corpus.text import Text
from csg.engine import softmax
from csg.engine.layout import INPUTS, NODES, Weights, block_lengths
from csg.engine.logistic import Logistic
from csg.engine.tree import grow_tree

N_WORDS, DIM = 30_000, 100
COUNTS = 10**7 // np.arange(10, N_WORDS + 10)
IDS = np.random.default_rng(0).choice(N_WORDS, 200_000, p=COUNTS / COUNTS.sum()).astype(np.int32)
TEXT = Text.build(IDS, np.arange(N_WORDS), COUNTS, 0, 5, True)


@pytest.fixture(params=_kernels.machine.instruction_sets())
def measure(request, benchmark, monkeypatch, capsys):
    monkeypatch.setattr(_kernels, "simd", _kernels.load(request.param))

    def measure(kernel, flops_of):
        flops = flops_of(benchmark.pedantic(kernel, rounds=5, warmup_rounds=1))
        share = float(flops) / benchmark.stats.stats.median / 1e9 / peak_gflops(1)
        benchmark.extra_info["share_of_peak"] = share
        with capsys.disabled():
            print(f"\n{request.node.name}: {share:.0%} of peak", end="")
        assert 0 < share < 2

    return measure


def random_weights(options):
    weights = Weights(block_lengths(options, N_WORDS), DIM)
    weights.rows[:, :DIM] = np.random.default_rng(0).normal(0, 0.1, (len(weights.rows), DIM))
    return weights


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("objective", ["negative", "hierarchical"])
def test_logistic(measure, objective, architecture):
    options = Options(objective, architecture)
    logistic = Logistic(TEXT, options, COUNTS, grow_tree(COUNTS) if objective == "hierarchical" else None)
    kernel = logistic.kernel(random_weights(options), logistic.chunk_size)
    starts = np.arange(0, len(IDS), logistic.chunk_size)
    n_outputs = 6 if objective == "negative" else logistic.heat[NODES].sum()
    rates = np.full(len(starts), 0.01, np.float32)
    measure(lambda: kernel.train(0, starts, rates, 1), lambda totals: 6 * DIM * n_outputs * totals[1])


def test_softmax(measure):
    options, centres = Options("softmax", sample=0), np.arange(0, N_WORDS, 30)
    batches = softmax.batches_from_counts(count_pairs(TEXT, 0, 1, MEMORY), centres, np.ones(len(centres)), 128)
    kernel = softmax.kernel(random_weights(options), 128, 1)
    rates = np.full(batches.n_batches, 1e-5, np.float32)
    measure(lambda: kernel.train(*batches, rates), lambda _: 6 * DIM * N_WORDS * len(centres))


def test_spectral(measure):
    counts, rows = count_pairs(TEXT, 0, 1, MEMORY), random_weights(Options()).rows[:N_WORDS]
    product = _kernels.simd.spectral.ppmi_product
    scales = np.full(N_WORDS, 10, np.float32)
    measure(lambda: product(counts.starts, counts.entries, scales, rows, 1), lambda _: 2 * DIM * len(counts.entries))


def test_search(measure):
    matrix, scales = random_weights(Options()).finish()[INPUTS], np.ones(N_WORDS, np.float32)
    measure(
        lambda: _kernels.simd.search.nearest(matrix, scales, matrix[:1024], 10, 1), lambda _: 2 * matrix.size * 1024
    )


def test_merge(measure):
    weights, rows = random_weights(Options()).rows, np.tile(np.arange(2048, dtype=np.int32), 8)
    versions = weights[-len(rows) :].copy()
    measure(lambda: _kernels.simd.merge.merge_versions(weights, rows, versions), lambda _: 4 * DIM * len(rows))
