"""Suites for the exact softmax."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import csg
from benchmarks.harness import Figures, Run, timed
from benchmarks.trainers import RATE
from csg import _kernels, reference
from csg.corpus.text import keep_chances
from csg.training.export import blend

N_WORDS = 30_000


def peak_gflops(threads: int) -> float:
    runs = (timed(partial(_kernels.simd.peak.multiply_adds, 3 * 10**7, threads)) for _ in range(3))
    return max(flops / seconds for seconds, (flops, _) in runs) / 1e9


def _sample(path: Path, n_tokens: int) -> tuple[csg.Model, list[list[int]]]:
    """An untrained model of the corpus's first 30,000 words, and random subsampled sentences in their rows."""
    corpus, generator = csg.Corpus(path), np.random.default_rng(0)
    kept = np.argsort(-corpus.counts, kind="stable")[:N_WORDS]
    rows, chances = np.full(len(corpus.counts), -1), keep_chances(corpus.counts[kept], 1e-3)
    rows[kept] = np.arange(len(kept))
    sentences, lines = [], np.split(corpus.ids, np.flatnonzero(corpus.ids < 0) + 1)
    for line in generator.permutation(len(lines)):
        known = rows[lines[line][:-1]]
        sentences.append(known[(known >= 0) & (generator.random(len(known)) < chances[known])].tolist())
        if (n_tokens := n_tokens - len(sentences[-1])) <= 0:
            break
    inputs = generator.uniform(-0.01, 0.01, (len(kept), 100))
    return csg.Model.from_arrays(range(len(kept)), inputs, np.zeros_like(inputs)), sentences


def _rate(seconds: float, n_centres: int) -> Figures:
    return {"seconds": 10**5 * seconds / n_centres, "centres/s": n_centres / seconds}


def _windows(sentences: list[list[int]]) -> list[tuple[int, list[int]]]:
    """With each sentence's radius drawn from 1 to 5, so that all contenders have as many heads as csg's default."""
    generator = np.random.default_rng(0)
    return [window for sentence in sentences for window in reference.windows(sentence, generator.integers(1, 6))]


def _csg_steps(path: Path, **options: Any) -> Figures:
    init, sentences = _sample(path, 100_000)
    train = partial(csg.train, sentences, init=init, solver="sgd", sample=0, epochs=1, progress=False)
    seconds, model = timed(partial(train, **options))
    return _rate(seconds, len(_windows(sentences))) | {"loss": model.history[0].loss}


def _numpy_steps(path: Path, dtype: type, seed: int) -> Figures:
    init, sentences = _sample(path, 600)
    inputs, outputs = (matrix.astype(dtype) for matrix in init.blocks.values())

    def float32_loop() -> None:
        for centre, context in _windows(sentences):
            hidden = inputs[centre].copy()
            error = 0.025 * reference.summed_error(reference.softmax(outputs @ hidden), context).astype(dtype)
            inputs[centre] -= error @ outputs
            np.subtract(outputs, np.outer(error, hidden), out=outputs)

    loop = float32_loop if dtype is np.float32 else partial(reference.train, inputs, outputs, sentences, 3, 0.025, 1)
    return _rate(timed(loop)[0], len(_windows(sentences)))


def _torch_steps(path: Path, batch_size: int, threads: int, seed: int) -> Figures:
    """One forward pass for a centre's heads, sparse input gradients, and batches made before the clock starts."""
    import torch

    torch.set_num_threads(threads)
    init, sentences = _sample(path, 15_000)
    inputs, outputs = (torch.tensor(matrix, requires_grad=True) for matrix in init.blocks.values())
    optimiser, windows, batches = torch.optim.SGD([inputs, outputs], lr=0.005), _windows(sentences), []
    for batch in (windows[first : first + batch_size] for first in range(0, len(windows), batch_size)):
        heads = [(row, word) for row, (_, context) in enumerate(batch) for word in context]
        batches.append((torch.tensor([centre for centre, _ in batch]), *torch.tensor(heads).T))

    def train(batches: Any) -> None:
        for centres, rows, words in batches:
            optimiser.zero_grad()
            logits = torch.nn.functional.embedding(centres, inputs, sparse=True) @ outputs.T
            (-logits.log_softmax(1)[rows, words].sum()).backward()
            optimiser.step()

    train(batches[:2])
    return _rate(timed(partial(train, batches))[0], len(windows))


