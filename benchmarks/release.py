"""This checkout beside other builds: a released commit, or itself without the stable ABI."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import csg
from benchmarks.harness import ROOT, Figures, Run
from benchmarks.trainers import like_peers
from benchmarks.training import wide_cases
from csg import _kernels

# Only names that every release has, in a process of its own.
SCRIPT = """
import ast, sys, time, csg
began = time.perf_counter()
model = csg.train(sys.argv[1], progress=False, **ast.literal_eval(sys.argv[2]))
print(time.perf_counter() - began)
model.vectors.save("vectors.safetensors")
"""
SETTINGS = {"epochs": 5, "sample": 1e-3, "learning_rate": 0.025, "deterministic": False}
CBOW = {"architecture": "cbow", "learning_rate": 0.05}
CASES: dict[str, dict[str, Any]] = {
    "skip-gram": {},
    "CBOW": CBOW,
    "window 10, 10 negatives": {"window": 10, "negative": 10},
    "dim 300": {"dim": 300},
    "hierarchical": {"objective": "hierarchical"},
    "hierarchical CBOW": {"objective": "hierarchical", **CBOW},
    "softmax from counts": {"objective": "softmax", "max_vocab": 30_000, "learning_rate": 0.05},
    "softmax by SGD": {"objective": "softmax", "solver": "sgd", "max_vocab": 10_000},
}
SGD_TOKENS = 200_000  # the softmax by SGD would take half an hour on a whole corpus


def _start(site: Path, isa: str, path: Path, folder: str, options: dict[str, Any]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT, path, repr(options)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(site.resolve()), "CSG_ISA": isa},
        stdout=subprocess.PIPE,
    )


def train(site: Path, isa: str, path: Path, seed: int, jobs: int = 1, **options: Any) -> Figures:
    """With the csg that is in the folder `site`, in `jobs` processes at once. Each instruction set has its seeds."""
    seed += 100 * _kernels.machine.instruction_sets().index(isa)
    with tempfile.TemporaryDirectory() as folder:
        processes = [_start(site, isa, path, folder, {"seed": seed, **options}) for _ in range(jobs)]
        seconds = max(float(process.communicate()[0]) for process in processes)
        return {"seconds": seconds, "vectors": csg.Vectors.load(Path(folder, "vectors.safetensors"))}


def _sites(run: Run) -> tuple[Path, Path]:
    if run.arguments.released is None or not (run.arguments.released / "csg").is_dir():
        raise SystemExit("this suite needs --released: a folder that `pip install --target` has put a release in")
    return Path(csg.__file__).parent.parent, run.arguments.released


def _compare(run: Run, case: str, job: dict[str, Any], least: str, **how: Any) -> None:
    """On each instruction set from `least` up. The release has no bfloat16 build, so its AVX-512 serves for both."""
    (ours, theirs), sets = _sites(run), _kernels.machine.instruction_sets()
    for isa in [isa for isa in sets[sets.index(least) if least in sets else 0 :] if isa != "avx512bf16"][::-1]:
        contenders = {"csg, released": partial(train, theirs, isa, **job), "csg": partial(train, ours, isa, **job)}
        if f"{isa}bf16" in sets:
            contenders["csg, bfloat16"] = partial(train, ours, f"{isa}bf16", **job)
        run.compare(f"{isa}: {case}", contenders, "csg, released", **how)


def released(run: Run) -> None:
    """Each objective beside the build in --released, at the same settings. The first two get at least three runs."""
    for index, (case, options) in enumerate(CASES.items()):
        path = run.head(SGD_TOKENS) if options.get("solver") == "sgd" else run.corpus
        job = {"path": path, "threads": run.threads, **SETTINGS, **options}
        _compare(run, case, job, "avx2", repeats=max(3, run.arguments.repeats) if index < 2 else None)


def released_wide(run: Run) -> None:
    """The wide suite's cases beside the build in --released. The shortest gets at least 21 runs."""
    for case, (path, options) in wide_cases(run).items():
        job = {"path": path, "threads": run.threads, "deterministic": False, **like_peers(options)}
        _compare(
            run, case, job, "baseline", scored=False, repeats=max(21 * (case == "1,000 tokens"), run.arguments.repeats)
        )


def busy(run: Run) -> None:
    """Two jobs at once on the same cores, with one thread each and with as many as there are cores."""
    small, job = run.head(100_000), partial(train, Path(csg.__file__).parent.parent, _kernels.ISA, jobs=2)
    cases = {
        "100,000 tokens, 40 epochs": (small, {"epochs": 40}),
        "a million tokens": (run.head(10**6), {}),
        "softmax from counts": (small, {"objective": "softmax"}),
        "softmax by SGD": (small, {"objective": "softmax", "solver": "sgd", "epochs": 1}),
    }
    for case, (path, options) in cases.items():
        each = partial(job, path, deterministic=False, **like_peers(options))
        contenders = {"csg, 1 thread": partial(each, threads=1), "csg, all threads": partial(each, threads=run.threads)}
        run.compare(case, contenders, "csg, 1 thread", scored=False)


def stable_abi(run: Run) -> None:
    """This checkout on Python's stable ABI, beside a build of it for this Python alone. Each time is the best."""
    sites = {"csg, this Python only": run.scratch / "pinned", "csg": Path(csg.__file__).parent.parent}
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", run.scratch / "pinned", ROOT]
    subprocess.run(install, env=os.environ | {"CSG_BUILD": "pinned"}, check=True)
    command = [sys.executable, ROOT / "benchmarks" / "abi_calls.py", run.head(10**6), str(run.threads)]
    times: dict[str, list[Figures]] = {name: [] for name in sites}
    for name in [*sites] * run.arguments.repeats:
        environment = os.environ | {"PYTHONPATH": str(sites[name])}
        times[name].append(json.loads(subprocess.check_output(command, env=environment)))
    for case in times["csg"][0]:
        pinned, stable = (min(each[case] for each in runs) for runs in times.values())
        run.rows.append({"case": case, "ms": 1000 * stable, "% more time": 100 * (stable / pinned - 1)})
