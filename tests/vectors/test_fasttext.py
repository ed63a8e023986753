"""fastText's files, against fastText itself."""

import gzip
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csg
from csg.files import streams

fasttext = pytest.importorskip("fasttext")

SCRIPTS = {"a0": "naïve", "a1": "日本語", "b0": "привет", "b1": "🙂x", "c0": "understanding", "d0": "x"}
UNSEEN = ["naïvely", "日本", "приветы", "🙂xy", "understand", "a1x"]
# Some versions of fastText fill only a tenth of the matrix for each thread, and leave the rest as they find it.
SMALL = {"dim": 12, "epoch": 1, "bucket": 5000, "thread": 12, "verbose": 0}


@pytest.fixture(scope="module")
def text(sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("fasttext") / "text.txt"
    path.write_text("".join(" ".join(SCRIPTS.get(w, w) for w in row) + "\n" for row in sentences[:1500]), "utf-8")
    return path


@pytest.fixture(scope="module")
def theirs(text):
    fasttext.train_unsupervised(str(text), **SMALL).save_model(str(path := text.with_name("theirs.bin")))
    return path


def assert_same(vectors, look_up, unseen=UNSEEN):
    words = [*vectors.words, *unseen]
    np.testing.assert_allclose(vectors[words], [look_up(word) for word in words], rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [{}, {"model": "cbow", "loss": "hs"}, {"minn": 1, "maxn": 3}, {"minn": 0, "maxn": 2}, {"maxn": 0}],
    ids=str,
)
def test_their_models_give_their_vectors(text, tmp_path, settings):
    model = fasttext.train_unsupervised(str(text), **SMALL, **settings)
    model.save_model(str(tmp_path / "m.bin"))
    vectors = csg.Vectors.load(tmp_path / "m.bin")
    assert vectors.words == model.words
    assert (vectors.subwords is None) == (settings == {"maxn": 0})
    assert_same(vectors, model.get_word_vector, UNSEEN if vectors.subwords else [])


def test_any_word_has_their_vector(theirs):
    model, vectors = fasttext.load_model(str(theirs)), csg.Vectors.load(theirs)

    @given(st.text(min_size=1).filter(lambda word: word not in vectors))
    def check(word):
        np.testing.assert_allclose(vectors[word], model.get_word_vector(word), rtol=0, atol=1e-6)

    check()


def test_compressed_and_limited(theirs, tmp_path):
    (tmp_path / "m.bin.gz").write_bytes(gzip.compress(theirs.read_bytes()))
    whole, limited = csg.Vectors.load(theirs), csg.Vectors.load(tmp_path / "m.bin.gz", limit=9)
    assert limited.words == whole.words[:9]
    assert_same(limited, whole.__getitem__)


@pytest.mark.parametrize(
    "options",
    [{}, {"subwords": (1, 3), "architecture": "cbow"}, {"objective": "hierarchical"}, {"objective": "softmax"}],
    ids=str,
)
def test_they_open_our_models(text, tmp_path, options):
    model, path = csg.train(text, **{"dim": 12, "subwords": True, "buckets": 5000, **options}), tmp_path / "m.bin"
    model.save(path, format="fasttext")
    assert_same(model.vectors, fasttext.load_model(str(path)).get_word_vector)
    again = csg.Vectors.load(path)
    assert_same(model.vectors, again.__getitem__)
    assert len(again.subwords.buckets) <= len(model.vectors.subwords.buckets)
    theirs = pytest.importorskip("gensim.models.fasttext").load_facebook_model(str(path))
    assert_same(model.vectors, theirs.wv.__getitem__)


def test_they_open_vectors_without_subwords(tmp_path):
    vectors = csg.Vectors(["new york", "b"], np.eye(2, 3))
    vectors.save(path := tmp_path / "m.bin", "fasttext")
    assert_same(vectors, fasttext.load_model(str(path)).get_word_vector, [])
    assert_same(vectors, csg.Vectors.load(path).__getitem__, [])
    assert_same(vectors, pytest.importorskip("gensim.models.fasttext").load_facebook_vectors(str(path)).__getitem__, [])


def test_empty_buckets_are_no_bomb_and_are_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "FREE_BYTES", 2**23)
    vectors = csg.Vectors(["first", "second"], np.eye(2, 10)).with_subwords()
    vectors.save(tmp_path / "m.bin.zst", "fasttext")
    tracemalloc.start()
    loaded = csg.Vectors.load(tmp_path / "m.bin.zst")
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2 * 10**7
    assert_same(loaded, vectors.__getitem__, ["firsts"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("length", [4, 91, 200, 2500, 100_000, -9000, -1])
def test_a_truncated_model_says_so(theirs, tmp_path, length, pack):
    (tmp_path / "m.bin").write_bytes(pack(theirs.read_bytes()[:length]))
    with pytest.raises(ValueError, match="truncated"):
        csg.Vectors.load(tmp_path / "m.bin", limit=5)


@pytest.mark.parametrize(
    ("at", "value", "message"),
    [(4, 13, "newer format"), (8, 0, "damaged"), (8, 13, "damaged"), (40, 2**31 - 1, "damaged"), (68, -1, "damaged")],
)
def test_a_damaged_header_says_so(theirs, tmp_path, at, value, message):
    data = bytearray(theirs.read_bytes())
    struct.pack_into("<i", data, at, value)
    (tmp_path / "m.bin").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        csg.Vectors.load(tmp_path / "m.bin")


def test_classifiers_and_quantised_models_say_so(text, tmp_path):
    (labelled := tmp_path / "labelled.txt").write_text(
        "".join(f"__label__{i % 2} {line}\n" for i, line in enumerate(text.read_text("utf-8").splitlines())), "utf-8"
    )
    model = fasttext.train_supervised(str(labelled), **SMALL | {"bucket": 300}, wordNgrams=2)
    model.save_model(str(tmp_path / "m.bin"))
    model.quantize()
    model.save_model(str(tmp_path / "m.ftz"))
    for name, message in (("m.bin", "classifies text"), ("m.ftz", "quantised")):
        with pytest.raises(ValueError, match=message):
            csg.Vectors.load(tmp_path / name)


def test_a_word_that_the_format_cannot_hold_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match="NUL"):
        csg.Vectors(["a\0b"], [[1]]).save(tmp_path / "m.bin", "fasttext")
    assert not list(tmp_path.iterdir())


def test_the_command_trains_exports_and_queries(text, tmp_path):
    def run(*arguments):
        return subprocess.check_output([sys.executable, "-m", "csg", *map(str, arguments)], cwd=tmp_path, text=True)

    run("train", text, "-o", "m", "--subwords", "2,4", "--buckets", "999", "--dim", "8")
    run("export", "m", "-o", "m.bin", "--format", "fasttext")
    assert "n_buckets: 999" in run("info", "m.bin")
    nearest, _ = csg.load(tmp_path / "m").vectors.most_similar("understand")[0]
    assert run("similar", "m.bin", "understand").startswith(f"{nearest}\t")
