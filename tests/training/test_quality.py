"""A floor under the quality of every objective, on real text and with real workers.

The text is the standard library's prose. The score is the share of words whose plural is among their ten nearest,
which is 1% by chance; and replicas must also come close to the loss that one worker reaches.
"""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from support import MPIEXEC, needs_mpi

import csg
from csg import _kernels
from csg.demo import standard_library_text

WORKERS = 8
SHARED = {"dim": 32, "max_vocab": 1000, "epochs": 8, "sample": 1e-3}
# The options, and the floor: about three quarters of the usual score, since the text changes with Python's version.
CASES = {
    "negative": ({}, 0.45),
    "negative-cbow": ({"architecture": "cbow"}, 0.45),
    "subwords": ({"subwords": True}, 0.8),
    "subwords-cbow": ({"subwords": True, "architecture": "cbow"}, 0.8),
    "hierarchical": ({"objective": "hierarchical"}, 0.45),
    "hierarchical-cbow": ({"objective": "hierarchical", "architecture": "cbow"}, 0.45),
    "softmax": ({"objective": "softmax", "solver": "sgd", "epochs": 2}, 0.35),
    "softmax-cbow": ({"objective": "softmax", "architecture": "cbow", "epochs": 2, "learning_rate": 0.1}, 0.35),
    "counts": ({"objective": "softmax"}, 0.6),
}
OVER_MPI = [case for case in CASES if case != "counts"]
SCRIPT = f"""
import sys, csg
from mpi4py import MPI
for case, options in { {case: SHARED | CASES[case][0] for case in OVER_MPI}!r}.items():
    model = csg.train(csg.Corpus.load("corpus"), comm=MPI.COMM_WORLD, threads=1, **options)
    if MPI.COMM_WORLD.rank == 0:
        model.save(case)
"""


@cache
def corpus():
    return csg.Corpus(standard_library_text(), lowercase=True, tokenizer="words")


def train(case, **how):
    return csg.train(corpus(), **SHARED | CASES[case][0], **how)


@cache
def alone(case):
    return train(case, threads=1)


@pytest.fixture(scope="module")
def from_ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    corpus().save(folder / "corpus")
    subprocess.run([MPIEXEC, "-n", str(WORKERS), sys.executable, "-c", SCRIPT], cwd=folder, check=True, timeout=900)
    return folder


def check(case, model):
    vectors = model.vectors
    words = [word for word in vectors.words if len(word) > 3 and f"{word}s" in vectors]
    found = [f"{word}s" in dict(near) for word, near in zip(words, vectors.neighbors(words, 10), strict=True)]
    assert len(words) > 50
    assert np.mean(found) > CASES[case][1]
    assert model.loss(corpus()) < 1.02 * alone(case).loss(corpus())


@pytest.mark.parametrize("case", CASES)
def test_one_worker(case):
    assert alone(case).plan.workers == 1
    check(case, alone(case))


@pytest.mark.parametrize("deterministic", [False, True], ids=["lock-free", "deterministic"])
@pytest.mark.parametrize("case", CASES)
def test_eight_threads(case, deterministic):
    model = train(case, threads=WORKERS, deterministic=deterministic)
    assert model.plan.workers == WORKERS
    check(case, model)


def test_two_seeds_agree_on_a_short_text_as_well_with_replicas_as_without():
    words = [word for sentence in corpus().sentences() for word in sentence][:100_000]
    text = [words[i : i + 50] for i in range(0, len(words), 50)]
    options = {"dim": 32, "window": 4, "negative": 15, "epochs": 5, "sample": 1e-3, "learning_rate": 0.025}

    def shared_neighbours(threads):
        models = [csg.train(text, **options, threads=threads, seed=seed) for seed in (0, 1)]
        assert models[0].plan.workers == threads
        both = zip(*(model.vectors.neighbors(model.vectors.words, 10) for model in models), strict=True)
        return np.mean([len(dict(first).keys() & dict(second).keys()) for first, second in both])

    assert shared_neighbours(2) > 0.82 * shared_neighbours(1)


@needs_mpi
@pytest.mark.parametrize("case", OVER_MPI)
def test_eight_ranks(case, from_ranks):
    model = csg.load(from_ranks / case)
    assert (model.plan.ranks, model.plan.workers) == (WORKERS, 1)
    check(case, model)


def test_a_plain_sum_for_the_merge_falls_through_the_floor(monkeypatch):
    def add_up(rows, private, touched, slots, copies):
        before = rows.copy()
        for bits, places, own in zip(touched, slots, copies, strict=True):
            changed = np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little"))
            rows[changed] += own[places[changed]] - before[changed]
        touched[:] = 0

    monkeypatch.setattr(_kernels.simd.merge, "merge_replicas", add_up)
    with pytest.raises((AssertionError, ValueError), match=r"assert|diverged"):
        check("negative", train("negative", threads=WORKERS))


@pytest.mark.parametrize("case", ["negative", "hierarchical"])
@pytest.mark.parametrize("window", [5, 15])
def test_four_times_the_default_rate_stays_stable(case, window):
    usual, fast = (train(case, window=window, learning_rate=rate, threads=1) for rate in (0.025, 0.1))
    assert fast.loss(corpus()) < 1.05 * usual.loss(corpus())
