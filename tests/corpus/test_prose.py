import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csg
from csg.cli import main

PROSE = ['"The king," she said, "is (nearly) a king." The queen didn\'t mind the king; nor did we.'] * 20


def read(source, **options):
    return list(csg.Corpus(source, **options).sentences())


@pytest.mark.parametrize(
    ("token", "word"),
    [
        *((word, word) for word in ("don't", "C++", "C#", "3.14", "e-mail", "-5", ".5", "$5", "50%", "#tag", "@me")),
        *((token, "king") for token in ("king,", '("king").', "“king”", "_king_", "king—", "«king»", "¿king?")),
        ("C++.", "C++"),
        ("(3.14),", "3.14"),
        ("(-5)", "-5"),
        ("...5", "5"),
        ("राजा।", "राजा"),
    ],
)
def test_edges_are_stripped(token, word):
    assert read([f"a {token} -- b"], tokenizer="prose") == [["a", word, "b"]]


@given(st.lists(st.text("aé日🙂,.“'( ", max_size=25), max_size=6))
def test_prose_is_the_stripped_text_read_at_whitespace(lines):
    marks = "".join(c for c in set("".join(lines)) if unicodedata.category(c)[0] == "P")
    plain = [" ".join(token.strip(marks) for token in line.split()) for line in lines]
    assert csg.Corpus(lines, tokenizer="prose").fingerprint == csg.Corpus(plain, tokenizer="whitespace").fingerprint


@pytest.mark.parametrize(
    "lines",
    [PROSE, PROSE * 500, ["Он сказал, что придёт."] * 20, ["राजा आया, रानी गई।"] * 20, ["Oui, dit-il, merci !"] * 20],
    ids=["english", "long", "russian", "hindi", "french"],
)
@pytest.mark.parametrize("memory", [0, 2**20])
def test_auto_finds_prose(lines, memory):
    corpus = csg.Corpus(lines, memory=memory)
    assert corpus.reading.tokenizer == "prose"
    assert corpus.fingerprint == csg.Corpus(lines, tokenizer="prose").fingerprint


@pytest.mark.parametrize(
    "line",
    [
        "mr. smith , of acme inc. , said : `` it 's fine . ''",
        "Paris_(France) Apple_Inc. Washington,_D.C. dbr:Oslo <http://a.b/c>",
        "peak@100.5 loss@18.0 -1 7. 12,",
        "__init__ ( self , *args ) :",
    ],
)
def test_auto_leaves_prepared_text_alone(line):
    assert read([line] * 50) == [line.split()] * 50
    assert csg.Corpus([line] * 50).reading.tokenizer == "whitespace"


def test_lists_walks_items_and_verbatim_text_stay_as_they_are():
    rows = [line.split() for line in PROSE]
    assert read(rows) == read(rows, tokenizer="prose") == read(PROSE, verbatim=True) == rows
    assert read([*PROSE, *rows]) == rows * 2
    assert read(np.array([[44, 46]]), tokenizer="prose") == [[44, 46]]
    assert read(["milk.|tea!"] * 20, separator="|")[0] == ["milk.", "tea!"]


def test_the_model_records_the_choice_and_reads_further_text_by_it(tmp_path, capsys):
    (tmp_path / "novel.txt").write_text("\n".join(PROSE))
    assert main(["train", str(tmp_path / "novel.txt"), "-o", str(tmp_path / "m")]) == 0
    assert "tokenizer: prose" in capsys.readouterr().out
    model = csg.load(tmp_path / "m")
    assert model.counts[model.vectors.index["king"]] == 60
    assert model.loss(["king, queen."]) == model.loss([["king", "queen"]])
    assert csg.train(["king, queen."], init=model, min_count=1).words == model.words


def test_auto_may_be_asked_of_a_corpus_that_is_read():
    assert csg.train(csg.Corpus(PROSE), tokenizer="auto").reading.tokenizer == "prose"


def test_dashes_divide_words():
    assert (
        read(["it--but so—what?—no, well-read---yes 1–2 --x i--"] * 2, tokenizer="prose")
        == [["it", "but", "so", "what", "no", "well-read", "yes", "1–2", "x", "i"]] * 2
    )
    assert read(["--".join("a" * 9000)], tokenizer="prose") == [["a"] * 9000]
