"""gensim is the oracle for every query and score."""

import numpy as np
import pytest

import csg
from csg.compat import gensim as compat

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

WORDS = [f"w{i}" for i in range(300)] + ["W1", "W2"]
MATRIX = (np.random.default_rng(0).normal(size=(302, 3)) * np.linspace(0.5, 3, 302)[:, None]).astype(np.float32)


def filled(keyed_vectors):
    keyed_vectors.add_vectors(WORDS, MATRIX)
    return keyed_vectors


THEIRS, OURS, LAYER = filled(KeyedVectors(3)), csg.Vectors(WORDS, MATRIX), filled(compat.KeyedVectors(3))


def assert_same_ranking(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], rel=1e-4)


@pytest.mark.parametrize("vectors", [OURS, LAYER], ids=["native", "layer"])
class TestAgainstGensim:
    @pytest.mark.parametrize(
        "query",
        [
            {"positive": "w3"},
            {"positive": ["w3", "w9"], "negative": ["w4"], "topn": 400},
            {"positive": [("w3", 0.3), MATRIX[200]], "negative": "w5", "restrict_vocab": 50},
            {"positive": MATRIX[7], "topn": 1},
            {"negative": ["w1"], "topn": 0},
        ],
    )
    def test_most_similar(self, vectors, query):
        assert_same_ranking(vectors.most_similar(**query), THEIRS.most_similar(**query))

    def test_other_queries(self, vectors):
        some, others = WORDS[:4], WORDS[7:9]
        nearby = [word for word, _ in THEIRS.most_similar(some, topn=2)]  # opposite words would divide by nearly 0
        assert_same_ranking(vectors.most_similar_cosmul(some, nearby), THEIRS.most_similar_cosmul(some, nearby))
        assert vectors.doesnt_match(some) == THEIRS.doesnt_match(some)
        for ask in [
            lambda v: v.most_similar("w1", topn=None),
            lambda v: v.similarity("w1", "w2"),
            lambda v: v.n_similarity(some, others),
            lambda v: v.get_mean_vector(some),
            lambda v: v.get_mean_vector(some, [1, -2, 3, 4], pre_normalize=False),
            lambda v: v.get_mean_vector(some, post_normalize=True),
            lambda v: v[some],
        ]:
            np.testing.assert_allclose(ask(vectors), ask(THEIRS), atol=1e-6)


def test_neighbors_is_most_similar_for_many():
    for word, ranking in zip(WORDS, OURS.neighbors(WORDS, 3, restrict_vocab=40), strict=True):
        assert_same_ranking(ranking, THEIRS.most_similar(word, topn=3, restrict_vocab=40))
    assert OURS.neighbors([]) == []


@pytest.mark.parametrize("limit", [250, 300_000])
def test_scores_equal_gensims(tmp_path, limit):
    generator, analogies, pairs = np.random.default_rng(1), [], ["# a comment"]
    for i in range(200):
        a, b, c = (WORDS[row] for row in generator.choice(300, 3, replace=False))
        answer = THEIRS.most_similar([b, c], [a])[i % 2][0]
        analogies += [f": part{i}"] * (i % 100 == 0) + [f"{a} {b.upper()} {c} {answer}"]
        pairs.append(f"{a}\t{b}\t{round(3 * THEIRS.similarity(a, b) + generator.normal())}")
    (tmp_path / "a").write_text("\n".join([*analogies, "no such words here"]))
    (tmp_path / "p").write_text("\n".join([*pairs, "no\tw1\t3"]))
    accuracy, sections = THEIRS.evaluate_word_analogies(tmp_path / "a", limit)
    assert LAYER.evaluate_word_analogies(tmp_path / "a", limit) == (accuracy, sections)
    score = OURS.evaluate_analogies(tmp_path / "a", limit)
    assert 0.3 < score.accuracy == accuracy < 0.7
    assert score.coverage == (len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])) / 201
    pearson, spearman, unknown = THEIRS.evaluate_word_pairs(tmp_path / "p", restrict_vocab=limit)
    (tmp_path / "p.csv").write_text("\ufeffa,b,rating\r\n" + (tmp_path / "p").read_text().replace("\t", ","), "utf-8")
    for name in ("p", "p.csv"):
        score = OURS.evaluate_word_pairs(tmp_path / name, limit)
        assert (score.pearson, score.spearman, score.coverage) == pytest.approx(
            (pearson[0], spearman[0], 1 - unknown / 100), abs=1e-5
        )
