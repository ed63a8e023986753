"""Suites for Chinese text and for graphs."""

import random
from functools import partial
from pathlib import Path

import numpy as np

import csg
from benchmarks import trainers
from benchmarks.harness import Figures, Run, timed


def chinese(run: Run) -> None:
    """Unsegmented Chinese, beside gensim on the same tokens."""
    tokens = run.tokens(tokenizer="chinese")
    contenders = {
        "csg, same tokens": partial(trainers.python, tokens, threads=run.threads),
        "gensim": partial(trainers.word2vec, "gensim", tokens, threads=run.threads),
        "csg, segmenting too": partial(trainers.python, run.corpus, tokenizer="chinese", threads=run.threads),
    }
    run.compare("", contenders, "gensim")


def node_accuracy(features: np.ndarray, classes: np.ndarray) -> float:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return 100 * cross_val_score(LogisticRegression(max_iter=2000), features, classes, cv=folds).mean()


def _classify(library: str, walks: list[list[str]], labels: Path, threads: int, seed: int) -> Figures:
    """The node2vec package's `fit`, with the Word2Vec class that it calls swapped or not."""
    import gensim.models
    import networkx
    from node2vec import Node2Vec

    nodes, classes = np.loadtxt(labels, str).T
    if library == "array":
        array = np.array(walks).astype(np.int64)
        seconds, model = timed(lambda: csg.train(array, dim=128, window=10, min_count=1, threads=threads, seed=seed))
        features = model.vectors[nodes.astype(np.int64)]
    else:
        gensim.models.Word2Vec = trainers.word2vec_class(library)
        embedder = Node2Vec(networkx.path_graph(2), dimensions=128, quiet=True)
        embedder.walks = walks
        seconds, fitted = timed(lambda: embedder.fit(window=10, min_count=1, workers=threads, seed=seed))
        features = fitted.wv[nodes.tolist()]
    return {"seconds": seconds, "accuracy": node_accuracy(features, classes)}


def graph(run: Run) -> None:
    """Node classification from node2vec's walks. The corpus is an edge list; needs --labels."""
    import networkx
    from node2vec import Node2Vec

    random.seed(0)
    walks = Node2Vec(networkx.read_edgelist(run.corpus), walk_length=80, num_walks=10, quiet=True, seed=0).walks
    names = {"node2vec on gensim": "gensim", "csg under node2vec": "csg", "csg, integer array": "array"}
    contenders = {
        name: partial(_classify, library, walks, run.arguments.labels, run.threads) for name, library in names.items()
    }
    run.compare("", contenders, "node2vec on gensim")
