import numpy as np
import pytest
from support import every_mode, topic_purity, topic_sentences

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


@pytest.fixture(scope="module")
def counted(sentences):
    return csg.train(sentences, objective="softmax", dim=16, sample=0)


def cosines(vectors, words):
    units = vectors[words] / np.linalg.norm(vectors[words], axis=1, keepdims=True)
    return units @ units.T


@every_mode
def test_words_that_the_text_lacks_keep_their_vectors_and_are_still_predicted(sentences, mode):
    old = csg.train(sentences, dim=16, sample=0, epochs=3, **mode)
    new = csg.train(topic_sentences(3000, 1, "axy"), init=old, epochs=3)
    absent = [word for word in old.words if word[0] != "a"]
    assert np.array_equal(new.vectors[absent], old.vectors[absent])
    if old.tree is None:  # the nodes of a tree are shared by all words
        rows = [new.vectors.index[word] for word in absent]
        for word in absent:
            before, after = (model.predict_context(word)[rows] for model in (old, new))
            assert after / after.sum() == pytest.approx(before / before.sum(), rel=1e-4)
        assert np.median([new.predict_context(word)[rows].sum() for word in absent]) > 0.3


@pytest.mark.parametrize("kind", ["model", "vectors"])
def test_words_that_the_text_barely_has_keep_their_geometry(counted, kind):
    rare = [word for word in counted.words if word[0] != "a"]
    text = topic_sentences(3000, 1, "ax") + [[word, "a0"] for word in rare]
    new = csg.train(text, init=counted if kind == "model" else counted.vectors, objective="softmax", sample=0)
    assert np.abs(cosines(new.vectors, rare) - cosines(counted.vectors, rare)).mean() < 0.1


@every_mode
def test_frozen_and_absent_words_keep_a_blends_vectors_under_any_objective(counted, mode):
    new = csg.train(topic_sentences(2000, 1, "abx"), init=counted, freeze=["a0"], epochs=2, **mode)
    assert np.array_equal(new.vectors[["a0", "c0"]], counted.vectors[["a0", "c0"]])
    assert new.vectors.most_similar("a0", topn=1)[0][0][0] == "a"


def test_the_solver_is_inherited_while_it_applies(sentences):
    old = csg.train(sentences[:200], objective="softmax", batch_size=1, dim=4, epochs=1)
    solvers = [
        csg.train(sentences[:200], init=init, epochs=1, **more).options.solver
        for init, more in [
            (old, {}),
            (old, {"objective": "softmax"}),
            (old, {"solver": "counts"}),
            (csg.train(sentences, dim=4), {"objective": "softmax"}),
        ]
    ]
    assert solvers == ["sgd", "sgd", "counts", "counts"]


def test_new_words_leave_the_trees_predictions_alone(sentences):
    old = csg.train(sentences, objective="hierarchical", dim=16, sample=0)
    for rate, rise in [(1e-6, 0.005), (None, 0.05)]:
        new = csg.train([["a0", "new", "newer", "a1"]] * 6, init=old, learning_rate=rate)
        assert new.loss(sentences) == pytest.approx(old.loss(sentences), rel=rise)
    assert new.predict_context("a0").sum() == pytest.approx(1)


def test_integers_and_their_text_are_one_word(tmp_path):
    walks = np.random.default_rng(0).integers(50, size=(400, 20))
    model = csg.train(walks, dim=8)
    model.vectors.save(tmp_path / "nodes.txt")
    assert csg.train(walks, init=csg.Vectors.load(tmp_path / "nodes.txt")).words == model.words
    lines = [" ".join(map(str, walk)) + " 50 007" for walk in walks]
    assert csg.train(lines, init=model).words == [*model.words, 50, "007"]
    assert model.loss(walks.astype(str)) == model.loss(walks)


def test_both_spellings_of_a_word_are_one():
    old = csg.train([["cafe\u0301", "noir"]] * 9, sample=0)
    assert csg.train(["café noir"] * 9, init=old).words == old.words


def test_init_that_shares_no_word_is_refused(sentences):
    with pytest.raises(ValueError, match=r"init shares no word.*'A0'.*lowercase"):
        csg.train(sentences, init=csg.Vectors(["A0"], np.ones((1, 4))))


def test_words_that_came_without_counts_are_still_predicted(sentences):
    old = csg.train(sentences, dim=16, sample=0)
    arrays = old.words, old.input_vectors, old.output_vectors
    new = csg.train(topic_sentences(300, 1, "ax"), init=csg.Model.from_arrays(*arrays, objective="negative"), sample=0)
    assert {word[0] for word, _ in new.predict_context("f0", 5)} == {"f"}
    counted = csg.Model.from_arrays(*arrays, counts=old.counts, objective="negative")
    assert np.array_equal(counted.predict_context("f0"), old.predict_context("f0"))


@every_mode
def test_long_imported_vectors_are_a_good_start(sentences, mode):
    words = [*sorted({word for row in sentences for word in row}), "absent"]
    init = csg.Vectors(words, np.random.default_rng(0).normal(0, 5, (len(words), 16)))
    first = csg.train(sentences, init=init, sample=0, epochs=3, **mode)
    again = csg.train(sentences, init=first, epochs=1)
    assert first.plan.input_scale > 1
    assert np.array_equal(again.vectors["absent"], init["absent"])
    assert again.loss(sentences) < 1.05 * csg.train(sentences, dim=16, sample=0, epochs=3, **mode).loss(sentences)


def test_a_fixed_vocabulary_is_trained_in_parts(sentences):
    model = start = csg.untrained(sentences, dim=16, sample=0)
    for part in (sentences[:3000] + [["x", "y"]] * 9, sentences[3000:]):
        model = csg.train(part, init=model, update_vocabulary=False)
    assert (model.words, model.counts.tolist()) == (start.words, start.counts.tolist())
    assert topic_purity(start.vectors) < 0.3 < 0.97 < topic_purity(model.vectors)


def test_new_words_do_not_take_over_the_predictions_of_absent_ones(sentences):
    old = csg.train(sentences, objective="hierarchical", dim=32, sample=0)
    new = csg.train(topic_sentences(3000, 1, "abx"), init=old)
    for topic in "cdefgh":
        assert new.predict_context(f"{topic}0")[[word[0] == topic for word in new.words]].sum() > 0.25


def test_an_untrained_model_keeps_a_blend(counted):
    text = topic_sentences(1000, 1, "xy")
    new = csg.train(text, init=csg.untrained(text, init=counted), update_vocabulary=False)
    assert np.array_equal(new.vectors[counted.words], counted.vectors.matrix)
