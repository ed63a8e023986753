"""Libraries that are built on gensim, with and without csg's layer in its place."""

import random
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.applications import node_accuracy
from benchmarks.drop_in import swap_in_the_layer
from benchmarks.harness import Figures, Run, timed


def _node2vec(edges: Path, nodes: list[str], threads: int, seed: int) -> Any:
    import networkx
    from node2vec import Node2Vec

    graph = networkx.read_edgelist(edges)
    return lambda: Node2Vec(graph, quiet=True, seed=seed).fit(window=10, min_count=1, workers=threads).wv[nodes]


def _pecanpy(edges: Path, nodes: list[str], threads: int, seed: int) -> Any:
    from pecanpy.pecanpy import SparseOTF

    graph = SparseOTF(workers=threads, random_state=seed)
    graph.read_edg(str(edges), weighted=False, directed=False, delimiter=" ")
    return lambda: graph.embed()[list(map({node: i for i, node in enumerate(graph.nodes)}.get, nodes))]


def _karateclub(edges: Path, nodes: list[str], threads: int, seed: int) -> Any:
    import networkx
    from karateclub import DeepWalk

    graph = networkx.relabel_nodes(networkx.read_edgelist(edges), {node: i for i, node in enumerate(nodes)})
    model = DeepWalk(workers=threads, seed=seed)
    return lambda: (model.fit(graph), model.get_embedding())[1]


def _on_graph(prepare: Any, is_swapped: bool, edges: Path, labels: Path, threads: int, seed: int) -> Figures:
    if is_swapped:
        swap_in_the_layer()
    random.seed(seed)
    nodes, classes = np.loadtxt(labels, str).T
    seconds, features = timed(prepare(edges, nodes.tolist(), threads, seed))
    return {"seconds": seconds, "score": node_accuracy(features, classes)}


def _on_spectra(is_swapped: bool, path: Path, threads: int, seed: int) -> Figures:
    """The score is how often half of a spectrum's peaks are nearest to its other half."""
    if is_swapped:
        swap_in_the_layer()
    from matchms import Spectrum
    from matchms.filtering import normalize_intensities
    from matchms.importing import load_from_mgf
    from spec2vec import Spec2Vec, SpectrumDocument
    from spec2vec.model_building import train_new_word2vec_model

    spectra = [normalize_intensities(each) for each in load_from_mgf(str(path)) if len(each.peaks) >= 10]
    documents = [SpectrumDocument(each, n_decimals=2) for each in spectra]
    train = partial(train_new_word2vec_model, documents, [10], workers=threads, seed=seed, progress_logger=False)
    seconds, model = timed(train)
    halves = (
        [SpectrumDocument(Spectrum(s.peaks.mz[i::2], s.peaks.intensities[i::2], s.metadata), 2) for s in spectra]
        for i in (0, 1)
    )
    nearest = Spec2Vec(model, intensity_weighting_power=0.5).matrix(*halves).argmax(axis=1)
    return {"seconds": seconds, "score": 100 * np.mean(nearest == np.arange(len(spectra)))}


def dependants(run: Run) -> None:
    """node2vec, PecanPy and karateclub on an edge list with --labels, and spec2vec on any --spectra."""
    arguments, sides = run.arguments, {"gensim": False, "csg": True}
    for case, prepare in {"node2vec": _node2vec, "PecanPy": _pecanpy, "karateclub DeepWalk": _karateclub}.items():
        job = run.corpus, arguments.labels, run.threads
        run.compare(case, {name: partial(_on_graph, prepare, swap, *job) for name, swap in sides.items()}, "gensim")
    if arguments.spectra:
        contenders = {name: partial(_on_spectra, swap, arguments.spectra, run.threads) for name, swap in sides.items()}
        run.compare("spec2vec", contenders, "gensim")
