"""From a request to a Plan. The defaults that `Options` leaves as None are chosen here, but for the threads."""

from dataclasses import replace

from csg.options import Options
from csg.plan import Plan
from csg.training.initialise import input_scale
from csg.training.job import Job
from csg.training.origin import Origin
from csg.training.solvers import solver_for
from csg.training.solvers.base import cbow_damping
from csg.training.solvers.softmax_sgd import steady_batch_size
from csg.training.spreading import with_spreads

# word2vec's: five epochs, at a rate that falls from 0.025 (0.05 for CBOW, whose rows move less) to a 250th of that.
SGD_EPOCHS, SKIPGRAM_RATE, CBOW_RATE, RATE_FALL = 5, 0.025, 0.05, 250
# Analogies on Wikipedia stop rising at about this many passes, and were best at about this rate and batch.
COUNTS_EPOCHS, COUNTS_RATE, COUNTS_BATCH = 15, 0.05, 128
STEADY_HEADS = 10  # a softmax step adds up its heads' errors, so the rate falls with wider windows than this


def choose_solver(options: Options) -> str:
    """Counts for the softmax, but for CBOW and the textbook step."""
    return options.solver or (
        "counts" if options.uses("softmax") and not options.cbow and options.batch_size != 1 else "sgd"
    )


def rate_pair(rate: float | tuple[float, ...]) -> tuple[float, ...]:
    return rate if isinstance(rate, tuple) else (rate, rate / RATE_FALL)


def settle(options: Options, threads: int) -> Options:
    """Fill in the defaults that do not depend on the text."""
    return replace(
        options,
        solver=choose_solver(options),
        threads=threads,
        seed=options.seed or 0,
        deterministic=options.seed is not None if options.deterministic is None else options.deterministic,
    )


def make_plan(options: Options, job: Job, origin: Origin, units_per_epoch: int | None = None) -> Plan:
    """`options` are settled. A run that is under way gives its `units_per_epoch`, in which its position is counted."""
    from_counts = options.solver == "counts"
    rates = rate_pair(options.learning_rate or _default_rate(options, job))
    batch_size = options.batch_size
    if batch_size is None and options.uses("softmax"):
        batch_size = COUNTS_BATCH if from_counts else steady_batch_size(job, rates[0])
    epochs = options.epochs or (COUNTS_EPOCHS if from_counts else SGD_EPOCHS)
    options = replace(options, epochs=epochs, learning_rate=rates, batch_size=batch_size)
    plan = solver_for(options).schedule(options, job, units_per_epoch)
    if options.trains_ngrams:
        plan = with_spreads(plan, job, origin)
    return replace(plan, input_scale=input_scale(options, origin), blended=_is_blended(options, origin))


def _default_rate(options: Options, job: Job) -> float:
    if options.solver == "counts":
        return COUNTS_RATE
    if not options.uses("softmax"):
        return CBOW_RATE if options.cbow or options.subwords else SKIPGRAM_RATE
    return SKIPGRAM_RATE * (cbow_damping(job) if options.cbow else min(1, STEADY_HEADS / job.context_size))


def _is_blended(options: Options, origin: Origin) -> bool:
    """Words that are frozen, or that the text lacks, keep the vectors that they came with. All must be of one kind."""
    if origin.vectors is None:
        return options.solver == "counts"
    return origin.model is not None and origin.model.is_blended and options.uses("softmax")
