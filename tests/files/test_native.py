import os
import pickle
import stat
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import WINDOWS, posix_only, same_weights

import csg
from csg.files import native


@pytest.fixture(scope="module")
def model(sentences):
    return csg.train(sentences, dim=5, epochs=2, max_vocab=12)


@given(
    st.dictionaries(
        st.text("ab"), arrays(st.sampled_from(["<f4", "<i8", "<i4", "u1"]), array_shapes(max_dims=2, min_side=0))
    )
)
def test_any_tensors_come_back_here_and_in_the_library(tmp_path, tensors):
    native.save_tensors(tmp_path / "t", "model", tensors, {"a": ["é"]})
    with native.open_tensors(tmp_path / "t", "model") as file:
        assert file.facts == {"a": ["é"]}
        for found in (file.tensors, safetensors.numpy.load_file(tmp_path / "t")):
            assert {k: (v.shape, v.tobytes()) for k, v in found.items()} == {
                k: (v.shape, v.tobytes()) for k, v in tensors.items()
            }


@pytest.mark.parametrize("kind", ["model", "vectors", "corpus"])
def test_every_changed_byte_and_every_truncation_is_refused(model, tmp_path, kind):
    thing = {"model": model, "vectors": model.vectors, "corpus": csg.Corpus(["a b", "c"])}[kind]
    thing.save(path := tmp_path / "m.safetensors")
    whole, load = path.read_bytes(), csg.load if kind == "model" else thing.load
    for at in range(len(whole)):
        for bit in range(8) if at < 100 else [at % 8]:
            path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :])
            with pytest.raises(ValueError, match="damaged"):
                load(path, mmap=bit % 2)
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match=r"truncated|not a \w+ (\w+ )?file"):
            load(path)


def test_equal_models_save_to_equal_bytes(sentences, tmp_path):
    for name in "abc":
        model = csg.train(sentences, dim=5, epochs=1, seed=1, objective="hierarchical")
        replace(model, history=[replace(model.history[0], seconds=0)]).save(tmp_path / name)
    csg.load(tmp_path / "a").save(tmp_path / "d")
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("mmap", [False, pytest.param(True, marks=posix_only)])
def test_only_a_mapped_file_must_not_be_overwritten(model, sentences, tmp_path, mmap):
    model.save(path := tmp_path / "m")
    csg.Corpus(sentences).save(ids := tmp_path / "c")
    loaded = [
        csg.load(path, mmap=mmap).output_vectors,
        csg.Vectors.load(path, mmap=mmap).matrix,
        csg.Vectors.load(path, mmap=mmap, limit=3).matrix,
        csg.Corpus.load(ids, mmap=mmap).ids,
        csg.Corpus.load(ids, mmap=mmap, memory=0).ids,
    ]
    for each in (path, ids):
        each.write_bytes(bytes(each.stat().st_size))
    assert [bool(array.any()) for array in loaded] == [not mmap] * 5


@pytest.mark.parametrize("name", ["new.txt", "new.vec", "new.BIN", "new.csv", "new.safetensors.gz"])
def test_another_formats_name_is_refused(model, tmp_path, name):
    with pytest.raises(ValueError, match=r"vectors\.save"):
        model.save(tmp_path / name)
    with pytest.raises(ValueError, match="another format"):
        csg.Corpus(["a b"]).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_text_is_never_replaced_by_a_model(model, tmp_path):
    (path := tmp_path / "text8").write_text(text := "a week of cleaning\n")
    with pytest.raises(ValueError, match="would destroy it"):
        model.save(path)
    assert path.read_text() == text


@pytest.mark.parametrize("mode", [None, "r", "rb"])
def test_a_corpus_is_never_replaced_under_any_name(model, tmp_path, mode):
    (path := tmp_path / "corpus.txt").write_text("a b\n")
    (os.link if WINDOWS else os.symlink)(path, link := tmp_path / "link.vec")
    with open(path, mode or "r") as stream:
        csg.Corpus(stream if mode else path)
    for name in (path, link):
        with pytest.raises(ValueError, match="was read as a corpus"):
            model.vectors.save(name)
    assert path.read_text() == "a b\n"


def test_other_files_are_named(model, tmp_path, monkeypatch):
    (path := tmp_path / "m").write_bytes(pickle.dumps([1]))
    with pytest.raises(ValueError, match="a pickle"):
        csg.load(path)
    safetensors.numpy.save_file({"a": np.zeros(2)}, path)
    with pytest.raises(ValueError, match="another tool"):
        csg.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(native, "FORMAT_VERSION", 3)
        model.save(path)
    with pytest.raises(ValueError, match="m has the newer format version 3"):
        csg.load(path)


@posix_only
@pytest.mark.parametrize("name", ["old.safetensors", "old.txt"])
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, name):
    import resource

    (path := tmp_path / name).write_bytes(b"old")
    result = subprocess.run(
        [
            sys.executable,
            "-B",
            "-c",
            "import csg, sys; csg.Vectors(range(999), [[1] * 99] * 999).save(sys.argv[1])",
            path,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)),
        capture_output=True,
    )
    assert b"OSError" in result.stderr
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


@posix_only
def test_saving_keeps_permissions_links_and_open_models(model, tmp_path):
    model.save(path := tmp_path / "m")
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    opened = csg.load(link)
    opened.save(link)
    assert (link.is_symlink(), stat.S_IMODE(path.stat().st_mode)) == (True, 0o640)
    assert same_weights(opened, model)


def test_a_saved_corpus_and_a_model_do_not_replace_each_other(model, tmp_path):
    for name, (first, second) in {"a": (model, csg.Corpus(["a b"])), "b": (csg.Corpus(["a b"]), model)}.items():
        first.save(tmp_path / name)
        first.save(tmp_path / name)
        with pytest.raises(ValueError, match="would destroy it"):
            second.save(tmp_path / name)
