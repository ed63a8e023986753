"""What a version 1 checkpoint leaves unsaid, worked out by that release's rules, which never follow today's."""

import hashlib
from dataclasses import replace

import numpy as np

from csg._kernels.arrays import bit_set
from csg.engine.layout import INPUTS, NODES, OUTPUTS, Weights, block_lengths
from csg.options import Options
from csg.plan import Plan
from csg.training.initialise import random_inputs
from csg.training.job import Job
from csg.training.origin import Origin
from csg.training.planning import make_plan


def origin_fingerprint(options: Options, n_words: int, origin: Origin) -> str:
    """A hash of the run's first weights, and of its frozen rows."""
    weights, blocks = Weights(block_lengths(options, n_words), options.dim), origin.model.blocks if origin.model else {}
    random_inputs(weights[INPUTS][origin.n_words :], options.seed or 0)
    if origin.vectors is not None:
        weights[INPUTS][: origin.n_words] = blocks.get(INPUTS, origin.vectors.matrix)
    for name in blocks.keys() & weights.spans.keys() & {OUTPUTS, NODES if origin.n_words == n_words else OUTPUTS}:
        weights[name][: origin.n_words] = blocks[name]
    digest = hashlib.sha256(weights.rows.data)
    if origin.frozen:
        digest.update(bit_set(np.isin(np.arange(n_words), origin.frozen)).data)
    return digest.hexdigest()[:16]


def resumed_plan(options: Options, job: Job, origin: Origin, units_per_epoch: int) -> Plan:
    """Softmax SGD's default rate and batch followed the text, and only a default batch was cut at bursts."""
    most_heads = None
    if options.uses("softmax") and options.solver == "sgd":
        shares, context = job.text.shares, job.context_size
        rate = 0.025 * min(1, 2 / (1 + context * float(shares @ shares)) if options.cbow else 10 / context)
        rates = options.learning_rate if isinstance(options.learning_rate, tuple) else (rate, rate / 250)
        most_heads = None if options.batch_size else 2 / rates[0]
        batch_size = options.batch_size or int(np.clip(0.9 / (rates[0] * shares.max() * context), 1, 1024))
        options = replace(options, learning_rate=rates, batch_size=batch_size)
    return replace(
        make_plan(options, job, origin, units_per_epoch), input_scale=1, decay_factor=1, most_heads=most_heads
    )
