import bz2
import glob
import gzip
import io
import lzma
import os
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import WINDOWS

import csg
from csg.corpus import decoding, sources
from csg.files.streams import zstd

PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}


def read(source, **options):
    return list(csg.Corpus(source, **options).sentences())


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_every_source_gives_the_same_ids(sentences, text_file, tmp_path, monkeypatch, threads):
    data, lines = text_file.read_bytes(), text_file.read_text().splitlines()
    for suffix, pack in PACKERS.items():
        (tmp_path / f"text{suffix}").write_bytes(pack(data))
    (folder := tmp_path / "parts").mkdir()
    (folder / ".DS_Store").write_bytes(b"\0\xff")
    parts = [folder / f"part {i}.txt" for i in range(3)]
    for i, part in enumerate(parts):
        part.write_text("\n".join(lines[i * 2000 : (i + 1) * 2000]))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    expected = csg.Corpus(sentences)
    assert list(expected.sentences()) == sentences
    for source in [
        *(tmp_path / f"text{suffix}" for suffix in PACKERS),
        *(text_file, str(text_file), folder, parts, iter(parts), list(map(str, parts)), "-"),
        *(lines, pd.Series(lines), map(str.split, lines), io.StringIO(data.decode()), np.array(sentences)),
    ]:
        corpus = csg.Corpus(source, threads=threads)
        assert np.array_equal(corpus.ids, expected.ids)
        assert corpus.words == expected.words


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffcafé b\nc café\n",
        "café b\r\n\ufeffc café",
        "café\tb\rc\xa0café\r",
        "\n\n café\u3000b \n\r\nc cafe\u0301\n\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "a.txt").write_bytes(text.encode())
    assert read(path) == [["café", "b"], ["c", "café"]]


@pytest.mark.parametrize(
    ("encoding", "word", "line"),
    [("utf-16", "é", 1), ("utf-16-le", "e", 1), ("gbk", "北京", 2), ("big5", "臺北", 2), ("latin-1", "café", 2)],
)
def test_other_encodings_must_be_named(tmp_path, encoding, word, line):
    (path := tmp_path / "a.txt").write_bytes(f"a b\r\n{word} c\n".encode(encoding))
    assert read(path, encoding=encoding) == [["a", "b"], [word, "c"]]
    with pytest.raises(ValueError, match=rf"a.txt, line {line}: .*encoding="):
        read(path)


@pytest.mark.parametrize(
    "row", [None, float("nan"), 3, b"a b", ["a", None], ["a", 1.5], [["a"]], [True], [2**64]], ids=repr
)
def test_a_bad_row_is_named(row):
    with pytest.raises(ValueError, match="row 9001: "):
        read(["a b"] + [["a", "b"]] * 9000 + [row])


@pytest.mark.parametrize("source", [None, 3, b"a b", {"a": 1}, pd.DataFrame({"text": ["a b"]})], ids=type)
def test_other_objects_are_refused(source):
    with pytest.raises(TypeError, match="cannot read a corpus"):
        read(source)


def test_an_iterator_may_reuse_its_list():
    def rows(row):
        for word in "abc":
            row[:] = [word]
            yield row

    assert read(rows([])) == [["a"], ["b"], ["c"]]


