import pickle
import unicodedata

import numpy as np
import pytest

import csg
from csg import reference
from csg.vectors.subwords import Ngrams, Subwords

STEMS = ["walk", "jump", "paint", "cook", "climb", "shout", "kick", "brush", "wash", "melt", "drift", "pull"]
ENDINGS = ["", "s", "ed", "ing", "er"]


@pytest.fixture(scope="module")
def plain():
    """Each word is its stem's vector plus its ending's, and noise."""
    generator = np.random.default_rng(0)
    stems, endings = generator.normal(size=(len(STEMS), 1, 24)), 0.5 * generator.normal(size=(len(ENDINGS), 24))
    matrix = (stems + endings).reshape(-1, 24) + 0.3 * generator.normal(size=(len(STEMS) * len(ENDINGS), 24))
    return csg.Vectors([stem + ending for stem in STEMS for ending in ENDINGS], matrix)


@pytest.fixture(scope="module")
def fitted(plain):
    return plain.with_subwords()


def test_an_unseen_word_is_the_mean_of_its_ngrams(fitted):
    rows = dict(zip(fitted.subwords.buckets.tolist(), fitted.subwords.matrix, strict=True))
    parts = [rows.get(bucket, np.zeros(24)) for bucket in reference.ngram_buckets("painters", 3, 6, 2_000_000)]
    np.testing.assert_allclose(fitted["painters"], np.mean(parts, axis=0), atol=1e-6)
    assert "painters" not in fitted
    assert len(fitted) == len(fitted.words) == 60


def test_only_the_buckets_in_use_are_held(fitted):
    used = {bucket for word in fitted for bucket in reference.ngram_buckets(word, 3, 6, 2_000_000)}
    assert fitted.subwords.buckets.tolist() == sorted(used)


def test_every_query_takes_unseen_words(fitted, tmp_path):
    ranking = fitted.most_similar("painters", topn=5)
    assert {word for word, _ in ranking} == {f"paint{ending}" for ending in ENDINGS}
    assert [word for word, _ in fitted.neighbors(["walk", "painters"], 5)[1]] == [word for word, _ in ranking]
    assert fitted.most_similar_cosmul("painters", topn=1)[0][0] == ranking[0][0]
    assert fitted.similarity("painters", ranking[0][0]) == pytest.approx(ranking[0][1], abs=1e-6)
    assert fitted.n_similarity(["painters"], ["paintt"]) > 0.7
    assert fitted.doesnt_match(["painters", "paint", "cookers", "paintt"]) == "cookers"
    assert np.array_equal(fitted[["walk", "painters", "cook"]], [fitted["walk"], fitted["painters"], fitted["cook"]])
    labels = csg.plot.word_map(fitted, ["painters"], topn=2).axes[0].texts
    assert labels[0].get_text() == "painters"


def test_many_unseen_words_match_one_at_a_time(fitted):
    words = [f"{STEMS[i % 12]}{i}" for i in range(40_000)]
    assert np.array_equal(fitted[words][::997], [fitted[word] for word in words[::997]])


@pytest.mark.parametrize("word", ["xyzzy", "", "</s>", 7, "\ud800"], ids=ascii)
def test_a_word_with_no_known_ngram_is_an_error(fitted, word):
    for query in (fitted.__getitem__, fitted.most_similar, lambda word: fitted.neighbors(["walk", word])):
        with pytest.raises(KeyError, match="none of its n-grams"):
            query(word)


def test_a_word_that_was_left_out_of_the_fit_comes_close(plain):
    kept = [word for word in plain if word != "climbing"]
    guess = csg.Vectors(kept, plain[kept]).with_subwords(smooth=False)["climbing"]
    assert {word for word, _ in plain.most_similar(guess, topn=5)} == {f"climb{ending}" for ending in ENDINGS}


def test_smoothing_can_be_left_out(plain, fitted):
    assert np.array_equal(plain.with_subwords((2, 4), 500, smooth=False).matrix, plain.matrix)
    assert np.abs(fitted.matrix - plain.matrix).max() > 0


@pytest.mark.parametrize("matrix", [np.zeros((2, 3)), np.ones((2, 3)), [[0, 0, 0], [1, 2, 3]], np.eye(2, 3) * 1e15])
def test_degenerate_vectors_stay_finite(matrix):
    vectors = csg.Vectors(["first", "firstly"], matrix).with_subwords()
    assert np.isfinite(vectors.matrix).all()
    assert np.isfinite(vectors.subwords.matrix).all()


@pytest.mark.parametrize(
    ("words", "arguments", "message"),
    [
        (["a", 7], (), "7 is an integer"),
        (["a", "b"], ((4, 3),), "longest subword"),
        (["a", "b"], (3,), "shortest, longest"),
        (["a", "b"], (False,), "shortest, longest"),
        (["a", "b"], (True, 0), "buckets"),
    ],
)
def test_bad_requests(words, arguments, message):
    with pytest.raises(ValueError, match=message):
        csg.Vectors(words, np.eye(2)).with_subwords(*arguments)


def test_buckets_must_rise_and_be_in_range():
    for buckets in ([2, 1], [1, 9], [-1, 0], [1]):
        with pytest.raises(ValueError, match="do not fit"):
            Subwords(Ngrams(3, 6, 9), np.array(buckets, np.int32), np.ones((2, 3), np.float32))


@pytest.mark.parametrize("how", [{}, {"mmap": True}, {"limit": 3}], ids=str)
def test_the_native_file_and_pickles_hold_them(fitted, tmp_path, how):
    fitted.save(tmp_path / "v.safetensors")
    loaded = pickle.loads(pickle.dumps(csg.Vectors.load(tmp_path / "v.safetensors", **how)))
    assert np.array_equal(loaded[["walk", "painters"]], fitted[["walk", "painters"]])


def test_sharing_a_bucket_does_not_make_an_ngram_known(plain, tmp_path):
    plain.with_subwords(buckets=50).save(tmp_path / "v.safetensors")
    crowded = csg.Vectors.load(tmp_path / "v.safetensors", limit=9)
    assert crowded["painters"].any()
    with pytest.raises(KeyError, match="none of its n-grams"):
        crowded["здравствуйте"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_decomposed_query_is_found(form):
    vectors = csg.Vectors([unicodedata.normalize(form, "한국어"), "other"], np.eye(2)).with_subwords()
    assert vectors.most_similar(unicodedata.normalize("NFD", "한국어는"))[0][0] == vectors.words[0]
