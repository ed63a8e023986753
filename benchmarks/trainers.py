"""Each trainer, from a file to vectors, with its options given under csg's names. Imports are not timed."""

import importlib
import math
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import csg
from benchmarks.harness import Figures, timed

RATE = 0.025


def like_peers(options: dict[str, Any]) -> dict[str, Any]:
    """The options, with word2vec's schedule and tokens where csg would choose its own."""
    if options.get("objective") == "softmax":
        return options
    rate = RATE * (2 if options.get("architecture") == "cbow" else 1)
    return {"epochs": 5, "sample": 1e-3, "learning_rate": rate, "tokenizer": "whitespace"} | options


def own_defaults(path: Path, deterministic: bool = False, lists: bool = False, **options: Any) -> Figures:
    """Every run has a seed, which alone would turn on deterministic mode."""
    source = token_lists(path) if lists else path
    seconds, model = timed(lambda: csg.train(source, progress=False, deterministic=deterministic, **options))
    return {"seconds": seconds, "epochs": len(model.history), "vectors": model.vectors}


def python(path: Path, **options: Any) -> Figures:
    return own_defaults(path, **like_peers(options))


def _peak_at_exit(child: subprocess.Popen[bytes]) -> float:
    """Wait for it, and return its peak memory in MB, which Windows does not keep."""
    if sys.platform == "win32":
        child.wait()
        return math.nan
    _, child.returncode, usage = os.wait4(child.pid, 0)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def process(arguments: list[Any], output: str) -> Figures:
    """Time a whole process that writes `output` in its working folder."""
    with tempfile.TemporaryDirectory() as folder:
        child = subprocess.Popen(list(map(str, arguments)), cwd=folder, stdout=subprocess.DEVNULL)
        seconds, peak = timed(lambda: _peak_at_exit(child))
        if child.returncode:
            raise RuntimeError(f"{arguments[0]} failed")
        return {
            "seconds": seconds,
            "peak MB": peak,
            "file MB": Path(folder, output).stat().st_size / 1e6,
            "vectors": csg.Vectors.load(Path(folder, output), errors="replace"),
        }


def command(path: Path, **options: Any) -> Figures:
    return own_command(path, **like_peers(options))


def own_command(path: Path, **options: Any) -> Figures:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return process([sys.executable, "-m", "csg", "train", path, "-o", "model", "--no-deterministic", *flags], "model")


def _flags(**values: Any) -> list[Any]:
    return [part for name, value in values.items() for part in (f"-{name.replace('_', '-')}", value)]


def c_tool(
    executable: str,
    path: Path,
    seed: int,
    threads: int,
    dim: int = 100,
    epochs: int = 5,
    rate: float = RATE,
    sample: float = 1e-3,
) -> Figures:
    """These tools take no seed."""
    flags = _flags(train=path, output="out", threads=threads, size=dim, iter=epochs, alpha=rate, sample=sample)
    flags += _flags(window=5, negative=5, min_count=5, cbow=0, hs=0, binary=1)
    program, *more = shlex.split(executable)
    return process([Path(program).resolve(), *more, *flags], "out")


def gensim_arguments(
    threads: int, objective: str = "negative", architecture: str = "skipgram", dim: int = 100, **same: Any
) -> dict[str, Any]:
    hierarchical = {"hs": 1, "negative": 0} if objective == "hierarchical" else {}
    return {"workers": threads, "sg": int(architecture == "skipgram"), "vector_size": dim, **same, **hierarchical}


def models_of(library: str) -> Any:
    return importlib.import_module("gensim.models" if library == "gensim" else "csg.compat.gensim.models")


def word2vec_class(library: str, subwords: bool = False) -> Any:
    return models_of(library).FastText if subwords else models_of(library).Word2Vec


def token_lists(path: Path) -> list[list[str]]:
    with open(path, encoding="utf-8") as lines:
        return [line.split() for line in lines]


def word2vec(library: str, path: Path, lists: bool = False, subwords: bool = False, **options: Any) -> Figures:
    """gensim's Word2Vec or FastText, or csg's gensim layer."""
    source = {"sentences": token_lists(path)} if lists else {"corpus_file": str(path)}
    importing, trainer = timed(lambda: word2vec_class(library, subwords))
    if library == "csg":
        options["seed"] = None  # a seed would turn on deterministic mode
    seconds, model = timed(lambda: trainer(**source, **gensim_arguments(**options)))
    vectors = csg.Vectors(model.wv.index_to_key, model.wv.vectors)
    return {"seconds": seconds, "import seconds": importing, "vectors": vectors}


def fasttext(program: Path, path: Path, seed: int, threads: int, epochs: int = 5, **more: int) -> Figures:
    """fastText's program, at its own defaults but for `more` flags."""
    flags = _flags(input=path, output="out", thread=threads, seed=seed, epoch=epochs, verbose=0, **more)
    return process([program.resolve(), "skipgram", *flags], "out.bin")


def ranks(path: Path, n_ranks: int, seed: int) -> Figures:
    """One thread for each MPI rank, timed inside the job."""
    launcher = Path(sys.executable).with_name("mpiexec")
    with tempfile.TemporaryDirectory() as folder:
        job = [launcher if launcher.exists() else "mpiexec", "-n", n_ranks, sys.executable, "-m", "benchmarks.rank"]
        output = subprocess.check_output(list(map(str, [*job, path, seed, Path(folder, "model")])))
        seconds, sent = map(float, output.split())
        return {"seconds": seconds, "bytes per token": sent, "vectors": csg.Vectors.load(Path(folder, "model"))}