def test_integers_stay_integers_and_padding_goes():
    walks, expected = np.array([[10**12, 5, -1], [-7, 5, 0]]), [[10**12, 5], [-7, 5, 0]]
    assert read(walks) == read(walks.tolist()) == read(list(walks)) == expected
    assert read(np.asfortranarray(walks), padding=0) == [[10**12, 5, -1], [-7, 5]]
    assert read(walks, padding=None) == walks.tolist()
    assert csg.Corpus([[1, "1"]]).words == [1, "1"]


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_truncated_archive_is_an_error(text_file, tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(PACKERS[suffix](text_file.read_bytes())[:-50])
    with pytest.raises(ValueError, match="truncated"):
        read(path)


def test_an_iterators_error_arrives_and_leaves_no_files(sentences, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def rows():
        yield from sentences
        assert WINDOWS or not list(tmp_path.iterdir())  # where the file has a name until it is closed
        raise LookupError("mine")

    with pytest.raises(LookupError, match="mine"):
        csg.Corpus(rows(), memory=100)
    assert not list(tmp_path.iterdir())


@given(st.lists(st.text("ab \n\r", max_size=40), min_size=1, max_size=3), st.integers(2, 9))
def test_shares_join_up_to_the_whole(tmp_path, texts, n_parts):
    paths = [tmp_path / name for name in ("a.txt", "b.gz", "c.txt")[: len(texts)]]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(PACKERS.get(path.suffix, bytes)(text.encode()))
    rows = [row for part in range(n_parts) for row in read(paths, share=(part, n_parts))]
    assert sorted(rows) == sorted(read(paths))
    assert rows == read(paths) or len(paths) < n_parts


def test_one_long_line_is_shared_too(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNBROKEN", 10)
    (path := tmp_path / "text8").write_text(" ".join(map(str, range(1000))))
    shares = [read(path, share=(part, 3))[0] for part in range(3)]
    assert [word for share in shares for word in share] == read(path)[0]


def test_a_missing_file_among_named_ones_is_named(text_file):
    with pytest.raises(FileNotFoundError, match=r"missing\.txt"):
        read([str(text_file), "missing.txt"])
    assert read(["Go home.", "Stay."]) == [["Go", "home."], ["Stay."]]


@pytest.mark.parametrize("name", ["a.txt", "wiki_00"])
@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        iter,
        set,
        pd.Series,
        np.array,
        lambda _: glob.iglob("*"),
        lambda _: os.scandir(),
        lambda names: dict.fromkeys(names).keys(),
    ],
)
def test_paths_in_any_container(tmp_path, monkeypatch, name, container):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("a b\n")
    assert read(container([name])) == [["a", "b"]]
    assert read(iter([name, "is a file"])) == [[name], ["is", "a", "file"]]


def test_sets_are_baskets_in_a_fixed_order():
    assert read([{"tea", "milk", 7}, frozenset(["tea", "jam"])]) == [[7, "milk", "tea"], ["jam", "tea"]]


@pytest.mark.parametrize(("bad", "sign"), [(b"\xe9", "0xe9"), (b"\0", "NUL")])
def test_one_bad_byte_is_named_and_can_be_passed_over(tmp_path, monkeypatch, bad, sign):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 1000)
    (path := tmp_path / "a.txt").write_bytes(b"a b\r\n" * 30_000 + b"caf" + bad + b" noir")
    with pytest.raises(ValueError, match=rf"line 30001: .*{sign}.*errors="):
        read(path)
    assert read(path, errors="ignore")[-1] == ["caf", "noir"]
    assert read(path, errors="replace")[-1] == ["caf" if sign == "NUL" else "caf\ufffd", "noir"]


def test_errors_does_not_hide_utf16(tmp_path):
    (path := tmp_path / "a.txt").write_text("some words here\n", "utf-16")
    with pytest.raises(ValueError, match="encoding="):
        read(path, errors="ignore")
    with pytest.raises(ValueError, match="errors='skip' is not known"):
        read(path, errors="skip")


@pytest.mark.parametrize("block", [7, 2**21])
def test_wikiextractor_markup_is_left_out(tmp_path, monkeypatch, block):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block)
    page = '<doc id="12" url="https://example.org/?curid=12" title="A > B">\r\nA <doc b\r\n</doc>'
    (path := tmp_path / "wiki_00").write_text("\r\n".join([page] * 999), "utf-8-sig", newline="")
    assert read(path, lowercase=True) == read(page.lower().splitlines() * 999) == [["a", "<doc", "b"]] * 999
    assert read(path, verbatim=True)[2] == ["</doc>"]


@pytest.mark.parametrize("line", ["['a', 'b']", '["a","b"]', "[1, 2]", "['a' 'b']", '{"text": "a"}'])
def test_printed_lists_and_records_are_refused(tmp_path, line):
    (path := tmp_path / "a.txt").write_text(f"{line}\n" * 3)
    for source in [[line] * 3, *[path] * line.startswith("[")]:
        with pytest.raises(ValueError, match=r"printed list|JSON record"):
            read(source)
    assert read(["[1] a note", "[laughs] yes"])[0] == ["[1]", "a", "note"]


def test_a_long_line_is_joined_once():
    blocks = [("ab,", 1)] * 10_000
    assert list(decoding.aligned(blocks, "a", True)) == [("ab," * 10_000 + "\n", 1)]
