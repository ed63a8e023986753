"""Made-up corpora with a known structure, and checks that several test files share."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from csg.corpus.text import Text
from csg.engine.layout import Weights, block_lengths

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="Windows does not allow this")
needs_mpi = pytest.mark.skipif(WINDOWS and not shutil.which(MPIEXEC), reason="pip supplies no MPI for Windows")
TOPICS = "abcdefgh"
BOTH = ("hierarchical", "negative")
MODES = [
    *({"objective": o, "architecture": a} for o in ("negative", "hierarchical", BOTH) for a in ("skipgram", "cbow")),
    {"objective": "softmax", "solver": "sgd"},
    {"objective": "softmax", "architecture": "cbow"},
    {"objective": "softmax"},
]
every_mode = pytest.mark.parametrize("mode", MODES, ids=lambda mode: "-".join(map(str, mode.values())))


def topic_sentences(n, seed=0, topics=TOPICS):
    """Sentences of 12 words such as "c7", most of them from one topic."""
    generator = np.random.default_rng(seed)
    shares = 1 / np.arange(2, 22)
    ranks = generator.choice(20, (n, 12), p=shares / shares.sum())
    own = generator.integers(len(topics), size=(n, 1))
    topic = np.where(generator.random((n, 12)) < 0.1, generator.integers(len(topics), size=(n, 12)), own)
    return [[f"{topics[t]}{r}" for t, r in zip(*row, strict=True)] for row in zip(topic, ranks, strict=True)]


def topic_purity(vectors):
    """The share of each word's five nearest that are of its topic; an eighth by chance."""
    rankings = zip(vectors.words, vectors.neighbors(vectors.words, 5), strict=True)
    return np.mean([near[0] == word[0] for word, ranking in rankings for near, _ in ranking])


def same_weights(first, second):
    pairs = zip(first.contents()[0].values(), second.contents()[0].values(), strict=True)
    return all(np.array_equal(a, b) for a, b in pairs)


def matrices_of(weights):
    return [weights[name] for name in weights.spans]


def make_text(sentences, n_words, sample=0.0, window=5, shrink=True):
    ids = np.array([id for sentence in sentences for id in (*sentence, -1)], np.int32)
    return Text.build(ids, np.arange(n_words), np.bincount(ids[ids >= 0], minlength=n_words), sample, window, shrink)


def text_for(sentences, n_words, options):
    return make_text(sentences, n_words, options.sample, options.window, options.shrink_window)


def random_weights(n_words, options, seed=0, scale=1.0):
    """Weights whose logits have a spread of about scale ** 2, and float64 copies of their matrices."""
    weights = Weights(block_lengths(options, n_words), options.dim)
    generator = np.random.default_rng(seed)
    for matrix in matrices_of(weights):
        matrix[:] = generator.normal(0, scale / options.dim**0.25, matrix.shape)
    return weights, [matrix.astype(np.float64) for matrix in matrices_of(weights)]


def assert_same_changes(weights, before, expected, share=1e-4):
    """The kernel's changes are the reference's to a share of the largest, beyond float32's rounding of the weights."""
    for matrix, old, new in zip(matrices_of(weights), before, expected, strict=True):
        rounding = 2e-6 * max(np.abs(old).max(), np.abs(new).max())
        np.testing.assert_allclose(matrix - old, new - old, rtol=0, atol=share * np.abs(new - old).max() + rounding)
    assert not weights.rows[:, weights.dim :].any()
