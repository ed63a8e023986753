import gzip
import pickle
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import csg
from csg.vectors.formats import reading

SAMPLE = csg.Vectors(["the", "北京", "1990", "a.b"], np.random.default_rng(0).normal(size=(4, 5)))
KEYS = st.text(st.characters(exclude_categories=["Cc", "Cs", "Z"], exclude_characters="\ufeff"), min_size=1)


@st.composite
def vectors_of(draw, keys):
    words = draw(st.lists(keys, min_size=1, max_size=6, unique=True))
    numbers = st.floats(width=32, allow_nan=False, allow_infinity=False)
    return csg.Vectors(words, draw(arrays(np.float32, (len(words), draw(st.integers(1, 9))), elements=numbers)))


def assert_same(first, second):
    assert (first.words, first.matrix.tobytes()) == (second.words, second.matrix.tobytes())


def load(tmp_path, data, **options):
    (tmp_path / "file").write_bytes(data)
    return csg.Vectors.load(tmp_path / "file", **options)


def saved(tmp_path, format):
    SAMPLE.save(tmp_path / "sample", format)
    return (tmp_path / "sample").read_bytes()


@given(vectors_of(st.text() | st.integers() | st.just("\udc80")))
def test_native_files_hold_any_key(tmp_path, vectors):
    vectors.save(tmp_path / "v.safetensors")
    assert_same(csg.Vectors.load(tmp_path / "v.safetensors"), vectors)


@pytest.mark.parametrize(("name", "format"), [("v.txt", None), ("v.bin", None), ("v.bin.gz", None), ("v.xz", "glove")])
@given(vectors_of(KEYS))
def test_round_trips_bit_for_bit_with_gensim(tmp_path, name, format, vectors):
    path, style = str(tmp_path / name), {"binary": "bin" in name}
    vectors.save(path, format)
    assert_same(csg.Vectors.load(path), vectors)
    theirs = KeyedVectors.load_word2vec_format(path, no_header=format == "glove", **style)
    assert_same(csg.Vectors(theirs.index_to_key, theirs.vectors), vectors)
    theirs.save_word2vec_format(path, write_header=format != "glove", **style)
    assert_same(csg.Vectors.load(path), vectors)


@pytest.mark.parametrize("format", ["text", "glove"])
@pytest.mark.parametrize(
    ("old", "new"), [(b"\n", b"\r\n"), (b"\n", b"\r"), (b"\n", b" \n"), (b"\n", b"\n\n"), (b" ", b"\t")], ids=repr
)
def test_text_as_people_save_it(tmp_path, format, old, new):
    assert_same(load(tmp_path, b"\xef\xbb\xbf" + saved(tmp_path, format).replace(old, new)), SAMPLE)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.gz"])
def test_many_blocks_and_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(reading, "MAX_RECORD_BYTES", 300)
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 97)
    vectors = csg.Vectors(map(str, range(500)), np.random.default_rng(0).normal(size=(500, 7)))
    vectors.save(tmp_path / name)
    assert_same(csg.Vectors.load(tmp_path / name, limit=501), vectors)
    assert_same(csg.Vectors.load(tmp_path / name, limit=77), csg.Vectors(vectors.words[:77], vectors.matrix[:77]))


def test_odd_keys(tmp_path):
    assert load(tmp_path, "a 1 2\n. . . 3 4\nx\xa0y 5 6\nroute 66 7.0 8.0".encode()).words == [
        "a",
        ". . .",
        "x\xa0y",
        "route 66",
    ]
    with pytest.warns(UserWarning, match="duplicate"):
        assert load(tmp_path, b"a 1 2\nb 3 4\na 5 6\n").matrix.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match=r"word 2.*errors="):
        load(tmp_path, b"a 1 2\nb\xe5\x8c 3 4\n")
    assert load(tmp_path, b"a 1 2\nb\xe5\x8c 3 4\n", errors="ignore").words == ["a", "b"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a vector file"),
        (b"just some text\n", "not a vector file"),
        (b"3 2\na 1 2\n", "truncated"),
        (b"1 2\na 1 2\nb 3 4\n", "count is wrong"),
        (b"1 3\na 1 2\n", "line 2: expected a word and 3 numbers, found 2"),
        (b"1 2\na 1 2 3\n", "line 2: expected a word and 2 numbers, found 3"),
        (b"a 1 2\nb 1 x\n", "line 2"),
        (b"a 1 2\nb 1 2 3\n", "line 2"),
        (b"a 1 2\nb 1 nan\n", "'b' is not finite"),
        (b"999999999999 60000\na " + bytes(999), "truncated"),
        (b"9 999999999999\n", "width"),
        (pickle.dumps([1]), "pickle"),
        ((793712314).to_bytes(4, "little") + bytes(99), "fastText"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_bad_files_say_what_is_wrong_in_little_memory(tmp_path, data, message):
    tracemalloc.start()
    with pytest.raises(ValueError, match=message):
        load(tmp_path, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


@pytest.mark.parametrize("format", ["text", "binary"])
def test_every_truncation_and_wrong_header_is_an_error(tmp_path, format):
    whole = saved(tmp_path, format)
    headers = [header + whole[3:] for header in (b"3 5", b"5 5", b"4 4", b"4 6", b"2 10")]
    for data in [whole[:length] for length in range(4, len(whole) - 1)] + headers:
        with pytest.raises(ValueError, match=r"truncated|wrong"):
            load(tmp_path, data)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(whole)[:-9])
    with pytest.raises(ValueError, match="truncated"):
        csg.Vectors.load(tmp_path / "cut.gz")


@pytest.mark.parametrize("format", ["text", "binary", "glove", "native"])
@given(at=st.integers(0, 300), length=st.integers(0, 5), junk=st.binary(max_size=6))
def test_corruption_gives_only_clear_errors(tmp_path, format, at, length, junk):
    whole = saved(tmp_path, format)
    try:
        outcome = len(load(tmp_path, whole[:at] + junk + whole[at + length :])) <= 5
    except ValueError as error:
        outcome = str(tmp_path) in str(error)
    assert outcome


def test_whitespace_in_keys_needs_a_replacement(tmp_path):
    vectors, path = csg.Vectors(["whole milk", "a\tb", 7], np.eye(3)), tmp_path / "v.txt"
    with pytest.raises(ValueError, match=r"'whole milk'.*whitespace="):
        vectors.save(path)
    with pytest.raises(ValueError, match="both be written as 'a_b'"):
        csg.Vectors(["a b", "a_b"], np.eye(2)).save(path, whitespace="_")
    assert not list(tmp_path.iterdir())
    vectors.save(path, whitespace="_")
    assert csg.Vectors.load(path).words == ["whole_milk", "a_b", "7"]
    vectors.save(tmp_path / "v.tsv", whitespace="_")
    assert (tmp_path / "v_metadata.tsv").read_text() == "whole milk\na_b\n7\n"
    assert np.array_equal(np.loadtxt(tmp_path / "v.tsv", delimiter="\t"), np.eye(3))
