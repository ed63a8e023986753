"""This checkout beside a build of a released commit."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import csg
from benchmarks.harness import Figures, Run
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
    "deterministic": {"deterministic": True},
    "window 10, 10 negatives": {"window": 10, "negative": 10},
    "dim 300": {"dim": 300},
    "CBOW": CBOW,
    "hierarchical": {"objective": "hierarchical"},
    "hierarchical CBOW": {"objective": "hierarchical", **CBOW},
    "softmax from counts": {"objective": "softmax", "max_vocab": 30_000, "learning_rate": 0.05},
    "softmax by SGD": {"objective": "softmax", "solver": "sgd", "max_vocab": 10_000},
}
SGD_TOKENS = 200_000  # the softmax by SGD would take half an hour on a whole corpus


def train(site: Path, isa: str, path: Path, **options: Any) -> Figures:
    """With the csg that is in the folder `site`."""
    with tempfile.TemporaryDirectory() as folder:
        seconds = subprocess.check_output(
            [sys.executable, "-c", SCRIPT, path, repr(options)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(site.resolve()), "CSG_ISA": isa},
        )
        return {"seconds": float(seconds), "vectors": csg.Vectors.load(Path(folder, "vectors.safetensors"))}


def released(run: Run) -> None:
    """Each objective beside the build in --released, with the same settings, on each vector instruction set."""
    if run.arguments.released is None or not (run.arguments.released / "csg").is_dir():
        raise SystemExit("this suite needs --released: a folder that `pip install --target` has put a release in")
    sites = {"csg": Path(csg.__file__).parent.parent, "csg, released": run.arguments.released}
    for isa in _kernels.machine.instruction_sets()[:0:-1] or ["baseline"]:
        for case, options in CASES.items():
            path = run.head(SGD_TOKENS) if options.get("solver") == "sgd" else run.corpus
            job = {"path": path, "threads": run.threads, **SETTINGS, **options}
            contenders = {name: partial(train, site, isa, **job) for name, site in sites.items()}
            run.compare(f"{isa}: {case}", contenders, "csg, released")
