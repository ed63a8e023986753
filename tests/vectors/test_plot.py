import itertools

import numpy as np
import pytest
from matplotlib import font_manager

import csg


def test_labels_stay_text_and_never_overlap(tmp_path):
    words = ["<script>", r"$\notmath$", "a\nb", *(f"word{i}" for i in range(57))]
    matrix = np.repeat(np.random.default_rng(0).normal(size=(3, 5)), 20, axis=0)
    figure = csg.plot.word_map(csg.Vectors(words, matrix), [words[0], words[20], words[40]], 19, tmp_path / "map.svg")
    figure.draw_without_rendering()
    labels = figure.axes[0].texts
    assert {label.get_text() for label in labels} == {word.replace("\n", r"\n") for word in words}
    assert not any(a.overlaps(b) for a, b in itertools.combinations([t.get_window_extent() for t in labels], 2))
    assert "<script>" not in (tmp_path / "map.svg").read_text()


def test_a_missing_font_is_named(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.raises(ValueError, match="Noto Sans CJK"):
        csg.plot.word_map(csg.Vectors(["北京", "a"], np.eye(2)), "a")


def test_loss_curve(sentences):
    history = csg.train(sentences, dim=4).history
    assert csg.plot.loss_curve(history).axes[0].lines[0].get_ydata().tolist() == [record.loss for record in history]
