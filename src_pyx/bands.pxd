"""Skip-Gram's blocks: BLOCK tokens in a row are the inputs, and the band of words around them are the targets.

In place of drawing a radius, each pair is weighted by the chance that a shrinking window would hold it.
"""

from block cimport BLOCK
from simd cimport LANES, if_positive, load, splat, store, vec
from worker cimport Job, Worker, sink_for

cdef enum:
    WIDEST_BAND = 46  # rows in one step, which is all of a shrinking window of 15
    MOST_PASSES = 8  # a rate that needs more diverges in word2vec too
    MOST_CONTEXTS = 16  # for an input in one step: more would overshoot


cdef inline void set_tokens(const Job* job, Worker* worker, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    worker.block.n_inputs = n
    for i in range(n):
        worker.block.inputs[i] = worker.input_rows[first + i]
        worker.block.input_sinks[i] = sink_for(job, worker, worker.chunk.rows[first + i], worker.input_rows[first + i])


cdef inline Py_ssize_t band_step(const Job* job) noexcept nogil:
    """The rows of the band that one step takes."""
    return WIDEST_BAND if job.window_size <= MOST_CONTEXTS else MOST_CONTEXTS


cdef inline void weigh_band(
    const Job* job, const Worker* worker, Py_ssize_t first, Py_ssize_t low, Py_ssize_t high, float* weights,
    float* contexts,
) noexcept nogil:
    """weights[j][i] for the token at low + j and the input at first + i, and contexts[i], their sum over j."""
    cdef float before[BLOCK]
    cdef float after[BLOCK]
    cdef Py_ssize_t i, j, n = worker.block.n_inputs
    cdef vec weight, total, place
    for i in range(BLOCK):
        before[i] = worker.widest_lows[first + i] - low - 1 if i < n else 0
        after[i] = worker.widest_highs[first + i] - low if i < n else 0
    for i from 0 <= i < BLOCK by LANES:
        total = place = splat(0)
        for j in range(high - low):
            weight = load(job.reaches + first + i - low - j)
            weight = if_positive((place - load(before + i)) * (load(after + i) - place), weight, splat(0))
            store(weights + j * BLOCK + i, weight)
            total, place = total + weight, place + splat(1)
        store(contexts + i, total)


cdef inline Py_ssize_t split_step(
    const Job* job, const Worker* worker, float* weights, float* contexts, Py_ssize_t n_targets
) noexcept nogil:
    """The passes in which to take a step, with its weights divided among them.

    word2vec takes an input's pairs one after another, and a block all at once. At a high rate that would overshoot.
    """
    cdef float most = 0
    cdef Py_ssize_t i, n_passes
    for i in range(BLOCK):
        most = max(most, contexts[i])
    if worker.rate * most <= job.step_limit:
        return 1
    n_passes = <Py_ssize_t>min(1 + worker.rate * most / job.step_limit, <float>MOST_PASSES)
    for i in range(BLOCK):
        contexts[i] /= n_passes
    for i in range(n_targets * BLOCK):
        weights[i] /= n_passes
    return n_passes
