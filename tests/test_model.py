import pickle

import numpy as np
import pytest
import safetensors.numpy
from support import every_mode, same_weights

import csg
from csg import reference


@pytest.mark.parametrize("objective", ["negative", "softmax", "hierarchical", ("hierarchical", "negative")], ids=str)
def test_a_saved_model_comes_back_whole(sentences, tmp_path, objective):
    model = csg.train(sentences, objective=objective, dim=5, epochs=2, learning_rate=(0.02, 0.001), lowercase=True)
    model.save(tmp_path / "m")
    for copy in (csg.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert same_weights(copy, model)
        for name in ("words", "options", "plan", "reading", "history", "report"):
            assert getattr(copy, name) == getattr(model, name)
        assert np.array_equal(copy.counts, model.counts)
        assert np.array_equal(copy.predict_context("a0"), model.predict_context("a0"))
    assert np.array_equal(csg.Vectors.load(tmp_path / "m").matrix, model.vectors.matrix)
    assert np.array_equal(safetensors.numpy.load_file(tmp_path / "m")["output_vectors"], model.output_vectors)


def test_softmax_loss_is_the_exact_cross_entropy(simd):
    inputs, outputs = np.random.default_rng(0).normal(size=(2, 4, 3))
    model = csg.Model.from_arrays("abcd", inputs, outputs)
    examples = [([c], context) for row in ([0, 1, 1, 3], [2, 0]) for c, context in reference.windows(row, 2)]
    expected = reference.softmax_step(inputs, outputs, examples, 0) / 12
    assert model.loss(["a b unknown b d", "c a", "d"], window=2, shrink_window=False) == pytest.approx(
        expected, rel=1e-6
    )
    with pytest.raises(ValueError, match="no two of the model's words"):
        model.loss(["x y a"])


def test_a_function_tokenizer_is_remembered_but_not_saved(tmp_path):
    model = csg.train(["a-b"] * 9, tokenizer=lambda line: line.split("-"), sample=0)
    model.save(tmp_path / "m")
    assert model.loss(["a-b"]) == csg.load(tmp_path / "m").loss([["a", "b"]])
    with pytest.raises(ValueError, match="was a function"):
        csg.load(tmp_path / "m").loss(["a-b"])


def test_from_arrays_checks_its_arrays():
    for words, outputs, message in [
        ("ab", [[1, 2]], "both be"),
        ("aa", [[1], [2]], "'a'"),
        ("ab", [[1], [np.nan]], "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            csg.Model.from_arrays(words, [[1], [2]], outputs)


@every_mode
def test_recommendations_belong_with_the_basket(sentences, mode):
    model = csg.train(sentences, dim=16, **mode)
    ranking, other, popular = model.recommend([["a0", "a3"], {"c2"}, []], topn=4)
    assert [item for item, _ in model.recommend(["a0", "a3"], 4)] == [item for item, _ in ranking]
    assert {item[0] for item, _ in ranking} == {"a"}
    assert not {"a0", "a3"} & set(dict(ranking))
    assert other[0][0] == model.recommend("c2")[0][0] == "c0"
    assert [item for item, _ in popular] == model.words[:4]
    with pytest.raises(KeyError):
        model.recommend(["a0", "unheard"])
