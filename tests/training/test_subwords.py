from dataclasses import asdict

import numpy as np
import pytest
from support import every_mode, same_weights, topic_purity, topic_sentences

import csg

NAMES = dict(zip("abcdefgh", ["apple", "brick", "cloud", "drum", "eagle", "frost", "grain", "hotel"], strict=True))
SMALL = {"dim": 16, "sample": 0, "subwords": True, "seed": 1, "epochs": 5}


def spelt_out(sentences):
    return [[NAMES[word[0]] + word[1:] for word in sentence] for sentence in sentences]


@pytest.fixture(scope="module")
def corpus(sentences):
    return csg.Corpus(spelt_out(sentences))


@pytest.fixture(scope="module")
def model(corpus):
    return csg.train(corpus, **SMALL)


def assert_knows_the_topics(vectors):
    assert topic_purity(vectors) > 0.97
    for name, ranking in zip(NAMES.values(), vectors.neighbors([f"{n}s" for n in NAMES.values()], 5), strict=True):
        assert all(word.startswith(name) for word, _ in ranking)


@every_mode
def test_every_mode_places_unseen_words(corpus, mode):
    assert_knows_the_topics(csg.train(corpus, **SMALL, **mode).vectors)


def test_options_repeat_the_run_and_the_file_holds_it_all(corpus, model, tmp_path):
    assert (model.options.subwords, model.options.buckets) == ((3, 6), 2_000_000)
    model.save(tmp_path / "m")
    loaded = csg.load(tmp_path / "m")
    for other in (loaded, csg.train(corpus, **asdict(loaded.options))):
        assert np.array_equal(other.vectors[["apple3", "apples"]], model.vectors[["apple3", "apples"]])
    assert loaded.loss(corpus) == model.loss(corpus)
    assert loaded.predict_context("apples", topn=1)[0][0].startswith("apple")


def test_a_callbacks_model_does_not_change_afterwards(corpus):
    seen = []
    csg.train(corpus, callbacks=[lambda m, _: seen.append((m, m.vectors["apples"]))], **SMALL)
    assert np.array_equal(seen[0][0].vectors["apples"], seen[0][1])
    assert not np.array_equal(seen[0][1], seen[1][1])


@pytest.mark.parametrize("mode", [{}, {"objective": "softmax"}], ids=str)
def test_going_on_keeps_frozen_and_missing_words_and_their_ngrams(corpus, mode):
    model = csg.train(corpus, **SMALL, **mode)
    text = [[word.replace("apple1", "apple9x") for word in row] for row in spelt_out(topic_sentences(900, 1, "ab"))]
    after = csg.train(text, init=model, freeze=["apple0"])
    kept = ["apple0", "apple1", "cloud3"]
    assert np.array_equal(after.vectors[kept], model.vectors[kept])
    assert not np.array_equal(after.vectors["apple2"], model.vectors["apple2"])
    assert set(model.vectors.subwords.buckets) < set(after.vectors.subwords.buckets)
    assert after.vectors.most_similar("clouds", topn=1)[0][0].startswith("cloud")


@pytest.mark.parametrize("scale", [1, 64])
def test_going_on_from_vectors_that_have_no_subwords(model, scale):
    plain = csg.Vectors(model.words, model.vectors.matrix * scale)
    after = csg.train(spelt_out(topic_sentences(900, 1, "ab")), init=plain, **SMALL)
    assert np.array_equal(after.vectors["cloud3"], plain["cloud3"])
    assert after.vectors.most_similar("clouds", topn=1)[0][0].startswith("cloud")
    assert 0.1 < np.linalg.norm(after.vectors["clouds"]) / np.linalg.norm(plain["cloud3"]) < 3


def test_going_on_can_drop_or_change_the_ngrams(corpus, model):
    assert csg.train(corpus, init=model, subwords=False, epochs=1).vectors.subwords is None
    assert csg.train(corpus, init=model.vectors, epochs=1).options.subwords == (3, 6)
    assert_knows_the_topics(csg.train(corpus, init=model, subwords=(2, 4), epochs=1).vectors)


def test_training_in_parts(corpus):
    model = csg.untrained(corpus, **SMALL)
    with pytest.raises(KeyError):
        model.vectors["apples"]
    for part in range(2):
        model = csg.train(corpus.part(part, 2), init=model, update_vocabulary=False)
    assert_knows_the_topics(model.vectors)


def test_words_with_no_ngrams_and_one_bucket(sentences):
    assert not len(csg.train(sentences, **SMALL | {"subwords": (9, 9)}).vectors.subwords.buckets)
    assert np.isfinite(csg.train(sentences, buckets=1, **SMALL).vectors.matrix).all()


@pytest.mark.parametrize(
    ("options", "error"),
    [({"subwords": 3}, ValueError), ({"subwords": (6, 3)}, ValueError), ({"subwords": "yes"}, TypeError)],
)
def test_bad_options_come_before_the_corpus(options, error):
    with pytest.raises(error, match="subword"):
        csg.train("no such file", **options)


def test_integer_tokens_are_an_error():
    with pytest.raises(ValueError, match="is an integer"):
        csg.train(np.arange(100).reshape(10, 10) % 5, subwords=True)


@pytest.mark.parametrize("objective", ["softmax", "negative"])
def test_smoothed_vectors_are_not_taken_for_a_blend(corpus, objective):
    model = csg.train(corpus, objective="softmax", solver="sgd", **SMALL)
    after = csg.train(corpus, init=model, objective=objective, learning_rate=1e-9, update_vocabulary=False)
    np.testing.assert_allclose(after.vectors.matrix, model.vectors.matrix, atol=1e-2)


def test_the_softmax_keeps_ngrams_that_its_words_lack(model):
    few = csg.Vectors(model.words[:20], model.vectors.matrix[:20], model.vectors.subwords)
    text, options = spelt_out(topic_sentences(300, 1, "ab")), {"init": few, "objective": "softmax"}
    for after in (csg.train(text, **options), csg.untrained(text, **options)):
        assert set(after.vectors.subwords.buckets) == set(few.subwords.buckets)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_unseen_words_do_not_drift_in_a_long_run(corpus, model, architecture):
    for init in (None, model):
        vectors = csg.train(corpus, init=init, architecture=architecture, **SMALL | {"epochs": 100}).vectors
        assert min(vectors.similarity(f"{name}s", f"{name}1") for name in NAMES.values()) > 0.7


def test_going_on_resumes_bit_for_bit(corpus, model, tmp_path):
    options = {"init": model, "checkpoint": tmp_path / "c", "seed": 2}
    csg.train(corpus, callbacks=[lambda *_: True], **options)
    assert same_weights(csg.train(corpus, **options), csg.train(corpus, init=model, seed=2))
