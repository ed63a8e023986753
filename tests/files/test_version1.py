"""Files written by format version 1, which every later version must open whole. Never write these again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from support import same_weights

import csg
from csg.compat.gensim import Word2Vec
from csg.training import planning
from csg.training.solvers import softmax_sgd

DATA = Path(__file__).parent.parent / "data"
TEXT = ["the cat sat on the mat", "the dog sat on the log"] * 20
OPTIONS = {"objective": ("hierarchical", "negative"), "dim": 3, "epochs": 4, "sample": 0, "threads": 1}
CHANCES = [0.306929, 0.213792, 0.189723, 0.078233, 0.058585, 0.083659, 0.069078]


def test_model():
    model = csg.load(DATA / "v1-model.safetensors")
    assert (model.words[:3], model.counts[:3].tolist(), len(model.history)) == (["the", "sat", "on"], [80, 40, 40], 4)
    assert {name: getattr(model.options, name) for name in OPTIONS} == OPTIONS
    assert model.predict_context("cat") == pytest.approx(CHANCES, abs=1e-5)


def test_checkpoint_resumes(tmp_path):
    path = shutil.copy(DATA / "v1-checkpoint.safetensors", tmp_path)
    assert len(csg.load(path).history) == 2
    assert csg.train(TEXT, checkpoint=path, **OPTIONS).predict_context("cat") == pytest.approx(CHANCES, abs=1e-2)


def test_corpus():
    assert list(csg.Corpus.load(DATA / "v1-corpus.safetensors").sentences()) == [line.split() for line in TEXT]


def sentences(n, topics="abcd", state=1):
    """Ten words of one topic each, from a generator that no library can change."""
    draws = [state := state * 48271 % (2**31 - 1) for _ in range(10 * n)]
    return [[f"{topics[i % len(topics)]}{d % 81 // 9 * (d % 9) // 6}" for d in draws[10 * i :][:10]] for i in range(n)]


RUNS = {
    "negative": {"seed": 3, "threads": 2},
    "cbow": {"architecture": "cbow", "threads": 2, "deterministic": True, "lowercase": True},
    "hierarchical": {"objective": "hierarchical", "learning_rate": 0.02},
    "both": {"objective": ("hierarchical", "negative"), "epochs": 3},
    "counts": {"objective": "softmax"},
    "softmax-sgd": {"objective": "softmax", "solver": "sgd", "window": 12},
    "softmax-cbow": {"objective": "softmax", "architecture": "cbow", "learning_rate": (0.01, 0.001)},
}
# What that release ran, in each of these calls: the first rate, the epochs, the units in each, and the batch.
SCHEDULES = {
    "negative": (0.025, 5, 65, None),
    "cbow": (0.05, 5, 65, None),
    "hierarchical": (0.02, 5, 65, None),
    "both": (0.025, 3, 65, None),
    "counts": (0.05, 15, 50, 44),
    "softmax-sgd": (0.25 / 11, 5, 1032, 53),
    "softmax-cbow": (0.01, 5, 1032, 222),
    "further": (0.025, 5, 33, None),
    "imported": (0.05, 15, 50, 33),
}


def file(name):
    return DATA / "v1" / f"{name}.safetensors"


def call(name):
    """The corpus and options that made the model `name`, and its checkpoint, which is in the second epoch."""
    if name in RUNS:
        return sentences(12_000), {"dim": 6, "sample": 0.02, **RUNS[name]}
    more = {"init": csg.load(file("both")), "freeze": ["a0"]}
    if name == "imported":
        more = {"init": csg.Vectors.load(file("vectors")), "objective": "softmax"}
    return sentences(6000, "abx", 2), {"dim": 6, "sample": 0.02, **more}


@pytest.mark.parametrize("name", SCHEDULES)
def test_every_objective_opens_whole_and_saves_again(name, tmp_path):
    model, raw = csg.load(file(name)), safetensors.numpy.load_file(file(name))
    assert np.array_equal(model.vectors.matrix, raw.get("vectors", raw["input_vectors"]))
    for part in raw.keys() & {"input_vectors", "output_vectors", "node_vectors", "counts"}:
        assert np.array_equal(getattr(model, part), raw[part])
    assert model.options.epochs == len(model.history) == SCHEDULES[name][1]
    assert model.loss(call(name)[0]) == pytest.approx(model.history[-1].loss, rel=0.03)
    model.save(tmp_path / "m")
    again = csg.load(tmp_path / "m")
    assert same_weights(again, model)
    assert (again.options, again.history, again.report) == (model.options, model.history, model.report)
    assert np.array_equal(again.predict_context("a1"), model.predict_context("a1"))


@pytest.mark.parametrize("name", SCHEDULES)
def test_every_checkpoint_resumes_on_its_own_schedule_whatever_todays_defaults(name, tmp_path, monkeypatch):
    for constant in ("SGD_EPOCHS", "SKIPGRAM_RATE", "CBOW_RATE", "RATE_FALL", "COUNTS_EPOCHS", "COUNTS_RATE"):
        monkeypatch.setattr(planning, constant, 2 * getattr(planning, constant))
    monkeypatch.setattr(softmax_sgd, "STEADY_PULL", 0.1)
    path, (text, options) = shutil.copy(file(f"{name}-checkpoint"), tmp_path), call(name)
    before, unbroken = csg.load(path), csg.load(file(name))
    with pytest.raises(ValueError, match="another run"):
        csg.train(text, checkpoint=path, **options | {"init": before, "freeze": ["b0"]})
    for _ in range(2):  # the second finds it finished, in today's format
        model = csg.train(text, checkpoint=path, **options)
        (first, last), plan = model.options.learning_rate, model.plan
        assert (first, plan.epochs, plan.units_per_epoch, plan.batch_size) == pytest.approx(SCHEDULES[name])
        assert last == pytest.approx(0.001 if name == "softmax-cbow" else first / 250)
        assert (model.options.deterministic, model.history[0]) == (name == "cbow", before.history[0])
        assert model.loss(text) == pytest.approx(unbroken.loss(text), rel=0.02)


def test_a_model_of_the_gensim_layer():
    model = Word2Vec.load(file("gensim"))
    assert (model.hs, model.corpus_count, model.syn1.shape) == (1, 500, (44, 6))
    assert model.train(sentences(500), epochs=1)[1] == 5000
