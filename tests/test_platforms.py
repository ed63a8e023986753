"""What differs between systems, and above all on Windows: open files, names, the console and Ctrl-C."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from support import WINDOWS, same_weights

import csg
from csg import _kernels
from csg.files import open_files

COMMAND = [sys.executable, "-m", "csg"]
NAME = "słowa 词 ✓"
# The event goes to every process of a console, so on Windows this one is given a console of its own.
CTRL_C = """
import os, signal, sys, threading, csg.cli
if sys.platform == "win32":
    import ctypes
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, signal.default_int_handler)
press = (0, signal.CTRL_C_EVENT) if sys.platform == "win32" else (os.getpid(), signal.SIGINT)

def on_log(record):
    if record.getMessage().startswith("epoch 1 "):
        threading.Timer(0.05, os.kill, press).start()

csg.training.loop.logger.setLevel("INFO")
csg.training.loop.logger.addFilter(on_log)
sys.exit(csg.cli.main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def models(sentences):
    return [csg.train(sentences, dim=8, epochs=1, seed=seed) for seed in (1, 2)]


def test_the_build_has_threads(sentences):
    assert _kernels.machine.OPENMP
    assert csg.train(sentences, dim=8, threads=2).plan.workers == 2


def test_a_mapped_file_is_replaced_and_its_reader_keeps_the_old_one(models, tmp_path):
    models[0].save(path := tmp_path / NAME)
    mapped = csg.load(path, mmap=True)
    models[1].save(path)
    assert same_weights(mapped, models[0])
    assert same_weights(csg.load(path), models[1])
    mapped.save(path)
    assert same_weights(csg.load(path), models[0])


def test_saving_over_another_programs_open_file_loses_neither(models, tmp_path):
    models[0].save(path := tmp_path / "model")
    with open(path, "rb"):
        if WINDOWS:
            with pytest.raises(PermissionError, match="open in another program; saved as") as raised:
                models[1].save(path)
            assert same_weights(csg.load(path), models[0])
            path = str(raised.value).partition("saved as ")[2]
        else:
            models[1].save(path)
    assert same_weights(csg.load(path), models[1])


@pytest.mark.parametrize("is_stuck", [False, True])
def test_a_file_that_cannot_take_its_place_is_kept_and_so_is_the_old(models, tmp_path, monkeypatch, is_stuck):
    models[0].save(path := tmp_path / "model")
    replace = Path.replace

    def refusing(source, target):
        if source.parent.suffix == ".part" and (is_stuck or target == path):
            raise PermissionError(13, "in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(open_files, "PATIENCE", 0)
    with pytest.raises(PermissionError, match="saved as") as raised:
        models[1].save(path)
    assert same_weights(csg.load(path), models[0])
    assert same_weights(csg.load(str(raised.value).partition("saved as ")[2]), models[1])
    assert len(os.listdir(tmp_path)) == 2


def test_a_spill_file_serves_training_and_then_is_gone(text_file, tmp_path, monkeypatch):
    (folder := tmp_path / NAME).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    spilt = csg.Corpus(text_file, memory=4096)
    assert isinstance(spilt.ids.base, np.memmap)
    assert same_weights(*(csg.train(corpus, dim=8, epochs=1, seed=1) for corpus in (spilt, text_file)))
    del spilt
    assert not list(folder.iterdir())


@pytest.mark.parametrize("has_checkpoint", [False, True])
def test_ctrl_c_ends_training_cleanly(text_file, tmp_path, has_checkpoint):
    arguments = ["train", text_file, "-o", "model", "--epochs", "1000000", *["--checkpoint", "run"] * has_checkpoint]
    console = {"creationflags": subprocess.CREATE_NEW_CONSOLE} if WINDOWS else {}
    result = subprocess.run(
        [sys.executable, "-c", CTRL_C, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=120, **console
    )
    assert (result.returncode, result.stderr) == (130, "csg: interrupted\n")
    assert os.listdir(tmp_path) == ["run"] * has_checkpoint
    assert not has_checkpoint or csg.load(tmp_path / "run").history


def test_names_and_words_outside_ascii_go_through_the_command(tmp_path):
    (folder := tmp_path / NAME).mkdir()
    (folder / f"{NAME}.txt").write_text("żółw 乌龟\n" * 200, "utf-8")
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONUTF8", "PYTHONIOENCODING")}

    def output(*arguments):
        return subprocess.check_output([*COMMAND, *arguments], cwd=folder, env=environment).decode("utf-8")

    output("train", f"{NAME}.txt", "-o", f"{NAME}.safetensors", "--checkpoint", f"{NAME} run", "--progress")
    output("export", f"{NAME}.safetensors", "-o", f"{NAME}.vec.gz")
    assert "乌龟" in output("similar", f"{NAME}.vec.gz", "żółw").split()
