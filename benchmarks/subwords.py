"""Subwords, beside fastText and gensim's FastText."""

import string
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import csg
from benchmarks import trainers
from benchmarks.harness import ANALOGY_VOCABULARY, Figures, Run, timed

N_TYPOS = 1000
FASTTEXT_DEFAULTS = {"epochs": 5, "learning_rate": 0.05, "sample": 1e-4, "noise_exponent": 0.5}


def _typo(word: str, generator: np.random.Generator) -> str:
    """With one letter dropped, added, changed or swapped with the next."""
    at, letter = generator.integers(len(word) - 1), generator.choice(list(string.ascii_lowercase))
    middle = [word[at + 1], letter + word[at : at + 2], letter + word[at + 1], word[at + 1] + word[at]]
    return word[:at] + middle[generator.integers(4)] + word[at + 2 :]


def make_typos(path: Path) -> dict[str, str]:
    """Misspellings that the corpus lacks, of frequent words with five letters or more."""
    corpus, generator, typos = csg.Corpus(path), np.random.default_rng(1), {}
    words, known = corpus.words_at(np.argsort(-corpus.counts)[:ANALOGY_VOCABULARY]), set(corpus.words)
    words = [w for w, count in zip(words, np.sort(corpus.counts)[::-1], strict=False) if count >= 5 and len(w) >= 5]
    for word in generator.permutation(words).tolist():
        if len(typos) < N_TYPOS and word.isascii() and (typo := _typo(word, generator)) not in known:
            typos[typo] = word
    return typos


def _scored(figures: Figures, typos: dict[str, str]) -> Figures:
    """Adds the share of typos that have their word among the ten nearest, and drops the n-grams."""
    vectors = figures["vectors"]
    if vectors.subwords and typos:
        known = [typo for typo, row in zip(typos, vectors.subwords.compose(list(typos)), strict=True) if row.any()]
        found = [typos[typo] in dict(near) for typo, near in zip(known, vectors.neighbors(known, 10), strict=True)]
        figures["typos found"] = 100 * sum(found) / len(typos)
    return figures | {"vectors": csg.Vectors(vectors.words, vectors.matrix)}


def _csg(path: Path, typos: dict[str, str], **options: Any) -> Figures:
    """A whole process that saves its model, as fastText's is."""
    return _scored(trainers.own_command(path, **options), typos)


def _fasttext(program: Path, path: Path, typos: dict[str, str], lengths: tuple[int, int], **job: int) -> Figures:
    return _scored(trainers.fasttext(program, path, minn=lengths[0], maxn=lengths[1], **job), typos)


def _gensim(path: Path, typos: dict[str, str], threads: int, seed: int) -> Figures:
    from gensim.models.fasttext import FastText, save_facebook_model

    settings = {"sg": 1, "alpha": 0.05, "sample": 1e-4, "ns_exponent": 0.5}
    seconds, model = timed(lambda: FastText(corpus_file=str(path), workers=threads, seed=seed, **settings))
    with tempfile.TemporaryDirectory() as folder:
        save_facebook_model(model, saved := f"{folder}/model.bin")
        return _scored({"seconds": seconds, "vectors": csg.Vectors.load(saved)}, typos)


def _beside_fasttext(run: Run, path: Path, lengths: tuple[int, int]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The job, and the contenders that every text has."""
    if run.arguments.fasttext is None:
        sys.exit("this suite needs --fasttext: the fasttext program, built for this CPU")
    job = {"path": path, "typos": make_typos(path) if lengths[0] > 1 else {}, "threads": run.threads}
    ours = partial(_csg, **job, subwords=",".join(map(str, lengths)))
    return job, {
        "fastText": partial(_fasttext, run.arguments.fasttext, lengths=lengths, **job),
        "csg": ours,
        "csg, fastText's settings": partial(ours, **FASTTEXT_DEFAULTS),
        "csg, no subwords": partial(_csg, **job),
    }


def subwords(run: Run) -> None:
    """Subwords beside --fasttext and gensim's FastText, on many threads, and fitted to the exact softmax."""
    job, contenders = _beside_fasttext(run, run.corpus, (3, 6))
    ours, first = contenders["csg"], set(contenders)
    contenders |= {f"csg, {n} threads": partial(ours, threads=n) for n in (8, 32)}
    contenders["csg, softmax, 30,000 words"] = partial(ours, objective="softmax", max_vocab=30_000)
    contenders["gensim"] = partial(_gensim, **job)
    narrower = {"csg, avx2": {"CSG_ISA": "avx2"}} if "avx512" in csg._kernels.ISA else {}
    contenders |= dict.fromkeys(narrower, ours)
    run.compare("", contenders, "fastText", environments=narrower, extras=contenders.keys() - first)


def subwords_text(run: Run) -> None:
    """Subwords beside --fasttext alone, for a second text."""
    run.compare("", _beside_fasttext(run, run.corpus, (3, 6))[1], "fastText")


def subwords_chinese(run: Run) -> None:
    """The same for unsegmented Chinese, on the same tokens, with n-grams of 1 to 3."""
    run.compare("", _beside_fasttext(run, run.tokens(tokenizer="chinese"), (1, 3))[1], "fastText")
