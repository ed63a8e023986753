"""Quality against time, for each tool at its best settings."""

from functools import partial

from benchmarks import trainers
from benchmarks.harness import Contender, Run

DIM = 128  # a whole number of SIMD vectors, which suits every tool
# fastText's rate and subsampling. Twice this rate, or a third of this sample, costs the other peers quality.
RATE, SAMPLE = 0.05, 1e-4


def frontier(run: Run) -> None:
    """Each tool over several numbers of epochs, with and without subwords: gensim, --fasttext and each --tool."""
    job = {"path": run.corpus, "threads": run.threads, "dim": DIM}
    ours = partial(trainers.own_defaults, **job)
    gensim = partial(trainers.word2vec, "gensim", alpha=RATE, sample=SAMPLE, **job)
    curves: dict[str, tuple[Contender, tuple[int, ...]]] = {
        "csg": (ours, (1, 2, 5, 10, 20)),
        "csg, subwords": (partial(ours, subwords=True), (1, 2, 5, 10)),
        "gensim": (gensim, (2, 5, 10)),
        "gensim, CBOW": (partial(gensim, architecture="cbow"), (2, 10)),
        "gensim, subwords": (partial(gensim, subwords=True), (1, 3)),
    }
    if run.arguments.fasttext:
        curves["fastText, subwords"] = partial(trainers.fasttext, run.arguments.fasttext, **job), (1, 5)
    for name, command in run.tools.items():
        curves[name] = partial(trainers.c_tool, command, rate=RATE, sample=SAMPLE, **job), (2, 5, 10)
    for epochs in sorted({n for _, counts in curves.values() for n in counts}):
        points = {name: partial(tool, epochs=epochs) for name, (tool, counts) in curves.items() if epochs in counts}
        run.compare(str(epochs), points)
