import json

import numpy as np
import pytest
from support import same_weights

import csg
from csg.cli import main


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


@pytest.fixture
def model_file(run, text_file, tmp_path):
    output = run("train", text_file, "-o", tmp_path / "m", "--dim", 12, "--sample", 0, "--threads", 1)
    assert "72,000 tokens read, 72,000 kept, 0 dropped" in output
    return tmp_path / "m"


def test_train_is_the_python_call(run, text_file, tmp_path):
    csg.Corpus(text_file).save(tmp_path / "corpus")
    flags = "--objective hierarchical,negative --no-shrink-window --learning-rate 0.02,0.01 --threads 1 --dim 4"
    run("train", tmp_path / "corpus", "-o", tmp_path / "m", *flags.split())
    options = {"objective": ("hierarchical", "negative"), "shrink_window": False, "learning_rate": (0.02, 0.01)}
    assert same_weights(csg.load(tmp_path / "m"), csg.train(text_file, threads=1, dim=4, **options))


def test_init_and_freeze(run, model_file, text_file, tmp_path):
    run("train", text_file, text_file, "-o", tmp_path / "n", "--init", model_file, "--freeze", "a0")
    assert np.array_equal(csg.load(tmp_path / "n").vectors["a0"], csg.load(model_file).vectors["a0"])


def test_queries_take_any_file(run, model_file, tmp_path):
    vectors = csg.load(model_file).vectors
    run("export", model_file, "-o", tmp_path / "v.bin.gz")
    for path in (model_file, tmp_path / "v.bin.gz"):
        assert run("similar", path, "a0", "-n", 1) == "{}\t{:.4f}\n".format(*vectors.most_similar("a0")[0])
        answers = json.loads(run("analogy", path, "a0", "b0", "a1", "--json"))
        assert [tuple(answer.values()) for answer in answers] == vectors.most_similar(["b0", "a1"], ["a0"])
        assert json.loads(run("info", path, "--json"))["words"] == 160


def test_integer_words(run, tmp_path):
    csg.Vectors([7, 0], np.ones((2, 1))).save(tmp_path / "v.safetensors")
    assert run("similar", tmp_path / "v.safetensors", 0) == "7\t1.0000\n"


def test_evaluate_and_plot(run, model_file, tmp_path):
    (pairs := tmp_path / "pairs").write_text("a0 a1 9\na0 b1 1\na0 zz 1\n")
    (analogies := tmp_path / "analogies").write_text(": one\na0 b0 a1 b1\n")
    scores = json.loads(run("evaluate", model_file, pairs, analogies, "--json"))
    assert (scores[str(pairs)]["spearman"], scores[str(pairs)]["coverage"]) == pytest.approx((1, 2 / 3))
    assert scores[str(analogies)]["sections"]["one"]["answered"] == 1
    assert "coverage 66.7%" in run("evaluate", model_file, pairs, analogies)
    for words in (["a0", "b0"], []):
        run("plot", model_file, *words, "-o", tmp_path / f"{len(words)}.png")
        assert (tmp_path / f"{len(words)}.png").read_bytes().startswith(b"\x89PNG")


def test_errors_are_one_line(run, model_file, text_file, tmp_path):
    for arguments, message in [
        (("similar", model_file, "A0"), "did you mean 'a0'"),
        (("similar", text_file, "a0"), "not a vector file"),
        (("train", tmp_path / "missing", "-o", tmp_path / "x"), "missing"),
        (("train", text_file, "-o", text_file), "also an input"),
        (("train", text_file.parent, "-o", text_file.parent / "x"), "inside one"),
        (("train", text_file, "-o", model_file, "--checkpoint", model_file), "also an input"),
        (("train", text_file, "-o", tmp_path / "v.txt"), "csg export"),
        (("train", text_file, "-o", tmp_path / "no" / "x"), "no folder"),
        (("train", text_file, "-o", tmp_path / "x", "--window", 0), "window"),
        (("export", model_file, "-o", tmp_path / "x.what"), "give a format"),
    ]:
        error = run(*arguments, status=1)
        assert message in error
        assert error.count("\n") == 1


def test_info_and_demo(run):
    assert f"instruction_set: {csg._kernels.ISA}" in run("info")
    neighbours = dict(line.strip().split(": ") for line in run("demo").splitlines()[3:])
    related = {
        "file": "files directory filename zipfile archive",
        "socket": "sockets ssl connection connected",
        "thread": "threads threading lock",
        "error": "errors exception invalid",
        "windows": "linux posix macos unix",
    }
    assert sum(bool(set(words.split()) & set(neighbours[word].split(", "))) for word, words in related.items()) >= 4


@pytest.mark.parametrize("name", ["corpus", "corpus.safetensors"])
def test_standard_input_is_not_overwritten(run, text_file, tmp_path, monkeypatch, name):
    (path := tmp_path / name).write_bytes(text_file.read_bytes())
    with open(path) as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert "would destroy it" in run("train", "-", "-o", path, status=1)
    assert path.read_bytes() == text_file.read_bytes()
