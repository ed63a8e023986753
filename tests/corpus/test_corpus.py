from collections import Counter

import numpy as np
import pytest

import csg


def test_counts_are_exact_past_each_threads_own_table():
    walks = np.random.default_rng(0).integers(200_000, size=(4000, 100))
    corpus = csg.Corpus(walks, threads=4)
    assert dict(zip(corpus.words, corpus.counts.tolist(), strict=True)) == Counter(walks.ravel().tolist())


def test_report():
    report = csg.Corpus(["a b a c", "b a"]).report(min_count=2)
    assert str(report) == "6 tokens read, 5 kept, 1 dropped; 2 of 3 words kept"


def test_spilled_and_saved_corpora_are_the_same(text_file, tmp_path):
    corpus, spilled = csg.Corpus(text_file, lowercase=True), csg.Corpus(text_file, lowercase=True, memory=1000)
    assert isinstance(spilled.ids.base, np.memmap)
    spilled.save(tmp_path / "corpus")
    loaded = csg.Corpus.load(tmp_path / "corpus")
    assert corpus.fingerprint == spilled.fingerprint == loaded.fingerprint
    assert (loaded.reading, loaded.words) == (corpus.reading, corpus.words)


def test_saved_ids_are_checked(tmp_path):
    corpus, path = csg.Corpus(["a b"]), tmp_path / "corpus"
    corpus.ids = np.array([0, 9, -1], np.int32)
    corpus.save(path)
    with pytest.raises(ValueError, match=r"damaged.*out of range"):
        csg.Corpus.load(path)


def test_parts_join_up_at_sentence_ends(sentences):
    corpus = csg.Corpus(sentences[:50])
    assert [row for part in range(7) for row in corpus.part(part, 7).sentences()] == sentences[:50]


@pytest.mark.parametrize("id", [-1, 2, 10**9])
def test_an_id_out_of_range_is_an_error(id):
    with pytest.raises(IndexError, match="no id"):
        csg.Corpus([["a", "b"]]).words_at(np.array([0, id]))


def test_twins_match_only_rows_that_are_free():
    corpus = csg.Corpus([["7", 7, 8, "e\u0301", "x"]])
    assert corpus.rows_in({7: 0, "8": 1, "é": 2, "y": 3}).tolist() == [-1, 0, 1, 2, -1]
