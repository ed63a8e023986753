import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_changes, make_text, random_weights, text_for

from csg import Options, reference
from csg.corpus import MEMORY
from csg.corpus.cooccurrence import count_pairs
from csg.engine import softmax
from csg.engine.softmax import CHUNK_SIZE, Steps, batches_from_counts, batches_from_text

N_WORDS = 211  # three tiles, the last one ragged
SENTENCES = st.lists(
    st.lists(st.integers(0, 5) | st.integers(0, N_WORDS - 1), min_size=1, max_size=40), min_size=1, max_size=5
).filter(lambda sentences: max(map(len, sentences)) > 1)


def examples_of(sentences, options):
    windows = [pair for sentence in sentences for pair in reference.windows(sentence, options.window)]
    return [(context, [centre]) if options.cbow else ([centre], context) for centre, context in windows]


def precision(simd, batch_size):
    """bfloat16 has 8 bits. The loss is held to float32's precision all the same."""
    return 2**-6 if simd.logistic.ROUNDS_TO_BFLOAT16 and batch_size >= 32 else 1e-4


def check_sgd(simd, sentences, options, batch_size, threads=1, scale=1.0, rate=0.01):
    text = make_text(sentences, N_WORDS, 0, options.window, False)
    weights, before = random_weights(N_WORDS, options, scale=scale)
    batches = batches_from_text(text, options.cbow, 0, range(0, len(text.ids), CHUNK_SIZE), CHUNK_SIZE, batch_size)
    kernel = softmax.kernel(weights, batch_size, threads)
    totals = kernel.train(*batches, np.full(batches.n_batches, rate, np.float32))
    after, examples = [matrix.copy() for matrix in before], examples_of(sentences, options)
    size = -(-len(examples) // batches.n_batches)
    groups = [examples[first : first + size] for first in range(0, len(examples), size)]
    assert max(map(len, groups)) <= batch_size
    loss = sum(reference.softmax_step(*after, group, rate) for group in groups)
    assert totals == pytest.approx((loss, sum(len(targets) for _, targets in examples)), rel=1e-5)
    assert_same_changes(weights, before, after, precision(simd, size))


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@given(
    sentences=SENTENCES,
    dim=st.sampled_from([1, 3, 17, 40, 100, 131]),
    window=st.integers(1, 6),
    batch_size=st.sampled_from([1, 2, 17, 200]),
    threads=st.integers(1, 4),
)
def test_sgd_matches_reference(simd, architecture, sentences, dim, window, batch_size, threads):
    options = Options("softmax", architecture, dim=dim, window=window, shrink_window=False)
    check_sgd(simd, sentences, options, batch_size, threads)


def test_logits_of_ten_thousand(simd):
    check_sgd(simd, [[0, 100, 200, 0]], Options("softmax", dim=9, shrink_window=False), 4, scale=100, rate=1e-3)


@given(sentences=SENTENCES, dim=st.sampled_from([3, 33]), window=st.integers(1, 6), threads=st.integers(1, 3))
def test_counts_give_the_loss_and_gradient_of_every_pair(simd, sentences, dim, window, threads):
    options = Options("softmax", dim=dim, window=window, shrink_window=False, sample=0)
    counts = count_pairs(text_for(sentences, N_WORDS, options), 0, threads, MEMORY)
    weights, before = random_weights(N_WORDS, options)
    kernel = softmax.kernel(weights, N_WORDS, threads)
    batches = batches_from_counts(counts, np.arange(N_WORDS), np.full(N_WORDS, 2), N_WORDS)
    loss, _ = kernel.train(*batches, np.full(1, 0.5, np.float32))
    after = [matrix.copy() for matrix in before]
    assert loss / 2 == pytest.approx(reference.softmax_step(*after, examples_of(sentences, options), 1.0), rel=1e-5)
    assert_same_changes(weights, before, after, precision(simd, N_WORDS))


def test_adam_matches_its_formula(simd):
    options, sentences = Options("softmax", dim=11, shrink_window=False, sample=0), [[0, 1, 2, 3, 4, 2, 2, 0]]
    settings, step = [(0.5, 0.9, 0.1), (0.8, 0.99, 0.01)], 0.2
    weights, before = random_weights(5, options)
    state = np.zeros((2, 5, weights.rows.shape[1] + 16), np.float32)
    paces = np.array([[1, 0, 0.5, 1, 1], [0.25, 1, 1, 0, 1]], np.float32)
    kernel = softmax.kernel(weights, 5, 1, *(Steps(paces[i], state[i], *settings[i]) for i in range(2)))
    batches = batches_from_counts(
        count_pairs(text_for(sentences, 5, options), 0, 1, MEMORY), np.arange(5), np.ones(5), 5
    )
    after, means, squares = np.array(before), np.zeros((2, 5, 11)), np.zeros((2, 5, 1))
    momentum, memory, decay = np.array(settings).T[..., None, None]
    for t in (1, 2, 3):
        kernel.train(*batches, np.array([step], np.float32))
        stepped = after.copy()
        reference.softmax_step(*stepped, examples_of(sentences, options), 1.0)
        means += (1 - momentum) * (after - stepped - means)
        squares += (1 - memory) * (((after - stepped) ** 2).sum(axis=2, keepdims=True) - squares)
        after -= (
            step * paces[..., None] * (decay * after + means / (1 - momentum**t) / np.sqrt(squares / (1 - memory**t)))
        )
    assert_same_changes(weights, before, after)


def test_the_denormal_flag_is_put_back(simd):
    check_sgd(simd, [[0, 1]], Options("softmax", dim=3), 1)
    assert np.float32(1e-30) * np.float32(1e-10) > 0


@given(sentences=SENTENCES, threads=st.integers(1, 3))
def test_ppmi_product(simd, sentences, threads):
    counts = count_pairs(make_text(sentences, N_WORDS), 0, 1, MEMORY)
    generator, pairs = np.random.default_rng(0), np.zeros((N_WORDS, N_WORDS))
    pairs[np.repeat(np.arange(N_WORDS), np.diff(counts.starts)), counts.entries["word"]] = counts.entries["weight"]
    scales, dense = generator.uniform(0.5, 2, N_WORDS).astype(np.float32), generator.random((N_WORDS, 48), np.float32)
    expected = np.log(np.maximum(1, pairs * np.outer(scales, scales))) @ dense
    product = simd.spectral.ppmi_product(counts.starts, counts.entries, scales, dense, threads)
    np.testing.assert_allclose(product, expected, rtol=1e-5, atol=1e-6)
