import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csg
from csg.corpus import Reading, documents
from csg.corpus.phrases import Phrases


@pytest.fixture(scope="module")
def model(sentences):
    lines = [" ".join(row).replace("a3", "New York,").replace("b4", "King.") for row in sentences[:3000]]
    lines = [line + " the End." for line in lines]
    return csg.train(csg.Corpus(lines, lowercase=True).with_phrases(threshold=0.9), dim=16, epochs=2)


@pytest.fixture(scope="module", params=["trained", "model file", "vector file", "pickle", "subset"])
def vectors(request, model, tmp_path_factory):
    path = tmp_path_factory.mktemp("documents") / "v.safetensors"
    (model if request.param == "model file" else model.vectors).save(path)
    return {
        "trained": model.vectors,
        "pickle": pickle.loads(pickle.dumps(model.vectors)),
        "subset": model.vectors.subset(model.words),
    }.get(request.param) or csg.Vectors.load(path, limit=999)


def test_text_and_queries_are_read_as_the_corpus_was(vectors):
    assert vectors.tokenize('"New York\'s" KING,\nin New York.') == ["new", "york's", "king", "in", "new_york"]
    assert np.array_equal(vectors[["King", "New York", "king!"]], vectors[["king", "new_york", "king"]])
    assert vectors.most_similar("New York") == vectors.most_similar("new_york")
    assert "King" not in vectors
    with pytest.raises(KeyError, match="'King Kong' is not"):
        vectors["King Kong"]


def test_the_mean_and_sif(vectors, model):
    words = ["king", "new_york", "a0", "a0"]
    weights = 1e-3 / (1e-3 + model.counts[[vectors.index[word] for word in words]] / model.counts.sum())
    for weighting, factors in (("mean", None), ("sif", weights)):
        found = vectors.embed(
            ["King, New York a0 unheard a0", "", "unheard", ["King", "new", "york", "a0", "a0"]], weighting
        )
        np.testing.assert_allclose(found[[0, 3]], [np.average(vectors[words], 0, factors)] * 2, atol=1e-6)
        assert not found[1:3].any()


@pytest.mark.parametrize(
    "reading", [{"tokenizer": t} for t in ("whitespace", "prose", "words", "chinese", str.split)] + [{"separator": ","}]
)
def test_every_text_gets_its_own_row(reading, monkeypatch):
    monkeypatch.setattr(documents, "BATCH_SIZE", 40)
    vectors = csg.Vectors(["a", "b", "北京"], np.eye(3)).remembering(csg.corpus.Reading(**reading), None)

    @given(st.lists(st.lists(st.sampled_from(["a", "b", "北京", " ", " ", ",", "\n", "\r", "é", "\x85"])).map("".join)))
    def check(texts):
        tokens = [[token for token in vectors.tokenize(text) if token in vectors] for text in texts]
        expected = np.array([vectors[row].sum(axis=0) / max(len(row), 1) for row in tokens]).reshape(-1, 3)
        for given_as in (texts, iter(texts)):
            np.testing.assert_allclose(vectors.embed(given_as), expected, atol=1e-6)

    check()


def test_subwords_stand_in_for_unseen_words(model):
    vectors = model.vectors.with_subwords()
    np.testing.assert_allclose(vectors.embed(["Kings zzzz"])[0], vectors["kings"], atol=1e-6)
    assert np.array_equal(vectors["Kings"], vectors["kings"])


def test_a_text_that_names_a_file_is_text_and_bad_ones_are_named(vectors):
    assert not vectors.embed([__file__]).any()
    with pytest.raises(TypeError, match=r"\[text\]"):
        vectors.embed("king")
    with pytest.raises(ValueError, match="text 1: "):
        vectors.embed(["king", None])


def test_suggestions():
    vectors = csg.Vectors(["relieve", "receive", "recipe", "Paris", "receives", 1234], np.eye(6))
    assert vectors.suggest("recieve", 3) == ["relieve", "receive", "recipe"]
    assert (vectors.suggest("PARIS"), vectors.suggest("1243"), vectors.suggest("xyz")) == (["Paris"], [1234], [])
    with pytest.raises(KeyError) as caught:
        vectors["recieve"]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_subset(model):
    part = model.vectors.subset(["King", "a0", "king"])
    assert part.words == ["king", "a0"]
    assert np.array_equal(part.matrix, model.vectors[part.words])
    assert part.counts.tolist() == [model.counts[model.vectors.index[word]] for word in part]
    assert model.vectors.with_subwords().subset(["kings"], subwords=False).subwords is None
    with pytest.raises(KeyError):
        model.vectors.subset(["unheard"])


