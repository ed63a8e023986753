import pickle
import resource
import stat
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from support import same_weights

import csg
from csg import files, reference


@pytest.fixture(scope="module")
def model(sentences):
    return csg.train(sentences, dim=5, epochs=2, max_vocab=12)


@pytest.mark.parametrize("objective", ["negative", "softmax", "hierarchical", ("hierarchical", "negative")], ids=str)
def test_a_saved_model_comes_back_whole(sentences, tmp_path, objective):
    model = csg.train(sentences, objective=objective, dim=5, epochs=2, learning_rate=(0.02, 0.001), lowercase=True)
    model.save(tmp_path / "m")
    for copy in (csg.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert same_weights(copy, model)
        for name in ("words", "options", "reading", "history", "report"):
            assert getattr(copy, name) == getattr(model, name)
        assert np.array_equal(copy.counts, model.counts)
        assert np.array_equal(copy.predict_context("a0"), model.predict_context("a0"))
    assert np.array_equal(csg.Vectors.load(tmp_path / "m").matrix, model.vectors.matrix)
    assert np.array_equal(safetensors.numpy.load_file(tmp_path / "m")["output_vectors"], model.output_vectors)


def test_softmax_loss_is_the_exact_cross_entropy(simd):
    inputs, outputs = np.random.default_rng(0).normal(size=(2, 4, 3))
    model = csg.Model.from_arrays("abcd", inputs, outputs)
    examples = [([c], context) for row in ([0, 1, 1, 3], [2, 0]) for c, context in reference.windows(row, 2)]
    expected = reference.softmax_step(inputs, outputs, examples, 0) / 12
    assert model.loss(["a b unknown b d", "c a", "d"], window=2, shrink_window=False) == pytest.approx(
        expected, rel=1e-6
    )
    with pytest.raises(ValueError, match="no two of the model's words"):
        model.loss(["x y a"])


def test_a_function_tokenizer_is_remembered_but_not_saved(tmp_path):
    model = csg.train(["a-b"] * 9, tokenizer=lambda line: line.split("-"), sample=0)
    model.save(tmp_path / "m")
    assert model.loss(["a-b"]) == csg.load(tmp_path / "m").loss([["a", "b"]])
    with pytest.raises(ValueError, match="was a function"):
        csg.load(tmp_path / "m").loss(["a-b"])


def test_from_arrays_checks_its_arrays():
    for words, outputs, message in [
        ("ab", [[1, 2]], "both be"),
        ("aa", [[1], [2]], "'a'"),
        ("ab", [[1], [np.nan]], "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            csg.Model.from_arrays(words, [[1], [2]], outputs)


@given(st.data())
def test_damage_gives_only_clear_errors(model, tmp_path, data):
    model.save(path := tmp_path / "m")
    whole = path.read_bytes()
    at = data.draw(st.integers(0, len(whole) - 1))
    path.write_bytes(whole[:at])
    with pytest.raises(ValueError, match=r"truncated|not a csg"):
        csg.load(path)
    path.write_bytes(whole[:at] + data.draw(st.sampled_from([b"9", b"\xff", b"x", b'"'])) + whole[at + 1 :])
    try:
        outcome = csg.load(path).input_vectors.shape == (12, 5)
    except ValueError as error:
        outcome = str(path) in str(error)
    assert outcome


def test_other_files_are_named(model, tmp_path, monkeypatch):
    (path := tmp_path / "m").write_bytes(pickle.dumps([1]))
    with pytest.raises(ValueError, match="a pickle"):
        csg.load(path)
    safetensors.numpy.save_file({"a": np.zeros(2)}, path)
    with pytest.raises(ValueError, match="another tool"):
        csg.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(files, "FORMAT_VERSION", 2)
        model.save(path)
    with pytest.raises(ValueError, match="newer format version 2"):
        csg.load(path)


@pytest.mark.parametrize("name", ["old.safetensors", "old.txt"])
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, name):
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


def test_saving_keeps_permissions_links_and_open_models(model, tmp_path):
    model.save(path := tmp_path / "m")
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    opened = csg.load(link)
    opened.save(link)
    assert (link.is_symlink(), stat.S_IMODE(path.stat().st_mode)) == (True, 0o640)
    assert same_weights(opened, model)