def sgd(run: Run) -> None:
    """SGD steps at 30,000 words beside PyTorch and NumPy, in seconds per 100,000 centres."""
    contenders = {
        "csg": partial(_csg_steps, run.corpus, threads=run.threads),
        **{f"PyTorch, batch {n}": partial(_torch_steps, run.corpus, n, run.threads) for n in (64, 128, 256, 1024)},
        "NumPy float32 loop": partial(_numpy_steps, run.corpus, np.float32),
        "NumPy reference": partial(_numpy_steps, run.corpus, np.float64),
    }
    run.compare("", contenders, "NumPy float32 loop")
    small = partial(_exact_loss, run.head(300_000), solver="sgd", max_vocab=2000, epochs=1, threads=run.threads)
    run.compare(
        "one epoch, 2,000 words",
        {"csg": small, "csg, batch_size=1": partial(small, batch_size=1)},
        repeats=1,
        scored=False,
    )


def _exact_loss(path: Path, **options: Any) -> Figures:
    seconds, model = timed(lambda: csg.train(path, objective="softmax", progress=False, **options))
    return {"seconds": seconds, "exact loss": model.loss(path), "vectors": model.vectors}


def _passes(path: Path, **options: Any) -> Figures:
    seconds, model = timed(lambda: csg.train(path, objective="softmax", progress=False, **options))
    a_pass = float(np.median([record.seconds for record in model.history]))
    share = 6 * len(model.words) ** 2 * model.options.dim / a_pass / 1e9 / peak_gflops(options["threads"])
    figures = {"seconds": seconds, "epochs": len(model.history), "seconds a pass": a_pass, "% of peak": 100 * share}
    return figures | {"words": len(model.words), "vectors": model.vectors}


def _negative_for(path: Path, budget: float, blended: bool = False, **options: Any) -> Figures:
    """Negative sampling, with more and more epochs until a run takes at least 95% of `budget` seconds."""
    train = partial(csg.train, path, progress=False, deterministic=False, **options)
    epochs = 3
    seconds, model = timed(partial(train, epochs=epochs))
    while seconds < 0.95 * budget:
        epochs += math.ceil((budget - seconds) / np.median([record.seconds for record in model.history]))
        seconds, model = timed(partial(train, epochs=epochs))
    matrix = blend(model.input_vectors, model.output_vectors, model.counts) if blended else model.input_vectors
    return {"seconds": seconds, "epochs": epochs, "vectors": csg.Vectors(model.words, matrix)}


def _beside_negative(run: Run, case: str, epochs: int | None = None, **options: Any) -> None:
    job = {"path": run.corpus, "threads": run.threads, **options}
    for row in run.compare(case, {"csg, counts": partial(_passes, epochs=epochs, **job)}).values():
        rival = partial(_negative_for, budget=row["seconds"], **job)
        kinds = {"": {}, ", rate 0.025": {"learning_rate": RATE}, ", blended": {"blended": True}}
        run.compare(case, {f"csg, negative{name}": partial(rival, **kind) for name, kind in kinds.items()})


def counts(run: Run) -> None:
    """The counts solver at 30,000 words, beside negative sampling given the same time; and on a tenth of the text."""
    _beside_negative(run, "4 passes", 4, max_vocab=N_WORDS)
    _beside_negative(run, "default passes", max_vocab=N_WORDS)
    texts = {"a tenth of the text": run.head(csg.Corpus(run.corpus).n_tokens // 10), "all the text": run.corpus}
    job = {"min_count": 1, "max_vocab": N_WORDS, "epochs": 2, "threads": run.threads}
    run.compare(
        "2 passes", {f"csg, {name}": partial(_passes, path, **job) for name, path in texts.items()}, scored=False
    )


def catch_up(run: Run) -> None:
    """How soon the counts solver reaches the exact loss of one SGD epoch, at 10,000 words."""
    job = partial(_exact_loss, run.corpus, max_vocab=10_000, threads=run.threads)
    goal = run.compare("", {"csg, one SGD epoch": partial(job, solver="sgd", epochs=1)}, repeats=1).popitem()[1]
    for epochs in (1, 2, 4, 8, 16, 32):
        row = run.compare("", {f"csg, counts, passes: {epochs}": partial(job, epochs=epochs)}, repeats=1).popitem()[1]
        if row["exact loss"] <= goal["exact loss"]:
            row["speed-up"] = goal["seconds"] / row["seconds"]
            return


def elsewhere(run: Run) -> None:
    """The counts solver's defaults on other text, and at dim 300."""
    for dim in (100, 300):
        _beside_negative(run, f"dim {dim}", dim=dim, max_vocab=10_000)
