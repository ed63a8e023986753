import numpy as np
import pytest
from support import topic_purity, topic_sentences

import csg


@pytest.mark.parametrize(
    "mode",
    [{}, {"architecture": "cbow"}, {"objective": "hierarchical"}, {"objective": "softmax"}],
    ids=str,
)
def test_new_text_grows_the_model(sentences, mode):
    old = csg.train(sentences, dim=16, sample=0, epochs=3, **mode)
    kept, new_text = old.input_vectors.copy(), topic_sentences(3000, 1, "abxy")
    new = csg.train(new_text, init=old, freeze=["a1", "b2"], epochs=3)
    assert new.options.objective == old.options.objective
    assert new.words[:160] == old.words
    assert {word[0] for word in new.words[160:]} == {"x", "y"}
    assert new.counts.sum() == 72_000 + 36_000
    unchanged = {word for word, a, b in zip(old.words, kept, new.input_vectors, strict=False) if np.array_equal(a, b)}
    assert unchanged == {"a1", "b2"} | {word for word in old.words if word[0] not in "ab"}
    assert np.array_equal(new.vectors["a1"], old.vectors["a1"])
    assert np.array_equal(old.input_vectors, kept)
    assert topic_purity(new.vectors) > 0.9


def test_the_tree_and_its_nodes_carry_over_on_the_same_words(sentences):
    old = csg.train(sentences, dim=8, objective=("hierarchical", "negative"))
    new = csg.train(sentences[:500], init=old, learning_rate=1e-9, epochs=1)
    assert new.loss(sentences[:50], sample=0) == pytest.approx(old.loss(sentences[:50], sample=0), rel=0.02)
    np.testing.assert_allclose(new.node_vectors, old.node_vectors, atol=1e-5)


def test_imported_vectors_and_max_vocab(sentences):
    vectors = csg.Vectors(["unseen", "a0"], np.full((2, 7), 0.1))
    model = csg.train(sentences, init=vectors, max_vocab=10)
    assert (model.words[:2], len(model.words), model.options.dim) == (["unseen", "a0"], 10, 7)
    assert np.array_equal(model.vectors["unseen"], vectors["unseen"])
    with pytest.raises(ValueError, match="dim=9"):
        csg.train(sentences, init=vectors, dim=9)
    with pytest.raises(KeyError, match="a1"):
        csg.train(sentences, init=vectors, freeze=["a1"])


def test_further_text_is_read_the_same_way(tmp_path):
    csg.train(["Red, green; BLUE."] * 9, tokenizer="words", lowercase=True, sample=0).save(tmp_path / "m")
    model = csg.load(tmp_path / "m")
    assert model.loss(["RED! Green"]) == model.loss([["red", "green"]])
    assert csg.train(["Pink, RED."] * 9, init=model).words == ["red", "green", "blue", "pink"]
