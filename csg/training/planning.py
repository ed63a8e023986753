"""From a request to a Plan. The defaults that `Options` leaves as None are chosen here, but for the threads."""

import math
from dataclasses import replace

from csg._types import Array
from csg.options import Options
from csg.plan import Plan
from csg.training.initialise import input_scale
from csg.training.job import Job
from csg.training.origin import Origin
from csg.training.solvers import solver_for
from csg.training.solvers.base import cbow_damping
from csg.training.solvers.counts import decay_factor
from csg.training.solvers.softmax_sgd import steady_batch_size
from csg.training.spreading import with_spreads
from csg.training.vocabulary import Vocabulary

# word2vec's, which suit this many tokens or more: five epochs, at a rate that falls to a 250th of what it was.
LARGE_TEXT, SGD_EPOCHS, RATE_FALL = 120_000_000, 5, 250
SKIPGRAM_RATE, CBOW_RATE, SUBWORD_RATE = 0.025, 0.05, 0.05  # CBOW's rows move less, and subwords' are damped
# For each factor of ten by which a text is shorter, it gets these epochs more, up to a limit; and for the first, this
# much more rate. Past that, the rare words that happen to stand near a word become its neighbours.
EPOCHS_A_DECADE, ENOUGH_EPOCHS, RATE_RISE = 6, 16, 0.4
LEAST_WORK, MOST_EPOCHS = 2_400_000, 100  # in fewer tokens over all epochs, the vectors never move apart
ENOUGH_USES = 4000  # of the average word, over all epochs: walks and baskets have few words, and soon reach this
SUBWORD_WORTH = 5  # a text counts as this many times as long, since n-grams learn from every word that holds them
# Words are thinned above this many times the mean count, and never above less than this share of the text. The
# softmax pays nothing for a frequent word.
THINNED_ABOVE, LEAST_SAMPLE, LEAST_SOFTMAX_SAMPLE = 3, 1e-4, 1e-3
PLENTY, PLENTY_SAMPLE = 100_000, 1e-3  # a word with both this count and this share is thinned in any vocabulary
# Analogies on Wikipedia stop rising at about this many passes or steps, and were best at about this rate and batch.
COUNTS_EPOCHS, COUNTS_STEPS, COUNTS_RATE, COUNTS_BATCH = 15, 3700, 0.05, 128
LEAST_COUNTS_EPOCHS = 3  # in fewer, many rare words would never be a centre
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


def with_sample(options: Options, vocabulary: Vocabulary) -> Options:
    """Fill in the subsampling, which the text needs before the rest can be planned."""
    return replace(options, sample=default_sample(options, vocabulary.counts)) if options.sample is None else options


def default_sample(options: Options, counts: Array) -> float:
    least = LEAST_SOFTMAX_SAMPLE if options.uses("softmax") else LEAST_SAMPLE
    most = max(PLENTY_SAMPLE, PLENTY / max(1, int(counts.sum())))
    return _rounded(min(max(THINNED_ABOVE / len(counts), least), most, 1))


def make_plan(options: Options, job: Job, origin: Origin, units_per_epoch: int | None = None) -> Plan:
    """`options` are settled. A run that is under way gives its `units_per_epoch`, in which its position is counted."""
    from_counts, n_tokens = options.solver == "counts", _tokens_behind(job, origin)
    # More training on a new text would wear away more of what the vectors know.
    like_tokens = math.inf if origin.is_trained else n_tokens
    rates = rate_pair(options.learning_rate or _default_rate(options, job, like_tokens))
    batch_size = options.batch_size
    if batch_size is None and options.uses("softmax"):
        batch_size = COUNTS_BATCH if from_counts else steady_batch_size(job, rates[0])
    epochs = options.epochs or _default_epochs(options, job, like_tokens)
    options = replace(options, epochs=epochs, learning_rate=rates, batch_size=batch_size)
    plan = solver_for(options).schedule(options, job, units_per_epoch)
    if options.trains_ngrams:
        plan = with_spreads(plan, job)
    if from_counts:
        plan = replace(plan, decay_factor=decay_factor(job.text.n_words, options.dim, n_tokens))
    return replace(plan, input_scale=input_scale(options, origin), blended=_is_blended(options, origin))


def _tokens_behind(job: Job, origin: Origin) -> float:
    """Those that the new model will have learnt from. Vectors that come with no counts are taken for a large text's."""
    has_counts = origin.model is not None and origin.model.counts.any()
    return math.inf if origin.n_words and not has_counts else float(job.vocabulary.counts.sum())


def _decades_short(n_tokens: float) -> float:
    return math.log10(max(1, LARGE_TEXT / n_tokens))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _default_epochs(options: Options, job: Job, n_tokens: float) -> int:
    if options.solver == "counts":
        return min(max(round(COUNTS_STEPS * COUNTS_BATCH / job.text.n_words), LEAST_COUNTS_EPOCHS), COUNTS_EPOCHS)
    if options.uses("softmax"):
        return SGD_EPOCHS
    more = EPOCHS_A_DECADE * _decades_short(n_tokens * (SUBWORD_WORTH if options.subwords else 1))
    epochs = max(min(SGD_EPOCHS + more, ENOUGH_EPOCHS), min(LEAST_WORK / n_tokens, MOST_EPOCHS))
    return round(max(min(epochs, ENOUGH_USES * job.text.n_words / n_tokens), SGD_EPOCHS))


def _default_rate(options: Options, job: Job, n_tokens: float) -> float:
    if options.solver == "counts":
        return COUNTS_RATE
    if options.uses("softmax"):
        return SKIPGRAM_RATE * (cbow_damping(job) if options.cbow else min(1, STEADY_HEADS / job.context_size))
    if options.subwords:
        return SUBWORD_RATE
    return _rounded((CBOW_RATE if options.cbow else SKIPGRAM_RATE) * (1 + RATE_RISE * min(_decades_short(n_tokens), 1)))


def _is_blended(options: Options, origin: Origin) -> bool:
    """Words that are frozen, or that the text lacks, keep the vectors that they came with. All must be of one kind."""
    if origin.vectors is None:
        return options.solver == "counts"
    return origin.model is not None and origin.model.is_blended and options.uses("softmax")
