"""Suites for negative sampling and hierarchical softmax."""

import hashlib
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import csg
from benchmarks import trainers
from benchmarks.corpora import zipf_text
from benchmarks.harness import Figures, Run, timed
from csg import _kernels


def peers(run: Run) -> None:
    """Skip-Gram at word2vec's settings, beside gensim at three widths and each --tool."""
    job = {"path": run.corpus, "threads": run.threads}
    slower = {f"csg, {isa}": {"CSG_ISA": isa} for isa in _kernels.machine.instruction_sets() if isa != _kernels.ISA}
    for dim in (100, 128, 300):
        contenders = dict.fromkeys(["csg", *slower], partial(trainers.python, dim=dim, **job))
        if dim == 100:
            contenders["csg, command"] = partial(trainers.command, **job)
            contenders |= {name: partial(trainers.c_tool, command, **job) for name, command in run.tools.items()}
        contenders["gensim"] = partial(trainers.word2vec, "gensim", dim=dim, **job)
        run.compare(f"dim {dim}", contenders, "gensim", environments=slower, extras=contenders.keys() - {"csg"})


def architectures(run: Run) -> None:
    """CBOW, hierarchical softmax, and lists through the gensim layer."""
    job = {"path": run.corpus, "threads": run.threads}
    for case, mode in {"CBOW": {"architecture": "cbow"}, "hierarchical": {"objective": "hierarchical"}}.items():
        ours = partial(trainers.python, **job, **mode)
        contenders = {"csg": ours, "gensim": partial(trainers.word2vec, "gensim", **job, **mode)}
        contenders["csg, 32 threads"] = partial(ours, threads=32)
        if case == "CBOW":
            contenders["csg, gensim's rate"] = partial(ours, learning_rate=trainers.RATE)
            contenders["csg, gensim's rate, 32 threads"] = partial(ours, learning_rate=trainers.RATE, threads=32)
        run.compare(case, contenders, "gensim", extras=[name for name in contenders if "32" in name])
    job["path"] = run.head(4 * 10**6)
    from_lists = {name: partial(trainers.word2vec, name, lists=True, **job) for name in ("csg", "gensim")}
    run.compare("lists, 4M tokens", from_lists, "gensim")


def second_text(run: Run) -> None:
    """The quality of CBOW and hierarchical softmax beside gensim, at word2vec's rates, from a file and from lists."""
    cbow, hierarchical = {"architecture": "cbow"}, {"objective": "hierarchical"}
    for case, mode in {"CBOW": cbow, "hierarchical": hierarchical, "hierarchical CBOW": cbow | hierarchical}.items():
        job = {"path": run.corpus, "threads": run.threads, "epochs": 5, "sample": 1e-3, **mode}
        rate = trainers.RATE * (2 if "CBOW" in case else 1)
        theirs = partial(trainers.word2vec, "gensim", alpha=rate, **job)
        contenders = {"csg": partial(trainers.python, learning_rate=rate, **job), "gensim": theirs}
        run.compare(case, contenders | {"gensim, lists": partial(theirs, lists=True)}, "gensim")


def threads(run: Run) -> None:
    """Speed on one and two threads, the cost of deterministic mode, and quality on many threads."""
    ours = partial(trainers.python, run.corpus)
    short = {"csg, 1 thread": partial(ours, threads=1, epochs=1), "csg, 2 threads": partial(ours, threads=2, epochs=1)}
    run.compare("1 epoch", short, "csg, 1 thread", repeats=10, scored=False)
    two = {
        "csg, 2 threads": partial(ours, threads=2),
        "csg, deterministic": partial(ours, threads=2, deterministic=True),
    }
    run.compare("5 epochs", two, "csg, 2 threads", repeats=5)
    run.compare("5 epochs", {f"csg, {n} threads": partial(ours, threads=n) for n in (8, 32, 64)})


