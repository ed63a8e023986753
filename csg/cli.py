"""The `csg` command. It only translates: arguments into calls, and results into text."""

import argparse
import dataclasses
import io
import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import csg
from csg import _kernels
from csg._types import Word
from csg.files.native import check_replaceable, kind_of
from csg.files.precision import DTYPES
from csg.files.saving import check_writable, protect
from csg.model import check_model_name, vectors_of
from csg.progress import Forgiving
from csg.summary import count_phrases, reading_lines, training_line
from csg.training.call import SETTINGS
from csg.training.parallel import group_of, launched_world
from csg.vectors import formats
from csg.vectors.benchmark_files import holds_analogies
from csg.vectors.plot import loss_curve, word_map
from csg.vectors.vectors import Ranking

Arguments = argparse.Namespace


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a file or a pipe in its legacy code page. Elsewhere, the locale may not spell every word.
        is_legacy = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
        sys.stdout.reconfigure(encoding="utf-8" if is_legacy else None, errors="backslashreplace")
    errors = Forgiving(sys.stderr)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"csg: warning: {message}", file=errors)
            arguments.run(arguments)
    except KeyboardInterrupt:
        print("csg: interrupted", file=errors)
        return 130
    except (ValueError, TypeError, OSError, KeyError, MemoryError, ImportError) as error:
        if not getattr(arguments, "silent", False):
            print(f"csg: error: {error}", file=errors)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="csg", description="Train and use word2vec embeddings.")
    parser.add_argument("--version", action="version", version=f"csg {csg.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[Arguments], None], reads: bool = True, prints: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        if reads:
            sub.add_argument("file", help="a csg model, or a word2vec, GloVe or fastText file")
            sub.add_argument("--encoding", default="utf-8", help="of the words in another tool's file")
            sub.add_argument("--errors", default="strict", help="for words that do not decode: replace or ignore")
            sub.add_argument("--member", metavar="NAME", help="the file to read, in an archive that holds several")
        if prints:
            sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub

    _add_training_arguments(command(train, reads=False, prints=False))

    sub = command(similar)
    sub.add_argument("words", nargs="+", metavar="WORD")
    sub.add_argument("--negative", nargs="+", default=[], metavar="WORD", help="words to subtract")
    analogy_parser = command(analogy)
    analogy_parser.add_argument("words", nargs=3, metavar="WORD", help="A B C")
    for searching in (sub, analogy_parser):
        searching.add_argument("-n", "--topn", type=int, default=10, help="how many words to print")
        searching.add_argument("--restrict-vocab", type=int, metavar="N", help="search only the first N words")

    sub = command(evaluate)
    sub.add_argument("sets", nargs="+", metavar="SET", help="a file of analogies, or of word pairs with ratings")
    sub.add_argument("--restrict-vocab", type=int, default=300_000, metavar="N", help="use only the first N words")

    sub = command(export, prints=False)
    sub.add_argument("-o", "--output", required=True)
    sub.add_argument("--format", choices=formats.FORMATS, help="by default, what the output's suffix says")
    sub.add_argument("--whitespace", metavar="TEXT", help="write this in place of whitespace in words")
    sub.add_argument("--limit", type=int, metavar="N", help="keep only the first N words")
    sub.add_argument("--no-subwords", dest="subwords", action="store_false", help="leave out the n-grams' rows")
    sub.add_argument("--dtype", choices=DTYPES, default="float32", help="of the numbers in a .safetensors file")

    sub = command(plot, prints=False)
    sub.add_argument("words", nargs="*", metavar="WORD", help="with none, draws the model's loss curve")
    sub.add_argument("-o", "--output", required=True, help="a .png, .svg or .pdf file")
    sub.add_argument("-n", "--topn", type=int, default=8, help="neighbours for each word")

    command(info, reads=False).add_argument("file", nargs="?", help="a model, vector or saved corpus file")
    command(demo, reads=False, prints=False)
    command(walkthrough, reads=False, prints=False)
    return parser


def _add_training_arguments(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("corpus", nargs="+", help="text files, tables, archives, folders, a saved Corpus, or - for stdin")
    sub.add_argument("-o", "--output", required=True, help="the model file to write")
    for field in SETTINGS:
        rules = field.metadata
        style: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if rules["kind"] is not bool:
            style = {"type": rules["kind"], "choices": rules.get("choices")}
        if "or_word" in rules:
            style = {"type": _number_or(rules["or_word"]), "metavar": f"N|{rules['or_word']}"}
        if rules.get("many"):
            style = {
                "type": _comma_separated(rules["kind"]),
                "metavar": "|".join(rules.get("choices", ["START[,END]"])),
            }
        if rules.get("or_bool"):
            style |= {"nargs": "?", "const": True, "metavar": "SHORTEST,LONGEST"}
            sub.add_argument(f"--no-{field.name}", dest=field.name, action="store_false", default=argparse.SUPPRESS)
        default = "" if field.default is None else f" (default: {field.default})"
        sub.add_argument(
            f"--{field.name.replace('_', '-')}", default=argparse.SUPPRESS, help=rules["help"] + default, **style
        )
    sub.add_argument("--init", metavar="FILE", help="a model or vector file to go on from")
    sub.add_argument("--freeze", nargs="+", default=[], metavar="WORD", help="words of --init that must not change")
    sub.add_argument("--checkpoint", metavar="FILE", help="written as training goes, and resumed from if it is there")
    sub.add_argument("--checkpoint-seconds", type=float, default=300, help="between checkpoints (default: 300)")
    sub.add_argument("--progress", action=argparse.BooleanOptionalAction, help="by default, in a terminal")
    sub.add_argument("--distributed", action="store_true", help="train over all the ranks that mpiexec started")


def _number_or(word: str) -> Callable[[str], int | str]:
    def number(text: str) -> int | str:
        if text != word and not text.lstrip("-").isdecimal():
            raise argparse.ArgumentTypeError(f"{text!r} is neither a whole number nor {word!r}")
        return text if text == word else int(text)

    return number


def _comma_separated(kind: type) -> Callable[[str], tuple[Any, ...]]:
    def values(text: str) -> tuple[Any, ...]:
        try:
            return tuple(map(kind, text.split(",")))
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not numbers between commas; name the corpus first") from None

    return values


def _open(path: str) -> csg.Model | csg.Vectors:
    return csg.load(path) if kind_of(path) in ("model", "checkpoint") else csg.Vectors.load(path)


def _vectors(arguments: Arguments) -> csg.Vectors:
    return csg.Vectors.load(
        arguments.file,
        encoding=arguments.encoding,
        errors=arguments.errors,
        member=arguments.member,
        limit=getattr(arguments, "limit", None),
    )


def _keys(vectors: csg.Vectors, texts: Sequence[str]) -> list[Word]:
    """A command line has only text, so digits stand for an integer word if there is no such str word."""
    return [int(t) if t not in vectors and t.removeprefix("-").isdecimal() and int(t) in vectors else t for t in texts]


def _check_output(output: str, inputs: Sequence[str]) -> None:
    for path in inputs:
        if Path(output).resolve().is_relative_to(Path(path).resolve()):
            raise ValueError(f"{output} is also an input, or inside one ({path}); name another output")
    check_writable(output)


def _check_training_outputs(arguments: Arguments) -> None:
    """A model may replace the model that it goes on from, and no other input."""
    inputs = [*arguments.corpus, *([arguments.init] if arguments.init and kind_of(arguments.init) != "model" else [])]
    if "-" in arguments.corpus:
        protect(sys.stdin)
    _check_output(arguments.output, inputs)
    if arguments.checkpoint:
        _check_output(arguments.checkpoint, [*arguments.corpus, arguments.output])
    check_model_name(arguments.output)
    check_replaceable(arguments.output, "model")


def train(arguments: Arguments) -> None:
    """Train a model on a corpus."""
    comm = launched_world() if arguments.distributed else None
    group = group_of(comm)
    arguments.silent = not group.leads
    began = time.perf_counter()
    with group.together():
        if group.leads:
            _check_training_outputs(arguments)
        init = None if arguments.init is None else _open(arguments.init)
        corpus = arguments.corpus[0] if len(arguments.corpus) == 1 else list(map(Path, arguments.corpus))
        if isinstance(corpus, str) and kind_of(corpus):
            corpus = csg.Corpus.load(corpus)
    names = [*(field.name for field in SETTINGS), "checkpoint", "checkpoint_seconds", "progress"]
    options = {name: value for name, value in vars(arguments).items() if name in names}
    freeze = _keys(vectors_of(init), arguments.freeze) if init else arguments.freeze
    model = csg.train(corpus, init=init, freeze=freeze, comm=comm, **options)
    if group.leads:
        model.save(arguments.output)
        ending = f"{_timed_training(model, began)}; saved {arguments.output}"
        print(model.report, *reading_lines(model.reading), ending, sep="\n", file=Forgiving(sys.stdout))


def _timed_training(model: csg.Model, began: float) -> str:
    return f"{training_line(model.history)}, {time.perf_counter() - began:.1f} s in all"


def _print_ranking(ranking: Ranking, as_json: bool) -> None:
    if as_json:
        print(json.dumps([{"word": word, "similarity": cosine} for word, cosine in ranking]))
        return
    for word, cosine in ranking:
        print(f"{word if str(word).isprintable() else repr(word)}\t{cosine:.4f}")


def similar(arguments: Arguments) -> None:
    """Print the words nearest to one or more words."""
    vectors = _vectors(arguments)
    positive, negative = _keys(vectors, arguments.words), _keys(vectors, arguments.negative)
    ranking = vectors.most_similar(positive, negative, arguments.topn, restrict_vocab=arguments.restrict_vocab)
    _print_ranking(ranking, arguments.json)


def analogy(arguments: Arguments) -> None:
    """Answer "A is to B as C is to what?", as in: man king woman."""
    arguments.negative, arguments.words = arguments.words[:1], arguments.words[1:]
    similar(arguments)


def evaluate(arguments: Arguments) -> None:
    """Score vectors on analogies and on word pairs."""
    vectors, results = _vectors(arguments), {}
    for path in arguments.sets:
        scorer = vectors.evaluate_analogies if holds_analogies(path) else vectors.evaluate_word_pairs
        results[path] = scorer(path, arguments.restrict_vocab)
    if arguments.json:
        print(json.dumps({path: score.to_json() for path, score in results.items()}))
    else:
        print("\n".join(f"{path}: {score}" for path, score in results.items()))


def export(arguments: Arguments) -> None:
    """Write the vectors in another format."""
    _check_output(arguments.output, [arguments.file])
    vectors = _vectors(arguments)
    vectors = vectors if arguments.subwords else vectors.subset(vectors.words, subwords=False)
    vectors.save(arguments.output, arguments.format, whitespace=arguments.whitespace, dtype=arguments.dtype)


def plot(arguments: Arguments) -> None:
    """Draw a map of some words and their neighbours, or the loss curve."""
    _check_output(arguments.output, [arguments.file])
    if arguments.words:
        vectors = _vectors(arguments)
        word_map(vectors, _keys(vectors, arguments.words), arguments.topn, path=arguments.output)
    elif kind_of(arguments.file) in ("model", "checkpoint"):
        loss_curve(csg.load(arguments.file).history, path=arguments.output)
    else:
        raise ValueError(f"{arguments.file} holds no loss curve; name some words to draw")


def info(arguments: Arguments) -> None:
    """Print the version, instruction set and threads, or a file's facts."""
    facts: dict[str, Any]
    if arguments.file is None:
        facts = {
            "version": csg.__version__,
            "instruction_set": _kernels.ISA,
            "instruction_sets": _kernels.machine.instruction_sets(),
            "openmp": _kernels.machine.OPENMP,
            "threads": _kernels.count_threads(),
        }
    elif kind_of(arguments.file) == "corpus":
        corpus = csg.Corpus.load(arguments.file)
        facts = {"tokens": corpus.n_tokens, "words": len(corpus.counts), **corpus.reading.to_json()}
        facts["phrases"] = count_phrases(corpus.reading)
    elif isinstance(opened := _open(arguments.file), csg.Vectors):
        facts = {"words": len(opened), "dim": opened.dim, **(vars(opened.subwords.ngrams) if opened.subwords else {})}
    else:
        facts = {"words": len(opened.words), **opened.options.flat(), "phrases": count_phrases(opened.reading)}
        facts |= opened.plan.to_json() if opened.plan else {}
        facts |= dataclasses.asdict(opened.report) if opened.report else {}
        facts |= {
            "epochs": len(opened.history),
            "loss": [round(e.loss, 4) if e.pairs else None for e in opened.history],
        }
    print(json.dumps(facts) if arguments.json else "\n".join(f"{name}: {value}" for name, value in facts.items()))


def demo(_: Arguments) -> None:
    """Train on the standard library's documentation, and print some neighbours."""
    from csg.demo import WORDS, standard_library_text

    corpus = csg.Corpus(standard_library_text(), lowercase=True, tokenizer="words")
    began = time.perf_counter()
    model = csg.train(corpus, min_count=20, epochs=20)
    print(f"The standard library's docs, docstrings and comments: {model.report}")
    print(f"{_timed_training(model, began)} ({_kernels.ISA}, {model.options.threads} threads)\n")
    for word in filter(model.vectors.__contains__, WORDS):
        print(f"{word:>10}: {', '.join(str(near) for near, _ in model.vectors.most_similar(word, topn=6))}")


def walkthrough(_: Arguments) -> None:
    """Print every number of one Skip-Gram step, in NumPy and in the kernel."""
    from csg.walkthrough import steps

    print(*steps(), sep="\n")
