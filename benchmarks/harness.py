"""Alternating contenders, each run in a fresh process, and the JSON that records them."""

import argparse
import datetime
import json
import multiprocessing
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import psutil

import csg
from csg import _kernels
from csg.corpus.decoding import aligned, decoded
from csg.files.archives import open_one
from csg.vectors.evaluation import Section

ROOT = Path(__file__).parent.parent
ANALOGY_VOCABULARY = 30_000
Figures = dict[str, Any]
Contender = Callable[..., Figures]
"""Called with `seed`. Its figures have "seconds", and may have "vectors", which are scored."""


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call()
    return time.perf_counter() - began, result


def _peak_megabytes() -> float:
    """ru_maxrss would count the parent's memory at the fork, so Linux's own figure comes first."""
    if (status := Path("/proc/self/status")).exists():
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def _measure(contender: Contender, seed: int) -> Figures:
    figures = contender(seed=seed)
    return {"peak MB": _peak_megabytes()} | figures


def in_fresh_process(contender: Contender, seed: int, environment: Mapping[str, str]) -> Figures:
    """Peers get their best BLAS kernel, whatever the environment had pinned."""
    saved = dict(os.environ)
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.environ.update(environment)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(_measure, contender, seed).result()
    finally:
        os.environ.clear()
        os.environ.update(saved)


class Run:
    """One suite's arguments, scratch folder and rows."""

    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch
        self.threads = _kernels.count_threads(arguments.threads)
        self.tools: dict[str, str] = dict(tool.split("=", 1) for tool in arguments.tool)
        self.rows: list[Figures] = []
        self._commit = _git("describe", "--always", "--dirty")
        self.corpus = self._plain_copy(arguments.corpus)

    def _plain_copy(self, path: Path) -> Path:
        """Peers read only plain files, and gensim only 10,000 tokens of a line, so all get the same tidied copy."""
        with open_one(path) as stream, open(copy := self.scratch / "corpus.txt", "w", encoding="utf-8") as out:
            for text, _ in aligned(decoded(stream, str(path), "utf-8"), str(path), whole_lines=True):
                for words in map(str.split, text.split("\n")):
                    out.writelines(" ".join(words[i : i + 10_000]) + "\n" for i in range(0, len(words), 10_000))
        return copy

    def head(self, n_tokens: int, path: Path | None = None) -> Path:
        """The first lines of the corpus, up to about `n_tokens`."""
        path = path or self.corpus
        with open(path, "rb") as lines, open(copy := self.scratch / f"{path.stem}-{n_tokens}.txt", "wb") as out:
            for line in lines:
                out.write(line)
                if (n_tokens := n_tokens - len(line.split())) <= 0:
                    break
        return copy

    def tokens(self, **reading: Any) -> Path:
        """The corpus as csg reads it with these options, for peers that only split at whitespace."""
        with open(path := self.scratch / "tokens.txt", "w", encoding="utf-8") as out:
            out.writelines(" ".join(map(str, row)) + "\n" for row in csg.Corpus(self.corpus, **reading).sentences())
        return path

    def score(self, vectors: csg.Vectors) -> Figures:
        figures = {}
        if self.arguments.analogies:
            score = vectors.evaluate_analogies(self.arguments.analogies, ANALOGY_VOCABULARY)
            figures |= {"analogies": 100 * score.accuracy, "analogy coverage": 100 * score.coverage}
            for kind, is_grammar in (("semantic", False), ("syntactic", True)):
                parts = [s for name, s in score.sections.items() if name.startswith("gram") == is_grammar]
                figures[kind] = 100 * Section(sum(s.correct for s in parts), sum(s.answered for s in parts), 0).accuracy
        for path in self.arguments.pairs:
            pairs = vectors.evaluate_word_pairs(path)
            figures |= {path.stem: pairs.spearman, f"{path.stem} coverage": 100 * pairs.coverage}
        return figures

    def compare(
        self,
        case: str,
        contenders: Mapping[str, Contender],
        base: str | None = None,
        repeats: int | None = None,
        scored: bool = True,
        environments: Mapping[str, Mapping[str, str]] = {},
        extras: Collection[str] = (),
    ) -> dict[str, Figures]:
        """Run the contenders in turn, again and again. Times are medians, and scores means.

        Each row's "speed-up" is over `base`, from the same comparison. `extras` are repeated as often as peers are.
        """
        only, repeats = self.arguments.only, repeats or self.arguments.repeats
        samples: dict[str, list[Figures]] = {
            n: [] for n in contenders if not only or any(t in f"{case} {n}" for t in only)
        }
        for seed in range(repeats):
            for name, runs in samples.items():
                if (name.startswith("csg") and name not in extras) or seed < (self.arguments.peer_repeats or repeats):
                    figures = in_fresh_process(contenders[name], seed, environments.get(name, {}))
                    vectors = figures.pop("vectors", None)
                    runs.append(figures | (self.score(vectors) if scored and vectors is not None else {}))
                    print(
                        f"{case} {name}: { {key: round(float(value), 4) for key, value in runs[-1].items()} }",
                        flush=True,
                    )
        rows = {name: {"case": case, "contender": name, **_summary(runs)} for name, runs in samples.items()}
        for row in rows.values() if base in rows else ():
            row["speed-up"] = rows[base]["seconds"] / row["seconds"]
        self.rows += rows.values()
        return rows

    def write(self, suite: str) -> Figures:
        cpuinfo = Path("/proc/cpuinfo")
        cpu = re.findall(r"(?:model name|cpu family)\s*: (.*)", cpuinfo.read_text())[:2] if cpuinfo.exists() else []
        packages = ("numpy", "gensim", "torch", "fasttext", "node2vec", "mpich")
        result = {
            "suite": suite,
            "commit": self._commit,
            "date": datetime.date.today().isoformat(),
            "cpu": ", family ".join(reversed(cpu)) or platform.processor(),
            "instruction_set": _kernels.ISA,
            "cores": _kernels.count_threads(),
            "threads": self.threads,
            "corpus": self.arguments.corpus.name,
            "versions": {"python": platform.python_version()}
            | {found.name: found.version for found in distributions() if found.name in packages},
            "rows": [
                {k: float(f"{v:.5g}") if isinstance(v, float) else v for k, v in row.items()} for row in self.rows
            ],
        }
        self.arguments.output.mkdir(parents=True, exist_ok=True)
        (self.arguments.output / f"{suite}.json").write_text(json.dumps(result, indent=1) + "\n")
        return result


def _summary(runs: list[Figures]) -> Figures:
    seconds = [run["seconds"] for run in runs]
    means = {key: statistics.fmean(run[key] for run in runs) for key in runs[0]}
    return means | {
        "seconds": statistics.median(seconds),
        "fastest": min(seconds),
        "slowest": max(seconds),
        "runs": len(runs),
    }


def _git(*arguments: str) -> str:
    if not shutil.which("git"):
        return "unknown"
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True).stdout.strip() or "unknown"