def _distinct_hashes(path: Path, seed: int) -> Figures:
    def digest() -> bytes:
        return hashlib.sha256(csg.train(corpus, threads=8, deterministic=True, seed=seed).input_vectors.data).digest()

    corpus = csg.Corpus(path)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        try:
            seconds, digests = timed(lambda: {digest() for _ in range(10)})
        finally:
            load.kill()
    return {"seconds": seconds, "hashes": len(digests)}


def replicas(run: Run) -> None:
    """Deterministic threads and MPI ranks."""
    ours = partial(trainers.python, run.corpus)
    contenders = {f"csg, {n} deterministic threads": partial(ours, threads=n, deterministic=True) for n in (2, 8, 32)}
    run.compare("threads", {"csg, 2 threads": partial(ours, threads=2), **contenders}, "csg, 2 threads")
    run.compare(
        "MPI", {f"csg, ranks: {n}": partial(trainers.ranks, run.corpus, n) for n in (1, 2, 8, 32)}, "csg, ranks: 1"
    )
    run.compare(
        "10 runs under load", {"csg, 8 deterministic threads": partial(_distinct_hashes, run.head(10**6))}, repeats=1
    )


def wide_cases(run: Run) -> dict[str, tuple[Path, dict[str, Any]]]:
    n_tokens, text = 10**6, run.head(10**6)
    return {
        "defaults": (text, {}),
        "CBOW": (text, {"architecture": "cbow"}),
        "hierarchical": (text, {"objective": "hierarchical"}),
        "hierarchical CBOW": (text, {"objective": "hierarchical", "architecture": "cbow"}),
        **{f"dim {dim}": (text, {"dim": dim}) for dim in (32, 128, 300)},
        **{f"window {window}": (text, {"window": window}) for window in (2, 10)},
        **{f"one thread, dim {dim}": (text, {"dim": dim, "threads": 1}) for dim in (128, 300)},
        "15 negatives": (text, {"negative": 15}),
        "200 words": (zipf_text(run.scratch, n_tokens, 200), {"min_count": 1}),
        "70,000 words": (zipf_text(run.scratch, n_tokens, 70_000), {"min_count": 1}),
        "a million words (2M tokens)": (zipf_text(run.scratch, 2 * n_tokens, 10**6), {"min_count": 1}),
        **{f"sentences of {n:,}": (zipf_text(run.scratch, n_tokens, 20_000, n), {}) for n in (5, 1000)},
        "1,000 tokens": (run.head(1000), {}),
    }


def wide(run: Run) -> None:
    """One change from the defaults at a time, on a million tokens, through each interface."""
    for case, (path, options) in wide_cases(run).items():
        job = {"path": path, "threads": run.threads, **options}
        contenders = {
            "gensim": partial(trainers.word2vec, "gensim", **job),
            "csg": partial(trainers.python, **job),
            "csg, gensim layer": partial(trainers.word2vec, "csg", **job),
            "csg, command": partial(trainers.command, **job),
        }
        rows = run.compare(case, contenders, "gensim", scored=False)
        if {"gensim", "csg, command"} <= rows.keys():  # the command is a whole process, so gensim's import counts too
            rows["csg, command"]["speed-up"] += rows["gensim"]["import seconds"] / rows["csg, command"]["seconds"]


def layer(run: Run) -> None:
    """The gensim layer beside `csg.train`, with the same settings."""
    cases: dict[str, tuple[Path, dict[str, Any]]] = {
        "a file": (run.corpus, {}),
        "lists of tokens": (run.corpus, {"lists": True}),
        "FastText": (run.corpus, {"subwords": True}),
        "a file of a million tokens": (run.head(10**6), {}),
    }
    for case, (path, options) in cases.items():
        job = {"path": path, "threads": run.threads, **options}
        contenders = {
            "csg": partial(trainers.python, **job),
            "csg, gensim layer": partial(trainers.word2vec, "csg", **job),
        }
        run.compare(case, contenders, "csg")
