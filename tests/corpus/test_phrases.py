import pickle
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import csg
from csg.cli import main
from csg.corpus import collocations, phrases

NAMES = {"a3": "new york", "a4": "new york times", "b5": "hong kong"}


@pytest.fixture(scope="module")
def lines(sentences):
    return [" ".join(NAMES.get(word, word) for word in row) for row in sentences[:2000]]


def theirs(rows, scoring, connectors=(), **rule):
    learn = pytest.importorskip("gensim.models").Phrases
    model = learn(rows, scoring={"mikolov": "default"}.get(scoring, scoring), connector_words=connectors, **rule)
    return [model[row] for row in rows]


@given(
    rows=st.lists(
        st.lists(st.sampled_from(["a", "b", "c", "a_b", "b_c", "of", "é"]), min_size=1, max_size=30), min_size=1
    ),
    rule=st.sampled_from([("npmi", -0.11), ("npmi", 0.21), ("mikolov", 0.07), ("mikolov", 1.01)]),
    min_count=st.integers(1, 3),
    connectors=st.sampled_from([(), ("of",), ("of", "b")]),
)
def test_both_passes_are_gensims(rows, rule, min_count, connectors):
    assume(sum(map(len, rows)) > 5)
    corpus, options = csg.Corpus(rows), {"scoring": rule[0], "threshold": rule[1], "min_count": min_count}
    for _ in range(2):
        corpus, rows = (
            corpus.with_phrases(connectors=connectors, **options),
            theirs(rows, connectors=connectors, **options),
        )
        assert list(corpus.sentences()) == rows
    assert corpus.fingerprint == csg.Corpus(rows).fingerprint


@pytest.mark.parametrize("threads", [1, 3])
def test_segments_threads_and_spills_change_nothing(lines, monkeypatch, threads):
    for module in (phrases, collocations):
        monkeypatch.setattr(module, "SEGMENT", 257)
    row, rule = " ".join(lines).split(), {"scoring": "mikolov", "threshold": 0.9, "connectors": ["a0", "b0"]}
    corpus = csg.Corpus([row], threads=threads, memory=1000).with_phrases(**rule)
    assert list(corpus.sentences()) == theirs([row], **rule)


def test_the_option_makes_two_passes(lines):
    assert {"new_york", "new_york_times", "hong_kong"} == {w for w in csg.Corpus(lines, phrases=True).words if "_" in w}


def test_the_model_keeps_its_phrases_and_joins_further_text_alike(lines, tmp_path):
    csg.train(lines, phrases=True, epochs=2, seed=1).save(tmp_path / "m")
    model = pickle.loads(pickle.dumps(csg.load(tmp_path / "m")))
    assert model.loss(["new york times hong kong"]) == model.loss([["new_york_times", "hong_kong"]])
    for more in ({}, {"phrases": True}):
        assert csg.train(["hong kong new york"], init=model, min_count=1, **more).words == model.words
    assert np.array_equal(csg.train(lines, **asdict(model.options)).input_vectors, model.input_vectors)
    assert repr(model.reading.phrases).startswith("<Phrases: ")


def test_a_corpus_saves_its_phrases_or_gets_them_in_training(lines, tmp_path):
    csg.Corpus(lines).with_phrases().save(tmp_path / "c")
    for corpus in (csg.Corpus.load(tmp_path / "c"), csg.Corpus(lines)):
        assert "hong_kong" in csg.train(corpus, phrases=True, epochs=1).vectors


def test_a_checkpoint_resumes(lines, tmp_path):
    options = {"phrases": True, "epochs": 3, "seed": 1}
    csg.train(lines, checkpoint=tmp_path / "c", callbacks=[lambda *_: True], **options)
    with pytest.raises(ValueError, match="its phrases is"):
        csg.train(lines, checkpoint=tmp_path / "c", epochs=3, seed=1)
    resumed = csg.train(lines, checkpoint=tmp_path / "c", **options)
    assert np.array_equal(resumed.input_vectors, csg.train(lines, **options).input_vectors)


def test_the_command(lines, tmp_path, capsys):
    (tmp_path / "a.txt").write_text("\n".join(lines))
    assert main(["train", str(tmp_path / "a.txt"), "-o", str(tmp_path / "m"), "--phrases", "--epochs", "1"]) == 0
    assert main(["info", str(tmp_path / "m")]) == 0
    count = sum(map(len, csg.load(tmp_path / "m").reading.phrases.passes))
    printed = capsys.readouterr().out
    assert f"\n{count} phrases\n" in printed
    assert f"phrases: {count}\n" in printed


@pytest.mark.parametrize("rows", [[], [["a"]], [["a", "b"]]])
def test_a_text_with_no_phrases(rows):
    assert list(csg.Corpus(rows, phrases=True).sentences()) == rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 10}, "mikolov"),
        ({"scoring": "mikolov", "threshold": 0}, "above 0"),
        ({"scoring": "pmi"}, "one of"),
        ({"min_count": 0}, "min_count"),
        ({"connectors": "of"}, "list of words"),
    ],
)
def test_bad_rules(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        csg.Corpus(["a b"]).with_phrases(**options)


def test_integers_are_an_error():
    with pytest.raises(ValueError, match="integers"):
        csg.Corpus([[1, 2]], phrases=True)


def test_a_corpus_that_is_already_read_gets_the_models_phrases(lines):
    model, corpus = csg.train(lines, phrases=True), csg.Corpus(lines[:300])
    assert model.loss(corpus) == model.loss(lines[:300])
    for more in ({}, {"phrases": True}):
        assert csg.train(corpus, init=model, **more).reading.phrases == model.reading.phrases
    assert "hong" in csg.train(corpus, init=model, phrases=False).vectors
    with pytest.raises(ValueError, match="already read"):
        csg.train(corpus.with_phrases(), phrases=False)


def test_an_empty_token_stays(lines):
    assert list(csg.Corpus([["", "a"]], phrases=True).sentences()) == [["", "a"]]
