"""Queries at their edges: unknown words, zero vectors and bad files."""

import numpy as np
import pytest

import csg


def test_bad_evaluation_files_name_the_line(tmp_path):
    vectors = csg.Vectors(["w1", "w2"], np.eye(2))
    (tmp_path / "a").write_text("w1 w2 3\nw1 w2\n")
    with pytest.raises(ValueError, match="line 1: an analogy has four"):
        vectors.evaluate_analogies(tmp_path / "a")
    with pytest.raises(ValueError, match="line 2: expected two words"):
        vectors.evaluate_word_pairs(tmp_path / "a")


@pytest.mark.parametrize(
    "ask",
    [
        lambda v: v["kingg"],
        lambda v: v[["king", "kingg"]],
        lambda v: v.most_similar("king", "kingg"),
        lambda v: v.most_similar_cosmul("kingg"),
        lambda v: v.doesnt_match(["king", "queen", "kingg"]),
        lambda v: v.n_similarity(["king"], ["queen", "kingg"]),
        lambda v: v.get_mean_vector(["king", "kingg"]),
        lambda v: v.neighbors(["kingg"]),
    ],
)
def test_unknown_words_are_never_skipped(ask):
    with pytest.raises(KeyError, match="'kingg' is not in the vocabulary; did you mean 'king'"):
        ask(csg.Vectors(["king", "queen"], np.eye(2)))


def test_integer_words_spellings_and_zero_vectors():
    vectors = csg.Vectors([np.int64(2), 10**12, "café"], [[1, 0], [0, 0], [1, 1]])
    assert vectors[2].tolist() == vectors[np.array([2])][0].tolist() == [1, 0]
    assert 0 not in vectors
    assert vectors["cafe\u0301"].tolist() == [1, 1]
    assert vectors.most_similar(2)[-1] == vectors.neighbors([2])[0][-1] == (10**12, 0)
    assert vectors.similarity(2, 10**12) == 0
    with pytest.raises(ValueError, match="'a' is not finite"):
        csg.Vectors("ab", [[np.nan], [1]]).most_similar("b")


def test_a_zero_query_is_refused():
    vectors = csg.Vectors(["a", "b", "nothing"], [[1, 0], [1, 1], [0, 0]])
    for query in (
        lambda: vectors.most_similar("nothing"),
        lambda: vectors.most_similar("a", "a"),
        lambda: vectors.most_similar_cosmul("nothing"),
        lambda: vectors.neighbors(["a", "nothing"]),
        lambda: vectors.search(np.zeros((1, 2)), 1),
    ):
        with pytest.raises(ValueError, match="zero vector"):
            query()


def test_queries_in_any_memory_order():
    vectors = csg.Vectors(list("abcde"), np.random.default_rng(0).standard_normal((5, 4)))
    assert vectors.search(np.asfortranarray(vectors.matrix), 1)[0].ravel().tolist() == [0, 1, 2, 3, 4]
