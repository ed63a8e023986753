"""Suites for reading, and generated text."""

import threading
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import csg
from benchmarks import trainers
from benchmarks.harness import Figures, Run, timed


def zipf_text(folder: Path, n_tokens: int, n_words: int, sentence_length: int = 100) -> Path:
    """Independent words with chances in proportion to 1 / rank. Every word comes at least once."""
    path = folder / f"zipf-{n_tokens}-{n_words}-{sentence_length}.txt"
    generator, words = np.random.default_rng(0), np.array([f"w{rank:x}" for rank in range(n_words)], object)
    bounds, once = np.cumsum(1 / np.arange(1, n_words + 1)), generator.permutation(n_words)
    with open(path, "w") as out:
        for own in np.array_split(once, n_tokens // 10**6):
            drawn = np.searchsorted(bounds, np.sort(generator.random(10**6 - len(own))) * bounds[-1])
            rows = words[generator.permutation(np.concatenate([own, drawn]))].reshape(-1, sentence_length)
            out.writelines(" ".join(row) + "\n" for row in rows.tolist())
    return path


def _read(library: str, path: Path, lists: bool, threads: int, seed: int) -> Figures:
    source = trainers.token_lists(path) if lists else str(path)
    if library == "csg":
        return {"seconds": timed(lambda: csg.Corpus(source, threads=threads, progress=False))[0]}
    model = trainers.word2vec_class(library)(workers=threads)
    return {"seconds": timed(lambda: model.build_vocab(**{"corpus_iterable" if lists else "corpus_file": source}))[0]}


def reading(run: Run) -> None:
    """Reading to ids, beside gensim's build_vocab."""
    for case, lists in (("file", False), ("lists", True)):
        run.compare(
            case, {name: partial(_read, name, run.corpus, lists, run.threads) for name in ("csg", "gensim")}, "gensim"
        )


def _per_token(path: Path, **options: int) -> Figures:
    """One epoch, watching the memory that no file backs."""
    process, peak, done = psutil.Process(), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.02):
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))

    threading.Thread(target=watch, daemon=True).start()
    seconds, model = timed(lambda: csg.train(path, epochs=1, progress=False, **options))
    done.set()
    return {
        "seconds": seconds,
        "words": len(model.words),
        "ns per token": 1e9 * seconds / model.history[0].tokens,
        "anonymous MB": peak / 1e6,
        "matrices MB": 2 * model.input_vectors.nbytes / 1e6,
    }


def _gensim_per_token(path: Path, n_tokens: int, **options: int) -> Figures:
    figures = trainers.word2vec("gensim", path, epochs=1, **options)
    return {
        "seconds": figures["seconds"],
        "words": len(figures["vectors"]),
        "ns per token": 1e9 * figures["seconds"] / n_tokens,
    }


def large(run: Run) -> None:
    """One epoch of 170M generated tokens and over a million words."""
    text = zipf_text(run.scratch, 170 * 10**6, 1_500_000)
    contenders = {
        "csg, the corpus": partial(_per_token, run.corpus, threads=run.threads),
        "csg, 170M tokens": partial(_per_token, text, threads=run.threads),
        "gensim, the first 5M": partial(_gensim_per_token, run.head(5 * 10**6, text), 5 * 10**6, threads=run.threads),
    }
    run.compare("", contenders, repeats=1)
