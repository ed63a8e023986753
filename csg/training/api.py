"""`csg.train`: from the caller's arguments to a run of the round loop."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from csg._types import PathLike, Word
from csg.corpus import Corpus, Reading
from csg.files import check_writable
from csg.model import Model, vectors_of
from csg.options import Options
from csg.settings import checked, field_names, reject_unknown
from csg.training.group import Group
from csg.training.loop import Callback, run
from csg.training.start import Start, frozen_rows
from csg.training.vocabulary import choose_vocabulary
from csg.vectors import Vectors

if TYPE_CHECKING:
    from mpi4py import MPI

# What describes the model, rather than one run of training, carries over from `init`.
_INHERITED = (
    "objective", "architecture", "dim", "window", "shrink_window", "min_count", "sample", "negative", "noise_exponent",
)  # fmt: skip


def train(
    corpus: Any,
    *,
    init: Model | Vectors | None = None,
    freeze: Iterable[Word] = (),
    checkpoint: PathLike | None = None,
    checkpoint_seconds: float = 300,
    callbacks: Iterable[Callback] = (),
    progress: bool | None = None,
    comm: "MPI.Intracomm | None" = None,
    **options: Any,
) -> Model:
    """Train word vectors.

    corpus: a `Corpus`, or anything that `Corpus` takes.
    init: a model or vectors to go on from. Its words keep their rows, and its options are the defaults.
    freeze: words of `init` whose vectors must not change.
    checkpoint: a file that is written every `checkpoint_seconds`, on Ctrl-C or SIGTERM, and at the end.
        If it is there already, training resumes from it.
    callbacks: each is called as `callback(model, record)` after every epoch, and returns True to stop.
    progress: whether to show progress bars; by default, in terminals and notebooks.
    comm: an MPI communicator, whose ranks all make this call and train one model.
    options: the fields of `csg.Options` (objective, architecture, solver, dim, window, shrink_window,
        min_count, max_vocab, sample, negative, noise_exponent, learning_rate, epochs, batch_size, threads,
        seed, deterministic, memory), and `Corpus`'s encoding, lowercase, tokenizer and separator.
    """
    group = group_of(comm)
    with group.together():
        reject_unknown(options, field_names(Options) + field_names(Reading))
        asked = {name: options.pop(name) for name in field_names(Reading) if name in options}
        chosen = _choose_options(options, init)
        reading = _choose_reading(asked, corpus, init)
        frozen = frozen_rows(freeze, init)
        checked("checkpoint_seconds", checkpoint_seconds, float, low=0, high=math.inf)
        callbacks = list(callbacks)
        if not all(map(callable, callbacks)):
            raise TypeError("each of callbacks must be a function of the model and the epoch's record")
        if checkpoint is not None and group.leads:
            check_writable(checkpoint)
        if chosen.from_counts and group.size > 1:
            raise ValueError('solver="counts" runs on one machine; use solver="sgd" or objective="negative" over MPI')
    chosen = replace(chosen, threads=group.count_threads(chosen.threads))
    progress = progress if group.leads else False
    share = group.share_of(corpus)
    with group.together():
        if not isinstance(corpus, Corpus):
            corpus = Corpus(
                corpus, **vars(reading), memory=chosen.memory, threads=chosen.threads, progress=progress, share=share
            )
    corpus = group.without_copies(corpus)
    vocabulary = choose_vocabulary(corpus, chosen, init, group)
    with group.together():
        start = Start(corpus, vocabulary, chosen, init, frozen)
    return run(start, group, checkpoint, checkpoint_seconds, callbacks, progress)


def group_of(comm: "MPI.Intracomm | None") -> Group:
    if comm is None or comm.size == 1:
        return Group()
    from csg.training.mpi import Ranks

    return Ranks(comm)


def _choose_options(given: dict[str, Any], init: Model | Vectors | None) -> Options:
    if init is None:
        return Options(**given)
    if not isinstance(init, Model | Vectors):
        raise TypeError(f"init must be a Model or Vectors, not {type(init).__name__}; open a file with csg.load")
    inherited = {name: getattr(init.options, name) for name in _INHERITED} if isinstance(init, Model) else {}
    if isinstance(init, Model) and not given.keys() & {"objective", "architecture"}:
        inherited["solver"] = init.options.solver
    dim = vectors_of(init).dim
    options = Options(**{**inherited, "dim": dim, **given})
    if options.dim != dim:
        raise ValueError(f"dim={options.dim}, but the vectors of init have {dim} numbers; leave dim out")
    return options


def _choose_reading(asked: dict[str, Any], corpus: Any, init: Model | Vectors | None) -> Reading:
    if not isinstance(corpus, Corpus):
        return replace(init.reading if isinstance(init, Model) else Reading(), **asked)
    if replace(corpus.reading, **asked) != corpus.reading:
        raise ValueError(f"this Corpus is already read; give {', '.join(asked)} to csg.Corpus instead")
    return corpus.reading
