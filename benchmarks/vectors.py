"""The suite for files and queries."""

import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import csg
from benchmarks.harness import ANALOGY_VOCABULARY, Figures, Run, timed

N_QUERIES = 10_000
LOOPED = 100  # gensim's loop is timed on this many words, and scaled up
TEXT_ROWS = 100_000  # and its text files on this many rows


def _job(library: str, task: str, folder: Path, analogies: Path, seed: int) -> Figures:
    if task == "import":
        return {"seconds": timed(lambda: subprocess.run([sys.executable, "-c", f"import {library}"], check=True))[0]}
    if library == "csg":
        load_text, load_binary = (partial(csg.Vectors.load, folder / name) for name in ("v.txt", "v.bin"))
    else:
        from gensim.models import KeyedVectors

        load_text = partial(KeyedVectors.load_word2vec_format, folder / "v.txt", limit=TEXT_ROWS)
        limit = TEXT_ROWS if task == "text save" else None
        load_binary = partial(KeyedVectors.load_word2vec_format, folder / "v.bin", binary=True, limit=limit)
    with open(folder / "v.txt", "rb") as text:
        scale = max(1, int(text.readline().split()[0]) / TEXT_ROWS) if library == "gensim" and "text" in task else 1
    if task.endswith("load"):
        return {"seconds": scale * timed(load_text if task == "text load" else load_binary)[0]}
    vectors, ours = load_binary(), library == "csg"
    words = (vectors.words if ours else vectors.index_to_key)[:N_QUERIES]
    vectors.most_similar(words[0])
    if task == "text save":
        save = vectors.save if ours else vectors.save_word2vec_format
        return {"seconds": scale * timed(partial(save, folder / "out.txt"))[0]}
    if task == "analogies":
        evaluate = vectors.evaluate_analogies if ours else vectors.evaluate_word_analogies
        return {"seconds": timed(partial(evaluate, analogies, ANALOGY_VOCABULARY))[0]}
    if task == "10,000 neighbours" and ours:
        return {"seconds": timed(partial(vectors.neighbors, words))[0]}
    one = statistics.median(timed(partial(vectors.most_similar, word))[0] for word in words[:LOOPED])
    return {"seconds": one if task == "most_similar" else one * len(words)}


def vectors(run: Run) -> None:
    """Files and queries beside gensim, on the corpus's vectors and on a million random ones."""

    def compare(case: str, task: str, repeats: int | None = None) -> None:
        jobs = {name: partial(_job, name, task, run.scratch, run.arguments.analogies) for name in ("csg", "gensim")}
        run.compare(case, jobs, "gensim", repeats)

    compare("import", "import")
    trained = csg.train(run.corpus, epochs=1).vectors
    words = trained.words + [f"word_{i}" for i in range(10**6 - len(trained))]
    large = csg.Vectors(words, np.random.default_rng(0).standard_normal((len(words), 300), np.float32))
    for sample, repeats in ((trained, None), (large, 1)):
        for name in ("v.txt", "v.bin"):
            sample.save(run.scratch / name)
        tasks = ["text load", "text save", "binary load", "most_similar", "10,000 neighbours"]
        for task in tasks + ["analogies"] * bool(run.arguments.analogies):
            compare(f"{task}, {len(sample):,} x {sample.dim}", task, repeats)
