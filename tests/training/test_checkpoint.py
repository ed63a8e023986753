import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from support import same_weights

import csg
from csg.training.checkpoint import Checkpoint


def command(text_file, folder, *more):
    return [
        *(sys.executable, "-m", "csg", "train", text_file, "-o", folder / "model", "--dim", "16", "--threads", "1"),
        *("--checkpoint", folder / "checkpoint", *more),
    ]


def wait_for_change(path, process):
    def stamp():
        return path.stat().st_mtime_ns if path.exists() else None

    before = stamp()
    while stamp() == before and process.poll() is None:
        time.sleep(0.002)


@pytest.mark.parametrize(
    "mode",
    [
        {"threads": 1},
        {"threads": 3, "deterministic": True, "objective": ("hierarchical", "negative")},
        {"objective": "softmax", "solver": "sgd", "window": 40},
        {"objective": "softmax", "window": 9000},
    ],
    ids=str,
)
def test_resuming_anywhere_ends_bit_identical(sentences, tmp_path, monkeypatch, mode):
    corpus, save, places = csg.Corpus(sentences * 12 if "threads" in mode else sentences), Checkpoint.save, []
    unbroken = csg.train(corpus, dim=9, epochs=2, **mode)

    def save_and_fail(self, position):
        save(self, position)
        places.append(position.unit)
        if len(places) < 4:
            raise InterruptedError

    monkeypatch.setattr(Checkpoint, "save", save_and_fail)
    for _ in range(3):
        with pytest.raises(InterruptedError):
            csg.train(corpus, dim=9, epochs=2, checkpoint=tmp_path / "c", checkpoint_seconds=0, **mode)
    resumed = csg.train(corpus, dim=9, epochs=2, checkpoint=tmp_path / "c", **mode)
    assert any(places)
    assert same_weights(resumed, unbroken)
    assert [record.loss for record in resumed.history] == [record.loss for record in unbroken.history]
    assert same_weights(csg.load(tmp_path / "c"), unbroken)


def test_twenty_kills_leave_whole_files_and_the_same_result(text_file, tmp_path):
    arguments = command(text_file, tmp_path, "--epochs", "400", "--checkpoint-seconds", "0")
    for pause in np.random.default_rng(0).uniform(0, 0.02, 20):
        with subprocess.Popen(arguments) as process:
            wait_for_change(tmp_path / "checkpoint", process)
            time.sleep(pause)
            process.kill()
        assert 0 < len(csg.load(tmp_path / "checkpoint").history) < 400
    subprocess.run([*arguments[:-1], "300"], check=True)
    assert same_weights(csg.load(tmp_path / "model"), csg.train(text_file, dim=16, threads=1, epochs=400))


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_signal_writes_the_checkpoint(text_file, tmp_path, number, status):
    arguments = command(text_file, tmp_path, "--epochs", "1000000", "--progress")
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, preexec_fn=default) as process:
        shown = b""
        while b"loss" not in shown and process.poll() is None:
            shown += process.stderr.read1()
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert csg.load(tmp_path / "checkpoint").history
    assert not (tmp_path / "model").exists()


def test_another_runs_checkpoint_is_refused_and_kept(sentences, tmp_path):
    path = tmp_path / "c"
    model = csg.train(sentences, dim=4, checkpoint=path)
    saved = path.read_bytes()
    for corpus, options, message in [
        (sentences, {"window": 3}, "window is 5, and this one's is 3"),
        (sentences[::-1], {}, "its corpus is"),
        (sentences, {"init": model}, "init or freeze"),
    ]:
        with pytest.raises(ValueError, match=message):
            csg.train(corpus, dim=4, checkpoint=path, **options)
    assert path.read_bytes() == saved
    model.save(path)
    with pytest.raises(ValueError, match="a csg model file, not a csg checkpoint"):
        csg.train(sentences, dim=4, checkpoint=path)
