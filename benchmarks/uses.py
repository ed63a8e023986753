"""Suites for what is done with the vectors: documents, baskets, spelling and smaller files."""

import csv
import statistics
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import csg
from benchmarks.harness import Figures, Run, timed
from csg.files.precision import DTYPES

N_SPLITS = 10
N_TYPOS = 50
EMBEDDED_TIMES = 10  # that the documents are repeated, for a job large enough to time


def _read_table(path: Path) -> tuple[list[str], list[str]]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


def _gensim_means(vectors: csg.Vectors, documents: list[list[str]]) -> tuple[float, np.ndarray]:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, vectors.matrix)
    return timed(lambda: np.array([keyed.get_mean_vector(each or [""], pre_normalize=False) for each in documents]))


def _classify(way: str, path: Path, seed: int) -> Figures:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    training, held_out, labels, answers = train_test_split(*_read_table(path), random_state=seed)
    vectors, texts = csg.train(training, lowercase=True, seed=seed).vectors, training + held_out
    if way in ("split", "simple_preprocess"):
        from gensim.utils import simple_preprocess

        splitting, documents = timed(lambda: list(map(str.split if way == "split" else simple_preprocess, texts)))
        seconds, means = _gensim_means(vectors, documents)
        seconds += splitting
    else:
        seconds, means = timed(partial(vectors.embed, texts, way))
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)).fit(means[: len(training)], labels)
    return {"seconds": seconds, "accuracy": 100 * classifier.score(means[len(training) :], answers)}


def _embed(way: str, path: Path, seed: int) -> Figures:
    texts = _read_table(path)[0]
    vectors = csg.train(texts, lowercase=True, epochs=5, seed=seed).vectors
    documents = (texts if way == "texts" else list(map(vectors.tokenize, texts))) * EMBEDDED_TIMES
    if way == "gensim":
        return {"seconds": _gensim_means(vectors, documents)[0]}
    seconds = timed(partial(vectors.embed, documents))[0]
    tracemalloc.start()
    result = vectors.embed(documents).nbytes
    return {
        "seconds": seconds,
        "MB of result": result / 1e6,
        "MB more": (tracemalloc.get_traced_memory()[1] - result) / 1e6,
    }


def documents(run: Run) -> None:
    """Classifying and embedding documents. The corpus is a CSV file with the columns text and label."""
    path = run.arguments.corpus
    ways = {"csg, mean": "mean", "csg, SIF": "sif", "gensim, simple_preprocess": "simple_preprocess"}
    ways["gensim, str.split with no lower case"] = "split"
    run.compare("classify", {name: partial(_classify, way, path) for name, way in ways.items()})
    ways = {"gensim, token lists": "gensim", "csg, token lists": "lists", "csg, raw texts": "texts"}
    run.compare("embed", {name: partial(_embed, way, path) for name, way in ways.items()}, "gensim, token lists")


def _recommend(way: str, path: Path, seed: int, **options: object) -> Figures:
    generator, rows = np.random.default_rng([1, seed]), list(csg.Corpus(path, separator=",").sentences())
    rows = [rows[i] for i in generator.permutation(len(rows))]
    model = csg.train(rows[len(rows) // 5 :], seed=seed, **options)
    known = [[item for item in dict.fromkeys(row) if item in model.vectors] for row in rows[: len(rows) // 5]]
    tests = [generator.permutation(row).tolist() for row in known if len(row) > 1]
    given = [row[1:] for row in tests]
    if way == "recommend":
        seconds, rankings = timed(partial(model.recommend, given))
    else:
        seconds, rankings = timed(lambda: list(map(model.vectors.most_similar, given)))
    recall = statistics.fmean(row[0] in dict(ranking) for row, ranking in zip(tests, rankings, strict=True))
    popular = statistics.fmean(row[0] in [w for w in model.words if w not in row[1:]][:10] for row in tests)
    return {
        "seconds": seconds,
        "recall@10": recall,
        "popularity's": popular,
        "% of splits won": 100 * (recall > popular),
    }


def baskets(run: Run) -> None:
    """Finding an item that is hidden from an unseen basket. The corpus is a CSV file with a basket on each line."""
    path = run.arguments.corpus
    contenders = {
        'csg, recommend, window="all"': partial(_recommend, "recommend", path, window="all"),
        "csg, recommend, no options": partial(_recommend, "recommend", path),
        "csg, most_similar": partial(_recommend, "most_similar", path, window="all"),
    }
    run.compare("", contenders, repeats=N_SPLITS)


def _reload(path: Path, dtype: str, seed: int) -> Figures:
    csg.Vectors.load(path).save(small := path.with_stem(dtype), dtype=dtype)
    seconds, vectors = timed(partial(csg.Vectors.load, small))
    return {"seconds": seconds, "vectors": vectors, "% of the size": 100 * small.stat().st_size / path.stat().st_size}


def _suggest(path: Path, seed: int) -> Figures:
    """The words after the corpus's own are made of the halves of two of them. A typo swaps two letters."""
    generator, real = np.random.default_rng(seed), csg.Vectors.load(path).words
    words = dict.fromkeys(real)
    while len(words) < 10**6:
        first, second = (real[i] for i in generator.integers(len(real), size=2))
        words[first[: len(first) // 2 + 1] + second[len(second) // 2 :]] = None
    vectors = csg.Vectors(words, np.ones((len(words), 1), np.float32))
    meant = generator.choice([word for word in real[:20_000] if len(word) > 4], N_TYPOS).tolist()
    vectors.suggest("warm")
    seconds, found = zip(*(timed(partial(vectors.suggest, w[:2] + w[3] + w[2] + w[4:])) for w in meant), strict=True)
    share = statistics.fmean(word in near for word, near in zip(meant, found, strict=True))
    return {"seconds": statistics.median(seconds), "slowest call": max(seconds), "% found": 100 * share}


def serving(run: Run) -> None:
    """Files in fewer bits, and spelling suggestions among a million words."""
    csg.train(run.corpus, seed=0).vectors.save(path := run.scratch / "vectors.safetensors")
    run.compare("load", {f"csg, {dtype}": partial(_reload, path, dtype) for dtype in DTYPES}, repeats=1)
    run.compare("suggest", {"csg": partial(_suggest, path)})
