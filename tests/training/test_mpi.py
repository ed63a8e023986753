"""Real mpiexec jobs."""

import gzip
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from support import MPIEXEC, needs_mpi, same_weights, topic_purity

import csg
from csg.training.parallel import sharing

pytestmark = needs_mpi
SCRIPT = """
import sys, csg
from mpi4py import MPI
comm = MPI.COMM_WORLD
sentences = [line.split() for line in open(sys.argv[1])]
def train(source, **options):
    model = csg.train(source, dim=8, epochs=2, comm=comm, **options)
    assert model.report.tokens_read == 72_000
    assert len(set(comm.allgather(model.input_vectors.tobytes()))) == 1
    return model
train(sentences)
assert len(set(comm.allgather(train(sentences, subwords=True).vectors["a1x"].tobytes()))) == 1
train(sentences[comm.rank :: comm.size])
assert len(train(sentences, callbacks=[lambda *_: comm.rank == 1]).history) == 1
try:
    train(sentences, callbacks=[lambda *_: 1 / (comm.rank - 1)])
except ZeroDivisionError:
    print("raised")
"""


def command(ranks, corpus, folder, *more):
    train = (sys.executable, "-m", "csg", "train", corpus, "-o", folder / "model", "--distributed")
    return [MPIEXEC, "-n", str(ranks), *train, "--dim", "16", "--sample", "0", *more]


def run(arguments):
    return subprocess.run(arguments, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize(
    "more",
    [
        ["--threads", "2", "--epochs", "20"],
        ["--objective", "hierarchical,negative", "--architecture", "cbow"],
        ["--objective", "softmax", "--solver", "sgd"],
    ],
    ids=" ".join,
)
def test_ranks_share_a_file_and_agree_with_one_process(text_file, tmp_path, more):
    result = run(command(3, text_file, tmp_path, *more))
    assert result.stdout.count("72,000 tokens read") == 1, result.stderr
    model, alone = csg.load(tmp_path / "model"), csg.train(text_file, dim=2, epochs=1)
    assert (model.words, model.counts.tolist()) == (alone.words, alone.counts.tolist())
    assert topic_purity(model.vectors) > 0.97


def test_uneven_and_empty_shares(text_file, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    lines = text_file.read_bytes().splitlines(keepends=True)
    for name, part in [("a.gz", lines[:5000]), ("b.gz", lines[5000:])]:
        (folder / name).write_bytes(gzip.compress(b"".join(part)))
    result = run(command(4, folder, tmp_path, "--no-shrink-window", "--window", "1"))
    assert result.returncode == 0, result.stderr
    model = csg.load(tmp_path / "model")
    assert model.history[0].pairs == 6000 * 22
    assert topic_purity(model.vectors) > 0.97


def test_a_bad_file_on_one_rank_ends_them_all(text_file, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    shutil.copy(text_file, folder / "a.txt")
    (folder / "z.txt").write_bytes(b"caf\xe9 au lait\n")
    result = run(command(3, folder, tmp_path))
    assert result.returncode != 0
    assert result.stderr.count("z.txt, line 1") == 1
    assert "Traceback" not in result.stderr


def test_the_counts_solver_refuses(text_file, tmp_path):
    assert "runs on one machine" in run(command(2, text_file, tmp_path, "--objective", "softmax")).stderr


def test_python_sources_callbacks_and_errors(text_file):
    result = run([MPIEXEC, "-n", "2", sys.executable, "-c", SCRIPT, text_file])
    assert result.stdout.count("raised") == 2, result.stderr


def test_resume_after_a_rank_is_killed(text_file, tmp_path):
    plain = command(2, text_file, tmp_path, "--epochs", "200", "--deterministic", "--threads", "1")
    assert run(plain).returncode == 0
    unbroken, checkpoint = csg.load(tmp_path / "model"), tmp_path / "checkpoint"
    with subprocess.Popen([*plain, "--checkpoint", checkpoint, "--checkpoint-seconds", "0"]) as job:
        while not checkpoint.exists() and job.poll() is None:
            time.sleep(0.01)
        psutil.Process(job.pid).children(recursive=True)[-1].kill()
        assert job.wait(60) != 0
    assert len(csg.load(checkpoint).history) < 200
    assert run([*plain, "--checkpoint", checkpoint]).returncode == 0
    assert same_weights(csg.load(tmp_path / "model"), unbroken)


def test_a_launcher_that_leaves_each_task_alone_is_an_error(text_file, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert "SLURM_STEP_NUM_TASKS is 4, but MPI sees this task alone" in run(command(1, text_file, tmp_path)[3:]).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("others", "threads"), [([{4, 5, 6, 7}], 4), ([{0, 1, 2, 3}, {4, 5, 6, 7}], 2)])
def test_ranks_divide_only_the_cores_that_they_share(monkeypatch, others, threads):
    group = SimpleNamespace(size=2, gather=lambda mine: [mine, ("far", mine[1]), *((mine[0], o) for o in others)])
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1, 2, 3}, raising=False)
    for name in ("count_threads", "machine.count_cores"):
        monkeypatch.setattr(f"csg._kernels.{name}", lambda: 4)
    assert sharing.own_threads(group, None) == threads


def test_ranks_agree_on_the_tokenizer_and_the_phrases(sentences, tmp_path):
    """On its own, the second rank would take its share for prepared text, and learn no phrase from it."""
    prose = [" ".join(row[:6]) + " the king, hong kong, and the queen." for row in sentences[:500]]
    (tmp_path / "a.txt").write_text("\n".join(prose + [" ".join(row) for row in sentences[:200]]))
    (tmp_path / "b.txt").write_text("\n".join(["hong kong, king,", *(" ".join(row) for row in sentences[:700])]))
    train = (sys.executable, "-m", "csg", "train", tmp_path / "a.txt", tmp_path / "b.txt", "-o", tmp_path / "model")
    result = run([MPIEXEC, "-n", "2", *train, "--distributed", "--phrases", "--epochs", "3", "--min-count", "1"])
    assert "tokenizer: prose" in result.stdout, result.stderr
    assert not {"hong", "kong", "king,"} & set(csg.load(tmp_path / "model").words)
