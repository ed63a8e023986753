"""Suites for reading, and generated text."""

import csv
import json
import tarfile
import threading
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import csg
from benchmarks import trainers
from benchmarks.harness import Figures, Run, timed
from csg.files.streams import create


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


def _write_formats(corpus: Path, folder: Path, times: int, packed: bool) -> dict[str, Path]:
    """The corpus's lines, `times` over, as plain text and in a table's column between an id and a label."""
    lines = corpus.read_text("utf-8").split("\n")[:-1]
    records = [{"id": row, "text": line, "label": "good"} for row, line in enumerate(lines)]
    paths = {name: folder / f"text.{name}" for name in ("txt", "csv", "tsv", "jsonl", "parquet")}
    with open(paths["txt"], "wb") as plain, open(paths["jsonl"], "w", encoding="utf-8") as json_lines:
        for _ in range(times):
            plain.write(corpus.read_bytes())
            json_lines.writelines(json.dumps(record) + "\n" for record in records)
    for name, style in {"csv": {"quoting": csv.QUOTE_NONNUMERIC}, "tsv": {"delimiter": "\t"}}.items():
        with open(paths[name], "w", encoding="utf-8", newline="") as out:
            csv.writer(out, **style).writerows([list(records[0]), *[list(r.values()) for r in records] * times])
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.concat_tables([pyarrow.Table.from_pylist(records)] * times), paths["parquet"])
    for name in ("gz", "zst") * packed:
        with create(paths.setdefault(name, folder / f"text.txt.{name}")) as out:
            out.write(paths["txt"].read_bytes())
    if packed:
        with zipfile.ZipFile(paths.setdefault("zip", folder / "text.zip"), "w", zipfile.ZIP_DEFLATED) as zipped:
            zipped.write(paths["txt"], "text")
        with tarfile.open(paths.setdefault("tar", folder / "text.tar"), "w") as tarred:
            tarred.add(paths["txt"], "text")
    return paths


def _read_format(path: Path, threads: int, seed: int) -> Figures:
    if path.suffix == ".parquet":
        import pyarrow.parquet  # noqa: F401
    anonymous = _watch_memory()
    seconds, corpus = timed(lambda: csg.Corpus(path, threads=threads, progress=False))
    return {
        "seconds": seconds,
        "M tokens/s": corpus.n_tokens / seconds / 1e6,
        "anonymous MB": anonymous() / 1e6,
    }


def reading(run: Run) -> None:
    """Reading to ids: beside gensim's build_vocab, and each format beside plain text."""
    for case, times in (("formats", 1), ("formats, ten times over", 10)):
        paths = _write_formats(run.corpus, run.scratch, times, times == 1)
        contenders = {f"csg, {name}": partial(_read_format, path, run.threads) for name, path in paths.items()}
        run.compare(case, contenders, "csg, txt")
    for case, lists in (("file", False), ("lists", True)):
        run.compare(
            case, {name: partial(_read, name, run.corpus, lists, run.threads) for name in ("csg", "gensim")}, "gensim"
        )


def _watch_memory() -> Callable[[], int]:
    """Start watching the memory that no file backs. The function returned stops, and gives the peak."""
    process, peak, done = psutil.Process(), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.02):
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))

    threading.Thread(target=watch, daemon=True).start()
    return lambda: done.set() or peak


def _per_token(path: Path, **options: int) -> Figures:
    """One epoch."""
    anonymous = _watch_memory()
    seconds, model = timed(
        lambda: csg.train(path, epochs=1, sample=1e-3, progress=False, deterministic=False, **options)
    )
    return {
        "seconds": seconds,
        "words": len(model.words),
        "ns per token": 1e9 * seconds / model.history[0].tokens,
        "anonymous MB": anonymous() / 1e6,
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
    start = run.head(5 * 10**6, text)
    contenders = {
        "csg, the corpus": partial(_per_token, run.corpus, threads=run.threads),
        "csg, 170M tokens": partial(_per_token, text, threads=run.threads),
        "csg, the first 5M": partial(_per_token, start, threads=run.threads),
        "gensim, the first 5M": partial(_gensim_per_token, start, 5 * 10**6, threads=run.threads),
    }
    run.compare("", contenders, repeats=1)
