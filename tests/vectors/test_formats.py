import gzip
import pickle
import tracemalloc
import warnings

import numpy as np
import pytest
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
    theirs = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(
        path, no_header=format == "glove", **style
    )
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
    monkeypatch.setattr(reading, "MAX_RECORD_BYTES", 900)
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
        (b"2 2\na 1.5 2.5\nb 0 1.5 2.5\n", "line 3: expected a word and 2 numbers, found 3"),
        (b"0.5 0.25\n-0.5 1e-3\n0 1.5\n", "no words"),
        (b"2 2\n0.5 0.25\n-0.5 1.5\n", "no words"),
        (b"1 2\na 0,5 -0,25\n", "decimal commas"),
        (b"a 0,5 -0,25\n", "decimal commas"),
        (b"a 0 1\nb 1 0,5\n", "line 2: .*decimal commas"),
        (b"a,0.5,0.25\n", "divided by spaces or tabs"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 99\n", "Git LFS"),
        (b"\n<!doctype html>\n<p>Error 404</p>", "HTML page"),
        (pickle.dumps([1]), "pickle"),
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


@pytest.mark.filterwarnings("ignore:.*looks truncated")
@pytest.mark.parametrize("format", ["text", "binary"])
def test_every_truncation_and_wrong_header_is_an_error(tmp_path, format):
    whole = saved(tmp_path, format)
    headers = [header + whole[3:] for header in (b"3 5", b"5 5", b"4 4", b"4 6", b"2 10")]
    for data in [
        whole[:length] for length in range(4, len(whole) - 1 if format == "binary" else whole.rindex(b" "))
    ] + headers:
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


@pytest.mark.parametrize("format", ["text", "binary", "glove", "projector"])
@given(vectors_of(KEYS | st.sampled_from(["10\xa0000", "\u3000", "\ufeffa", "<html>", "3", "3.5", "nan", '"', "\x85"])))
def test_whatever_is_written_is_read_back(tmp_path, format, vectors):
    try:
        vectors.save(tmp_path / f"{format}.tsv", format)
    except ValueError as error:
        refusal = str(error)
    else:
        return assert_same(csg.Vectors.load(tmp_path / f"{format}.tsv"), vectors)
    assert (format, "look like its numbers" in refusal) == ("glove", True)


def test_the_projectors_labels_must_fit(tmp_path):
    SAMPLE.save(path := tmp_path / "v.tsv")
    assert csg.Vectors.load(path, limit=2).words == SAMPLE.words[:2]
    (tmp_path / "v_metadata.tsv").write_text(
        "word\tcount\r\nnew york\t1\r\nb\t1\r\nc\t1\r\nd\t1\r\n", "utf-8-sig", newline=""
    )
    assert csg.Vectors.load(path).words == ["new york", "b", "c", "d"]
    (tmp_path / "v_metadata.tsv").write_text("a\nb\n")
    with pytest.raises(ValueError, match=r"4 vectors.*2 words"):
        csg.Vectors.load(path)


@pytest.mark.parametrize("end", [b"", b"\n"])
@given(
    st.lists(st.text("ab 1é", max_size=12), min_size=1, max_size=9, unique=True), st.integers(8, 50), st.integers(0, 99)
)
def test_binary_keys_may_hold_spaces(tmp_path, end, words, dim, seed):
    vectors = csg.Vectors(words, np.random.default_rng(seed).normal(size=(len(words), dim)))
    records = [
        b"%b %b%b" % (word.encode(), row.tobytes(), end) for word, row in zip(words, vectors.matrix, strict=True)
    ]
    assert_same(load(tmp_path, b"%d %d\n" % vectors.matrix.shape + b"".join(records)), vectors)


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
def test_a_key_may_be_a_space(tmp_path, header):
    assert load(tmp_path, header + b"  1.0 2\na 3 4\n 5 6\n").words == [" ", "a", ""]


@pytest.mark.parametrize(
    ("line", "looks_cut"),
    [
        (b"a 0.1234 0.5678", False),
        (b"a 0.1234 0.567", True),
        (b"a 0.12345678 0.1234567 0.123456", False),
        (b"a 0.12345678 0.1234567 0.12", True),
    ],
)
def test_no_final_line_end(tmp_path, line, looks_cut):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert load(tmp_path, line).matrix[0, -1] == np.float32(line.split()[-1])
    assert ["looks truncated" in str(warning.message) for warning in caught] == [True] * looks_cut


@pytest.mark.parametrize("first", [b"", b"word"])
def test_a_pandas_header_is_no_vector(tmp_path, first):
    assert load(tmp_path, first + b"\t0\t1\na\t0.5\t1.5\n").words == ["a"]
