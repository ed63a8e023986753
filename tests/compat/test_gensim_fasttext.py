"""The layer's FastText, and its files beside gensim's."""

import numpy as np
import pytest
from support import topic_purity

from csg.compat.gensim.models import FastText, KeyedVectors, Word2Vec, fasttext

theirs = pytest.importorskip("gensim.models.fasttext")
datapath = pytest.importorskip("gensim.test.utils").datapath

QUERIES = ["a1", "b12x", "c19é"]


@pytest.mark.parametrize("more", [{"sg": 1}, {"hs": 1, "negative": 0}], ids=str)
def test_a_model_travels_through_every_file_and_trains_on(sentences, tmp_path, more):
    model = FastText(sentences, vector_size=16, bucket=500, min_n=2, sample=0, **more)
    model.save(tmp_path / "model")
    model.wv.save(tmp_path / "vectors")
    fasttext.save_facebook_model(model, tmp_path / "model.bin")
    models = Word2Vec.load(tmp_path / "model"), fasttext.load_facebook_model(tmp_path / "model.bin")
    peers = [module.load_facebook_vectors(str(tmp_path / "model.bin")) for module in (fasttext, theirs)]
    for keyed in KeyedVectors.load(tmp_path / "vectors"), *(each.wv for each in models), *peers:
        np.testing.assert_allclose(keyed[QUERIES], model.wv[QUERIES], atol=1e-5)
        np.testing.assert_allclose(keyed.vectors_vocab, model.wv.vectors_vocab, atol=1e-4)
        assert keyed.get_vecattr("a1", "count") == model.wv.get_vecattr("a1", "count")
    for loaded in models:
        assert (type(loaded), loaded.sg, loaded.hs, loaded.negative) == (FastText, model.sg, model.hs, model.negative)
        loaded.build_vocab([["a1", "a99"]] * 9, update=True)
        loaded.train(sentences, epochs=2)
        assert (len(loaded.wv), topic_purity(loaded.wv.native) > 0.95) == (161, True)


def test_fasttexts_format_changes_no_bit(sentences, tmp_path):
    model = FastText(sentences, vector_size=21, bucket=500, min_n=2, sample=0)
    fasttext.save_facebook_model(model, tmp_path / "first.bin")
    fasttext.save_facebook_model(loaded := fasttext.load_facebook_model(tmp_path / "first.bin"), tmp_path / "again.bin")
    assert np.array_equal(loaded.wv.vectors, model.wv.vectors)
    assert (tmp_path / "again.bin").read_bytes() == (tmp_path / "first.bin").read_bytes()


@pytest.mark.parametrize("name", ["lee_fasttext.bin", "lee_fasttext_new.bin"])
def test_fasttexts_own_files_old_and_new_open_as_in_gensim(name):
    ours, peer = (module.load_facebook_model(datapath(name)) for module in (fasttext, theirs))
    assert np.array_equal(ours.syn1neg, peer.syn1neg)
    assert np.array_equal(ours.wv.vectors_ngrams, peer.wv.vectors_ngrams)
    np.testing.assert_allclose(ours.wv[["night", "nights", ""]], peer.wv[["night", "nights", ""]], atol=1e-6)
    assert [word for word, _ in ours.wv.most_similar("nights")] == [word for word, _ in peer.wv.most_similar("nights")]


def test_what_would_be_ignored_is_refused(sentences, tmp_path):
    model = FastText(sentences, vector_size=4, bucket=50, epochs=1)
    with pytest.raises(ValueError, match="read-only"):
        model.wv.vectors_ngrams[0] = 1
    model.wv.vectors_ngrams_lockf[:] = 0
    with pytest.raises(NotImplementedError, match="vectors_ngrams_lockf"):
        model.train(sentences, epochs=1)
    Word2Vec(sentences, vector_size=4, epochs=1).save(tmp_path / "plain")
    with pytest.raises(AttributeError, match="not saved by FastText"):
        FastText.load(tmp_path / "plain")
