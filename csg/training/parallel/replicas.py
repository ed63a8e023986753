"""Replicas: the copies of the weights that threads and ranks train apart between merges.

Threads share the rare rows, and keep private copies of the hot ones (in deterministic mode, of all),
which are merged after each round. So rounds must be short when replicas are many.
"""

import math
from typing import NamedTuple

import numpy as np

from csg._kernels.arrays import aligned_zeros, bit_set
from csg._types import Array, Floats

# A run with fewer merges than this loses quality. Past eight replicas, more merges win none of it back.
MERGES_EACH, MOST_MERGES = 25, 200
# The rate's rise for each doubling of the replicas, at which quality matches one thread's. Replicas that copy every
# row average more changes than those that share the rare ones, and need more.
SHARING_BOOST, COPYING_BOOST = 0.1, 0.17
GREATEST_BOOST = 2  # each replica takes its own steps at this rate, and must stay stable
# The private rows of all threads together, which bounds the cost of a merge; and the fewest of one, below which
# threads would spend their time passing the hottest shared rows between their caches.
PRIVATE_ROWS, LEAST_PRIVATE_ROWS = 16_384, 2048


def least_merges(n_replicas: int) -> int:
    """The rounds that a run needs for its replicas not to drift apart."""
    return min(MOST_MERGES, MERGES_EACH * n_replicas)


def rate_boost(workers: int, ranks: int, deterministic: bool) -> float:
    """The merge averages changes that agree, which slows learning; this factor on the rate makes up for it."""
    for_threads = (COPYING_BOOST if deterministic else SHARING_BOOST) * math.log2(workers)
    return min(GREATEST_BOOST, 1 + for_threads + COPYING_BOOST * math.log2(ranks))


class Replicas(NamedTuple):
    """The threads' arrays, as `replica.pxd` describes them."""

    private: Array
    touched: Array
    slots: Array
    copies: Floats


def allocate_replicas(rows: Floats, heat: Array, workers: int, most_touched: int | None) -> Replicas:
    """With `most_touched`, the rows that one worker can meet in a round, every row is private."""
    n_rows, stride = rows.shape
    n_private = n_rows if most_touched else min(n_rows, max(LEAST_PRIVATE_ROWS, PRIVATE_ROWS // workers))
    room, is_private = min(n_private, most_touched or n_private), np.zeros(n_rows, bool)
    is_private[np.argpartition(-heat, n_private - 1)[:n_private]] = True
    private = bit_set(is_private)
    return Replicas(
        private,
        np.zeros((workers, len(private)), np.uint64),
        np.zeros((workers, n_rows), np.int32),
        aligned_zeros(workers * room, stride).reshape(workers, room, stride),
    )
