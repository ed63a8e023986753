"""The layer's KeyedVectors, beside gensim's."""

import io
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from csg.compat.gensim import utils
from csg.compat.gensim.models import KeyedVectors
from csg.vectors.evaluation import p_value

gensim = pytest.importorskip("gensim")

WORDS, MATRIX = [f"w{i}" for i in range(30)], np.random.default_rng(0).normal(size=(30, 6)).astype(np.float32)


def filled(kind=KeyedVectors):
    keyed = kind(6)
    keyed.add_vectors(WORDS, MATRIX)
    return keyed


@pytest.mark.parametrize(
    "query",
    [
        lambda v: v.distances("w1"),
        lambda v: v.distances(MATRIX[2], ["w1", 4]),
        lambda v: [v.rank("w1", "w9"), *map(v.get_index, v.closer_than("w1", "w9"))],
        lambda v: v.get_index(v.most_similar_to_given("w1", WORDS[2:])),
        lambda v: v.relative_cosine_similarity("w1", "w2", 3),
        lambda v: [(score, v.get_index(word)) for score, word in v.rank_by_centrality(WORDS[:5])],
        lambda v: [(v.get_index(w), x) for w, x in v.most_similar("w20", topn=4, clip_start=10, clip_end=25)],
        lambda v: v.most_similar("w20", topn=None, clip_start=10),
        lambda v: v.vectors_for_all(["w3", "other", "w1", "w3"]).vectors,
        lambda v: [v.wmdistance(["w1", "w2", "w2", "x"], WORDS[2:7], norm) for norm in (True, False)],
        lambda v: v.wmdistance(["x"], ["w1"]),
        lambda v: v.get_mean_vector(["w1", "x", 3], [1, 2, -3], pre_normalize=False),
        lambda v: (v.init_sims(replace=True), v.vectors)[1],
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_queries_give_gensims_answers(query):
    np.testing.assert_allclose(query(filled()), query(filled(gensim.models.KeyedVectors)), atol=2e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vectors_that_were_assigned_by_hand_are_saved(tmp_path, dtype):
    keyed = KeyedVectors(6)
    keyed.vectors, keyed.index_to_key = MATRIX.astype(dtype), list(WORDS)
    with pytest.raises(ValueError, match="disagree"):
        keyed.save_word2vec_format(tmp_path / "v.txt")
    keyed.key_to_index = {word: row for row, word in enumerate(WORDS)}
    keyed.save_word2vec_format(tmp_path / "v.txt")
    keyed.save(tmp_path / "v")
    for loaded in (
        gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "v.txt"),
        KeyedVectors.load(tmp_path / "v"),
    ):
        assert (loaded.index_to_key, loaded.vectors.tolist()) == (WORDS, MATRIX.tolist())


@pytest.mark.usefixtures("_home")
def test_attributes_travel_and_counts_go_to_fvocab(tmp_path):
    keyed, stream = filled(), io.BytesIO()
    for name, value in ("count", np.int32(9)), ("weight", 1), ("weight", 0.5), ("tag", "noun"):
        keyed.set_vecattr("w3", name, value)
    keyed.add_vectors(["new"], np.ones((1, 6)), extras={"count": [5]})
    keyed.save(stream)
    (tmp_path / "v").write_bytes(stream.getvalue())
    for loaded in KeyedVectors.load("~/v"), pickle.loads(pickle.dumps(keyed)):
        assert [loaded.get_vecattr("w3", name) for name in ("count", "weight", "tag")] == [9, 0.5, "noun"]
    keyed.save_word2vec_format("~/v.bin", "~/v.vocab", binary=True)
    for kind in KeyedVectors, gensim.models.KeyedVectors:
        loaded = kind.load_word2vec_format("~/v.bin", "~/v.vocab", binary=True, limit=3)
        assert (loaded.index_to_key, loaded.expandos["count"].tolist()) == (["w3", "new", "w0"], [9, 5, 0])


def test_room_made_by_count_is_filled_in_order(tmp_path):
    keyed = KeyedVectors(6, count=3)
    assert [keyed.add_vector(WORDS[i], MATRIX[i]) for i in range(2)] == [0, 1]
    assert [word for word, _ in keyed.most_similar("w0", topn=1e1)] == ["w1"]
    with pytest.raises(ValueError, match="only 2 of the 3"):
        keyed.save(tmp_path / "v")
    keyed[WORDS[2:4]] = MATRIX[2:4]
    assert np.array_equal(keyed.native.matrix, MATRIX[:4])


def test_a_row_that_is_written_after_many_queries_is_found():
    keyed = filled()
    keyed.unit_normalize_all()
    far = [keyed.most_similar("w0", topn=29)[-1][0] for _ in range(20)][0]  # noqa: RUF015
    keyed.vectors[keyed.get_index(far)] = keyed["w0"]
    assert keyed.most_similar("w0", topn=1)[0][0] == far


@given(n=st.integers(3, 4000), share=st.floats(0, 0.7))
def test_p_values_are_scipys(n, share):
    x, noise = np.random.default_rng(n).normal(size=(2, n))
    expected = stats.pearsonr(x, noise - share * x)
    assert p_value(expected.statistic, n) == pytest.approx(expected.pvalue, rel=1e-6, abs=1e-290)


@given(text=st.text("aB_é²9 '-ßİ\u0301中"), deacc=st.booleans())
def test_simple_preprocess_is_gensims(text, deacc):
    assert utils.simple_preprocess(text, deacc, 1, 4) == gensim.utils.simple_preprocess(text, deacc, 1, 4)
