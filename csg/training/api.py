"""`csg.train`: from the caller's arguments, through each stage in turn, to a Model."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from csg._validation import checked
from csg.corpus import Corpus
from csg.corpus.sources import resolve
from csg.model import Model
from csg.options import Options
from csg.training.call import TrainCall, UntrainedCall, split_call, taking
from csg.training.checkpoint import Checkpoint
from csg.training.export import to_model, to_untrained_model
from csg.training.initialise import first_state, row_paces
from csg.training.job import make_job
from csg.training.learning import checked_for_learning
from csg.training.loop import Loop
from csg.training.origin import Origin
from csg.training.parallel import group_of, sharing
from csg.training.parallel.group import Group
from csg.training.planning import choose_solver, make_plan, settle, with_sample
from csg.training.request import make_request
from csg.training.solvers import solver_for
from csg.training.spreading import Spreader
from csg.training.vocabulary import check_overlap, choose_vocabulary
from csg.vectors import Vectors


@taking(TrainCall)
def train(corpus: Any, **keywords: Any) -> Model:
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
    """
    call, options = split_call(corpus, keywords)
    group = group_of(call.comm)
    with group.together():
        origin = Origin.of(call.init, call.freeze, checked("update_vocabulary", call.update_vocabulary, bool))
        request = make_request(corpus, options, origin)
        checked("checkpoint_seconds", call.checkpoint_seconds, float, low=0, high=math.inf)
        callbacks = list(call.callbacks)
        if not all(map(callable, callbacks)):
            raise TypeError("each of callbacks must be a function of the model and the epoch's record")
        if choose_solver(request.options) == "counts" and group.size > 1:
            raise ValueError('solver="counts" runs on one machine; use solver="sgd" or objective="negative" over MPI')
    file = None if call.checkpoint is None else Checkpoint(call.checkpoint, call.checkpoint_seconds, group)
    saved = file.saved if file else None
    with group.together():
        chosen = file.resumed_options(request) if file and saved else request.options
    progress = call.progress if group.leads else False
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
    Loop(solver, spreader, export, group, file, callbacks).run(call.init is None, progress)
    return export(final=True) if origin.is_trained else checked_for_learning(export(final=True))


@taking(UntrainedCall)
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
