import contextlib
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import pytest
from support import posix_only, same_weights

import csg
from csg._validation import setting
from csg.training import planning
from csg.training.checkpoint import Checkpoint


def command(text_file, folder, *more):
    return [
        *(sys.executable, "-m", "csg", "train", text_file, "-o", folder / "model", "--dim", "16", "--threads", "1"),
        *("--checkpoint", folder / "checkpoint", *more),
    ]


def wait_for_change(path, process):
    def stamp():
        with contextlib.suppress(FileNotFoundError):
            return path.stat().st_mtime_ns

    before = stamp()
    while stamp() == before and process.poll() is None:
        time.sleep(0.002)


@pytest.mark.parametrize(
    "mode",
    [
        {"threads": 1},
        {"threads": 3, "deterministic": True, "objective": ("hierarchical", "negative")},
        {"threads": 2, "deterministic": True, "subwords": (2, 3)},
        {"objective": "softmax", "solver": "sgd", "window": 40},
        {"objective": "softmax", "window": 9000},
    ],
    ids=str,
)
def test_resuming_anywhere_ends_bit_identical(sentences, tmp_path, monkeypatch, mode):
    corpus, save, places = csg.Corpus(sentences * 12 if "threads" in mode else sentences), Checkpoint.save, []
    unbroken = csg.train(corpus, dim=9, epochs=2, **mode)

    def save_and_fail(self, snapshot, state):
        save(self, snapshot, state)
        places.append(state.position.unit)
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
@posix_only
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
        (sentences, {"epochs": 6}, "epochs is 9, and this one's is 6"),
        (sentences, {"lowercase": True}, "lowercase is False"),
        (sentences[::-1], {}, "its corpus is"),
        (sentences, {"init": model}, "init or freeze"),
    ]:
        with pytest.raises(ValueError, match=message):
            csg.train(corpus, dim=4, checkpoint=path, **options)
    assert path.read_bytes() == saved
    model.save(path)
    with pytest.raises(ValueError, match="a csg model file, not a csg checkpoint"):
        csg.train(sentences, dim=4, checkpoint=path)


def break_off(corpus, **options):
    """Leave the checkpoint of a run that is in its second epoch."""
    with pytest.raises(ZeroDivisionError):
        csg.train(corpus, checkpoint_seconds=0, callbacks=[lambda _, record: 1 / (record.epoch - 2)], **options)


def test_new_defaults_and_new_options_leave_a_run_on_its_course(sentences, tmp_path, monkeypatch):
    unbroken = csg.train(sentences, dim=4, threads=1)
    break_off(sentences, dim=4, threads=1, checkpoint=tmp_path / "c")

    @dataclass(frozen=True)
    class Later(csg.Options):
        window: int = setting(9, int, "")
        novelty: bool = setting(False, bool, "")

    for module in ("csg.model", "csg.training.request"):
        monkeypatch.setattr(f"{module}.Options", Later)
    monkeypatch.setattr(planning, "SGD_EPOCHS", 9)
    monkeypatch.setattr(planning, "SKIPGRAM_RATE", 0.1)
    monkeypatch.setattr("csg.engine.logistic.CHUNK_SIZES", (16, 2040))
    assert csg.train(sentences, dim=4, threads=1).options.window == 9
    assert same_weights(csg.train(sentences, dim=4, threads=1, checkpoint=tmp_path / "c"), unbroken)


def test_a_run_keeps_its_chunks_when_a_release_would_cut_others(sentences, tmp_path, monkeypatch):
    options = {"dim": 4, "sample": 0, "shrink_window": False, "window": 1, "epochs": 5, "checkpoint": tmp_path / "c"}
    break_off(sentences, **options)
    monkeypatch.setattr("csg.engine.logistic.CHUNK_SIZES", (16, 500))
    model = csg.train(sentences, **options)
    assert model.plan.units_per_epoch == 39
    assert [record.pairs for record in model.history[2:]] == [6000 * 22] * 3


def test_other_threads_may_resume_unless_the_same_bits_were_asked_for(sentences, tmp_path):
    corpus, path = csg.Corpus(sentences * 6), tmp_path / "c"
    break_off(corpus, dim=4, seed=1, threads=4, checkpoint=path)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match="threads is 4"):
        csg.train(corpus, dim=4, seed=1, threads=3, deterministic=True, checkpoint=path)
    assert same_weights(csg.train(corpus, dim=4, seed=1, checkpoint=path), csg.train(corpus, dim=4, seed=1, threads=4))
    path.write_bytes(saved)
    assert csg.train(corpus, dim=4, seed=1, threads=3, checkpoint=path).plan.workers == 3


@pytest.mark.parametrize("objective", ["negative", "hierarchical", "softmax"])
def test_a_run_from_long_vectors_resumes(sentences, tmp_path, objective):
    init = csg.Vectors(["a0", "gone", "b0"], np.random.default_rng(0).normal(0, 9, (3, 8)))
    options = {"init": init, "freeze": ["b0"], "objective": objective, "threads": 1, "epochs": 3}
    break_off(sentences, checkpoint=tmp_path / "c", **options)
    assert same_weights(csg.train(sentences, checkpoint=tmp_path / "c", **options), csg.train(sentences, **options))


def test_a_run_that_a_callback_stopped_stays_stopped_while_there_is_one(sentences, tmp_path):
    options, stop = {"dim": 4, "epochs": 5, "checkpoint": tmp_path / "c"}, [lambda _, record: record.epoch == 2]
    lengths = [len(csg.train(sentences, callbacks=callbacks, **options).history) for callbacks in (stop, stop, [])]
    assert lengths == [2, 2, 5]


def test_a_checkpoint_that_cannot_be_written_is_tried_again(sentences, tmp_path):
    (folder := tmp_path / "runs").mkdir()

    def move_the_folder(_, record):
        if record.epoch == 1:
            folder.rename(tmp_path / "gone")
        elif record.epoch == 3:
            folder.mkdir()

    with pytest.warns(UserWarning, match="checkpoint could not be written"):
        model = csg.train(sentences, checkpoint=folder / "c", checkpoint_seconds=0, callbacks=[move_the_folder])
    assert len(model.history) == model.options.epochs
    assert same_weights(csg.load(folder / "c"), model)


@pytest.mark.parametrize("mode", [{}, {"objective": "softmax", "solver": "sgd"}], ids=str)
def test_the_saved_plan_is_the_one_that_resumes_and_is_returned(sentences, tmp_path, monkeypatch, mode):
    options = {"dim": 4, "seed": 1, "threads": 2, "checkpoint": tmp_path / "c", **mode}
    break_off(sentences, **options)
    plan = csg.load(tmp_path / "c").plan
    monkeypatch.setattr("csg.training.parallel.replicas.COPYING_BOOST", 0.5)
    monkeypatch.setattr("csg.training.solvers.softmax_sgd.STEADY_PULL", 0.5)
    assert csg.train(sentences, **options).plan == csg.train(sentences, **options | {"threads": 1}).plan == plan
