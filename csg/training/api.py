"""`csg.train`: from the caller's arguments, through each stage in turn, to a Model."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from csg._types import PathLike, Word
from csg._validation import checked
from csg.corpus import Corpus
from csg.corpus.sources import resolve
from csg.model import Model
from csg.options import Options
from csg.training.checkpoint import Checkpoint
from csg.training.export import to_model, to_untrained_model
from csg.training.initialise import first_state, row_paces
from csg.training.job import make_job
from csg.training.learning import checked_for_learning
from csg.training.loop import Callback, Loop
from csg.training.origin import Origin
from csg.training.parallel import group_of, sharing
from csg.training.parallel.group import Group
from csg.training.planning import choose_solver, make_plan, settle, with_sample
from csg.training.request import make_request
from csg.training.solvers import solver_for
from csg.training.spreading import Spreader
from csg.training.vocabulary import check_overlap, choose_vocabulary
from csg.vectors import Vectors

if TYPE_CHECKING:
    from mpi4py import MPI


def train(
    corpus: Any,
    *,
    init: Model | Vectors | None = None,
    freeze: Iterable[Word] = (),
    update_vocabulary: bool = True,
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
    update_vocabulary: False keeps the words and counts of `init` as they are, and subsamples by those counts.
    checkpoint: a file that is written every `checkpoint_seconds`, on Ctrl-C or SIGTERM, and at the end.
        If it is there already, training resumes from it.
    callbacks: each is called as `callback(model, record)` after every epoch, and returns True to stop.
    progress: whether to show progress bars; by default, in terminals and notebooks.
    comm: an MPI communicator, whose ranks all make this call and train one model.
    options: the fields of `csg.Options` (objective, architecture, solver, dim, window, shrink_window, subwords,
        buckets, min_count, max_vocab, sample, negative, noise_exponent, learning_rate, epochs, batch_size, threads,
        seed, deterministic, memory), and `Corpus`'s
        column, encoding, errors, lowercase, tokenizer, separator, verbatim and phrases.
    """
    group = group_of(comm)
    with group.together():
        origin = Origin.of(init, freeze, checked("update_vocabulary", update_vocabulary, bool))
        request = make_request(corpus, options, origin)
        checked("checkpoint_seconds", checkpoint_seconds, float, low=0, high=math.inf)
        callbacks = list(callbacks)
        if not all(map(callable, callbacks)):
            raise TypeError("each of callbacks must be a function of the model and the epoch's record")
        if choose_solver(request.options) == "counts" and group.size > 1:
            raise ValueError('solver="counts" runs on one machine; use solver="sgd" or objective="negative" over MPI')
    file = None if checkpoint is None else Checkpoint(checkpoint, checkpoint_seconds, group)
    saved = file.saved if file else None
    with group.together():
        chosen = file.resumed_options(request) if file and saved else request.options
    progress = progress if group.leads else False
    corpus, chosen = _read(corpus, chosen, group, progress)
    if file:
        file.identify(request, corpus, origin)

    if file and saved:
        if model := file.finished_model(bool(callbacks)):
            return model if origin.is_trained else checked_for_learning(model)
        vocabulary = replace(choose_vocabulary(corpus, chosen, origin, group, saved.words), tree=saved.tree)
        job = make_job(corpus, vocabulary, chosen, group)
        plan = file.resumed_plan(chosen, job, origin)
        state = file.resumed_state(plan)
    else:
        vocabulary = choose_vocabulary(corpus, chosen, origin, group)
        check_overlap(vocabulary, origin)
        chosen = with_sample(chosen, vocabulary)
        job = make_job(corpus, vocabulary, chosen, group)
        with group.together():
            plan = make_plan(chosen, job, origin)
            state = first_state(plan.options, vocabulary.words, origin, plan.input_scale)

    with group.together():
        solver = solver_for(plan.options)(plan, job, state, row_paces(state.weights, plan, vocabulary, origin))
        spreader = Spreader(plan, job, state, origin) if state.subwords else None
    export = partial(to_model, state, plan, vocabulary, origin)
    Loop(solver, spreader, export, group, file, callbacks).run(init is None, progress)
    return export(final=True) if origin.is_trained else checked_for_learning(export(final=True))


def untrained(corpus: Any, *, init: Model | Vectors | None = None, **options: Any) -> Model:
    """The model that `train` would start from: the corpus's words and counts, with random vectors for the new ones.

    To train it, in as many parts as you like, call `train(part, init=model, update_vocabulary=False)`.
    """
    origin, group = Origin.of(init), Group()
    corpus, chosen = _read(corpus, make_request(corpus, options, origin).options, group, None)
    vocabulary = choose_vocabulary(corpus, chosen, origin, group)
    chosen = with_sample(chosen, vocabulary)
    return to_untrained_model(first_state(chosen, vocabulary.words, origin), chosen, vocabulary, origin)


def _read(source: Any, options: Options, group: Group, progress: bool | None) -> tuple[Corpus, Options]:
    """This member's part of the corpus, and the options with all that does not depend on the text settled."""
    with group.together():
        source = resolve(source)
    threads, share = sharing.own_threads(group, options.threads), sharing.own_share(group, source)
    # Members must decide together whatever the text decides.
    reading = options.reading if group.size == 1 else sharing.undecided(options.reading)
    with group.together():
        if not isinstance(source, Corpus):
            source = Corpus(
                source, **vars(reading), memory=options.memory, threads=threads, progress=progress, share=share
            )
    source = sharing.decided(group, source, options.reading)
    options = settle(replace(options, reading=source.reading), min(group.gather(threads)))
    return sharing.without_copies(group, source), options
