import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest

import csg
from csg.files import streams

MEMBERS = {
    "./a/1.txt": b"a b",
    "./a/.hidden": b"\0\xff",
    "__MACOSX/._1.txt": b"\0\5",
    "b.txt.gz": gzip.compress(b"c d\n"),
    "c.jsonl": b'{"text": "e f"}\n',
}
KINDS = ["a.zip", "a.tar", "a.tar.gz", "a.tgz", "a.tar.zst"]


def read(source, **options):
    return list(csg.Corpus(source, **options).sentences())


def packed(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(fileobj=(held := io.BytesIO()), mode="w") as archive:
        for name, data in members.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
    pack = {".tar": bytes, ".zst": streams.zstd.compress}.get(path.suffix, gzip.compress)
    path.write_bytes(pack(held.getvalue()))
    return path


@pytest.mark.parametrize("name", KINDS)
def test_an_archive_reads_as_its_folder_would(tmp_path, name):
    path, expected = packed(tmp_path / name, MEMBERS), [["a", "b"], ["c", "d"], ["e", "f"]]
    with open(path, "rb") as stream:
        assert read(path) == read(stream) == read(tmp_path) == expected
    assert sorted(row for part in range(3) for row in read(path, share=(part, 3))) == expected
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", KINDS)
def test_every_truncation_is_an_error(tmp_path, name):
    whole = packed(path := tmp_path / name, MEMBERS).read_bytes()
    for length in range(512, 5121, 256) if name == "a.tar" else range(10, len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated"):
            read(path)


def test_an_error_names_the_member(tmp_path):
    with pytest.raises(ValueError, match=r"a\.zip: b/c\.txt, line 2"):
        read(packed(tmp_path / "a.zip", {"b/c.txt": b"a\n\xff"}))


@pytest.mark.parametrize(
    ("members", "message"),
    [({"in.zip": b"PK\3\4"}, "inside an archive"), ({"[Content_Types].xml": b""}, "spreadsheet")],
)
def test_other_zips_are_named(tmp_path, members, message):
    with pytest.raises(ValueError, match=message):
        read(packed(tmp_path / "a.zip", members))


def test_content_decides_and_not_the_name(tmp_path):
    for name, data in [("a.txt.gz", b"a b"), ("b.txt", gzip.compress(b"a b"))]:
        (tmp_path / name).write_bytes(data)
        assert read(tmp_path / name) == [["a", "b"]]
    for data, what in [(b"<!DOCTYPE html>", "HTML"), (b"version https://git-lfs.github.com/spec/v1\n", "LFS")]:
        (tmp_path / "c.zip").write_bytes(data)
        with pytest.raises(ValueError, match=what):
            read(tmp_path / "c.zip")
    assert read(io.BytesIO(b" " * 256 + b"mustard gas")) == [["mustard", "gas"]]


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tar.zst"])
def test_a_bomb_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(streams, "FREE_BYTES", 2**20)
    with pytest.raises(ValueError, match="past the limit of 200 times"):
        read(packed(tmp_path / name, {"a.txt": b"a " * 2**23}))


@pytest.mark.parametrize("name", KINDS)
def test_vectors_in_an_archive(tmp_path, name):
    members = {"README": b"Some words.", "v/50d.txt": b"a 1 2\n", "meta.json": b"{}"}
    assert csg.Vectors.load(packed(tmp_path / name, members)).words == ["a"]
    path = packed(tmp_path / name, members | {"v/100d.bin": b"1 3\nb " + np.ones(3, np.float32).tobytes()})
    with pytest.raises(ValueError, match=r"'v/50d.txt'.*member="):
        csg.Vectors.load(path)
    assert csg.Vectors.load(path, member="100d.bin")["b"].tolist() == [1, 1, 1]
