"""What csg does with no options: its schedule, raw prose, phrases, and the exact softmax at each size."""

from functools import partial
from pathlib import Path

import numpy as np

import csg
from benchmarks import trainers
from benchmarks.harness import Figures, Run, timed
from csg.corpus import MEMORY
from csg.corpus.cooccurrence import count_pairs
from csg.corpus.text import Text, keep_chances


def defaults(run: Run) -> None:
    """csg's and gensim's own Skip-Gram defaults, on the first so many tokens and on all."""
    narrower = {"csg, avx2": {"CSG_ISA": "avx2"}} if "avx512" in csg._kernels.ISA else {}
    for case, n_tokens in {"200,000": 200_000, "1M": 10**6, "4M": 4 * 10**6, "all": 10**15}.items():
        job = {"path": run.head(n_tokens), "threads": run.threads}
        contenders = dict.fromkeys(["csg", *narrower], partial(trainers.own_defaults, **job))
        contenders["gensim"] = partial(trainers.word2vec, "gensim", **job)
        run.compare(case, contenders, "gensim", environments=narrower, extras=narrower)


def _read(path: Path, tokenizer: str, threads: int, seed: int) -> Figures:
    return {"seconds": timed(lambda: csg.Corpus(path, tokenizer=tokenizer, threads=threads))[0]}


def prose(run: Run) -> None:
    """Raw prose, with its punctuation stripped and left on: the reading alone, and the vectors."""
    job, names = {"path": run.corpus, "threads": run.threads}, {"csg, auto": "auto", "csg, whitespace": "whitespace"}
    readers = {name: partial(_read, tokenizer=tokenizer, **job) for name, tokenizer in names.items()}
    run.compare("reading", readers, "csg, whitespace", repeats=9)
    trained = {name: partial(trainers.own_defaults, tokenizer=tokenizer, **job) for name, tokenizer in names.items()}
    run.compare("training", trained | {"csg, as word2vec": partial(trainers.python, **job)}, "csg, whitespace")


def _phrases(library: str, path: Path, threads: int, seed: int) -> Figures:
    """From tokens that are already read, with gensim's settings. The sum of the lengths' squares compares results."""
    if library == "csg":
        corpus = csg.Corpus(path, tokenizer="whitespace", threads=threads)
        seconds, joined = timed(lambda: corpus.with_phrases(scoring="mikolov"))
        rows = list(joined.sentences())
    else:
        models, lists = trainers.models_of(library), trainers.token_lists(path)
        seconds, rows = timed(lambda: list(models.Phrases(lists).freeze()[lists]))
    return {"seconds": seconds, "tokens": sum(map(len, rows)), "sum": sum(len(w) ** 2 for row in rows for w in row)}


def phrases(run: Run) -> None:
    """Learning and joining phrases, beside gensim's Phrases."""
    for case, n_tokens in {"200,000": 200_000, "4M": 4 * 10**6, "all": 10**15}.items():
        names = "csg", "csg, gensim layer", "gensim"
        contenders = {name: partial(_phrases, name, run.head(n_tokens), run.threads) for name in names}
        rows = run.compare(case, contenders, "gensim")
        if len({(row["tokens"], row.pop("sum")) for row in rows.values()}) > 1:
            raise SystemExit("csg and gensim joined different phrases")


def _held_out_gain(path: Path, threads: int, seed: int) -> Figures:
    """How far the loss on every tenth line is under that of the words' frequencies, both after subsampling."""
    lines = trainers.token_lists(path)
    kept = [line for i, line in enumerate(lines) if i % 10]
    seconds, model = timed(lambda: csg.train(kept, objective="softmax", threads=threads, seed=seed))
    rows = [model.vectors.index[word] for line in lines[::10] for word in line if word in model.vectors]
    chances = keep_chances(model.counts, model.options.sample)
    shares = model.counts * chances / (model.counts @ chances)
    frequencies = -np.average(np.log(shares[rows]), weights=chances[rows])
    return {"seconds": seconds, "words": len(model.words), "loss saved": frequencies - model.loss(lines[::10])}


def _counting(n_tokens: int, threads: int, seed: int) -> Figures:
    """Zipf's law over 30,000 words, in an eighth of the usual memory, so that both sizes spill."""
    counts = 1 / np.arange(10, 30_010)
    ids = np.random.default_rng(seed).choice(len(counts), n_tokens, p=counts / counts.sum()).astype(np.int32)
    text = Text.build(ids, np.arange(len(counts)), np.bincount(ids, minlength=len(counts)), 1e-3, 5, True)
    return {"seconds": timed(lambda: count_pairs(text, seed, threads, MEMORY // 8))[0]}


def softmax_sizes(run: Run) -> None:
    """The counts solver's defaults on little text and on every word, and its counting on ten times the text."""
    for n_tokens in (20_000, 50_000, 200_000):
        run.compare(f"{n_tokens:,} tokens", {"csg": partial(_held_out_gain, run.head(n_tokens), run.threads)})
    ours = partial(trainers.own_defaults, run.corpus, objective="softmax", threads=run.threads)
    run.compare("all tokens", {"csg, 30,000 words": partial(ours, max_vocab=30_000), "csg, all words": ours}, repeats=1)
    run.compare(
        "counting", {f"csg, {n}M tokens": partial(_counting, n * 10**6, run.threads) for n in (5, 50)}, repeats=1
    )
