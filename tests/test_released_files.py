"""Files written by format version 1, which every later version must open whole. Never write these again."""

import shutil
from pathlib import Path

import pytest

import csg

DATA = Path(__file__).parent / "data"
TEXT = ["the cat sat on the mat", "the dog sat on the log"] * 20
OPTIONS = {"objective": ("hierarchical", "negative"), "dim": 3, "epochs": 4, "sample": 0, "threads": 1}
CHANCES = [0.306929, 0.213792, 0.189723, 0.078233, 0.058585, 0.083659, 0.069078]


def test_model():
    model = csg.load(DATA / "v1-model.safetensors")
    assert (model.words[:3], model.counts[:3].tolist(), len(model.history)) == (["the", "sat", "on"], [80, 40, 40], 4)
    assert model.options == csg.Options(**OPTIONS)
    assert model.predict_context("cat") == pytest.approx(CHANCES, abs=1e-5)


def test_checkpoint_resumes(tmp_path):
    path = shutil.copy(DATA / "v1-checkpoint.safetensors", tmp_path)
    assert len(csg.load(path).history) == 2
    assert csg.train(TEXT, checkpoint=path, **OPTIONS).predict_context("cat") == pytest.approx(CHANCES, abs=1e-3)


def test_corpus():
    assert list(csg.Corpus.load(DATA / "v1-corpus.safetensors").sentences()) == [line.split() for line in TEXT]