@pytest.mark.parametrize(("dtype", "error", "share"), [("float16", 2**-11, 0.53), ("int8", 1 / 254, 0.3)])
def test_narrow_files(tmp_path, dtype, error, share):
    matrix = np.random.default_rng(0).normal(size=(500, 100)) * np.arange(500)[:, None]
    vectors, path = csg.Vectors([f"word{i}" for i in range(500)], matrix).with_subwords(), tmp_path / "v.safetensors"
    vectors.save(path)
    whole = path.stat().st_size
    vectors.save(path, dtype=dtype)
    assert path.stat().st_size < share * whole
    loaded = csg.Vectors.load(path)
    for found, wanted in ((loaded.matrix, vectors.matrix), (loaded.subwords.matrix, vectors.subwords.matrix)):
        assert np.all(np.abs(found - wanted) <= 1.001 * error * np.abs(wanted).max(axis=1, keepdims=True))


def test_narrowing_refuses_what_it_cannot_hold(tmp_path):
    with pytest.raises(ValueError, match="cannot hold"):
        csg.Vectors(["a"], [[1e6]]).save(tmp_path / "v.safetensors", dtype="float16")
    with pytest.raises(ValueError, match="has no int8"):
        csg.Vectors(["a"], [[1]]).save(tmp_path / "v.txt", dtype="int8")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("has_counts", [True, False])
def test_a_subset_weighs_its_words_as_the_whole_did(has_counts, tmp_path):
    whole = csg.Vectors([f"w{i}" for i in range(500)], np.random.default_rng(0).normal(size=(500, 4)))
    whole.remembering(None, 5000 // np.arange(1, 501) if has_counts else None).save(tmp_path / "whole.safetensors")
    whole.subset(["w90", "w7", "w0"]).save(tmp_path / "part.safetensors")
    for part in (
        csg.Vectors.load(tmp_path / "part.safetensors"),
        csg.Vectors.load(tmp_path / "whole.safetensors", limit=91),
    ):
        assert np.array_equal(part.embed(["w0 w7 w90"], "sif"), whole.embed(["w0 w7 w90"], "sif"))


def test_items_with_spaces_are_found_in_any_case_and_padding_is_skipped():
    model = csg.train([["Whole Milk", "Eggs"], ["Beer", "Crisps"]] * 200, lowercase=True, window="all")
    assert model.recommend(["Whole Milk", -1], 1)[0][0] == "eggs"
    assert csg.train([["beer", "eggs"]], init=model, window=5).options.shrinks


def test_other_cases_are_suggested_first():
    vectors = csg.Vectors(["nasal", "NASA", "iPhone", "ÉTÉ"], np.ones((4, 1)))
    assert list(map(vectors.suggest, ["nasa", "IPHONE", "été"])) == [["NASA", "nasal"], ["iPhone"], ["ÉTÉ"]]


def test_pickling_keeps_all_but_a_lambda():
    vectors = csg.train(["a b c"] * 9, tokenizer=lambda line: line.split(), lowercase=True).vectors
    vectors.note, answers = "mine", [vectors.most_similar("a") for _ in range(9)]
    again = pickle.loads(pickle.dumps(vectors))
    assert (again.note, again.matrix.flags.writeable, [again.most_similar("A")] * 9) == ("mine", False, answers)
    with pytest.raises(ValueError, match="lists of tokens"):
        again.embed(["a b"])


def test_what_would_become_zeros_is_refused(tmp_path):
    vectors = csg.Vectors(["a", "b"], [[1, 0], [1e-9, 2e-9]])
    with pytest.raises(TypeError, match="two dimensions"):
        vectors.embed(np.array([["a b"], ["b a"]]))
    with pytest.raises(ValueError, match="would lose a vector"):
        vectors.save(tmp_path / "v.safetensors", dtype="float16")


def test_a_subset_does_not_join_the_phrases_that_it_dropped():
    whole = csg.Vectors(["a", "b", "c", "a_b", "b_c", "a_b_c"], np.eye(6))
    whole.remembering(Reading(phrases=Phrases(([("a", "b"), ("b", "c")], [("a_b", "c")]))), None)
    assert whole.subset(["a", "b", "c"]).tokenize("a b c") == ["a", "b", "c"]
    assert whole.subset(["b", "c", "a_b_c"]).tokenize("a b c b c") == ["a_b_c", "b", "c"]
