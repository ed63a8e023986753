"""The layer's Phrases, beside gensim's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csg.compat.gensim.models import Word2Vec, phrases
from csg.compat.gensim.sentences import read_corpus

theirs = pytest.importorskip("gensim.models.phrases")

TEXTS = st.lists(st.lists(st.sampled_from(["a", "b", "c", "a_b", "of", "the"]), max_size=12), min_size=1, max_size=15)


def by_count(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


@given(
    first=TEXTS, more=TEXTS, min_count=st.integers(1, 3), delimiter=st.sampled_from("_ "),
    rule=st.sampled_from([("default", 0.11), ("npmi", -0.31), (by_count, 1)]),
    connectors=st.sampled_from([(), ("of", "the")]),
)  # fmt: skip
def test_counts_scores_and_joins_are_gensims(first, more, min_count, delimiter, rule, connectors):
    options = {"delimiter": delimiter, "scoring": rule[0], "connector_words": frozenset(connectors)}
    ours, peer = (module.Phrases(first, min_count, rule[1], **options) for module in (phrases, theirs))
    for model in ours, peer:
        model.add_vocab(more)
    assert (ours.vocab, ours.corpus_word_count) == (peer.vocab, peer.corpus_word_count)
    assert ours.export_phrases() == pytest.approx(peer.export_phrases())
    for own, other in (ours, peer), (ours.freeze(), peer.freeze()):
        expected = [other[sentence] for sentence in first]
        assert list(own[first]) == expected
        assert own.find_phrases(first) == pytest.approx(other.find_phrases(first))
        assert list(read_corpus(own[first]).sentences()) == list(filter(None, expected))


def test_two_passes_train_and_a_file_keeps_the_scorers_name(tmp_path):
    text = [["new", "york", "city", f"w{i % 7}"] for i in range(70)]
    bigram = phrases.Phrases(text, threshold=20, scoring=by_count)
    trigram = phrases.Phrases(bigram[text], threshold=20, scoring=by_count)
    for model in trigram, trigram.freeze():
        model.save(tmp_path / "p")
        loaded = phrases.Phrases.load(tmp_path / "p")
        assert (type(loaded), vars(loaded)) == (type(model), vars(model))
    assert Word2Vec(trigram[bigram[text]]).wv.index_to_key[0] == "new_york_city"
    bigram.scoring = lambda **counts: 1
    with pytest.raises(ValueError, match="top of a module"):
        bigram.save(tmp_path / "p")


def test_the_rarest_are_dropped_past_max_vocab_size():
    assert phrases.Phrases([["a", "b"]] * 3 + [["c", "d"]], max_vocab_size=4).vocab == {"a": 3, "b": 3, "a_b": 3}
    assert phrases.ENGLISH_CONNECTOR_WORDS == theirs.ENGLISH_CONNECTOR_WORDS
