"""CBOW, a few windows at a time. Each has its own outputs: noise shared by a block would cost it quality."""

from libc.stdint cimport int32_t

from bag cimport Bag, dot_rows, work_bag
from draws cimport END
from intrinsics cimport prefetch, prefetch_row
from noise cimport NOISE_SETS, draw_up_to, first_noise
from replica cimport make_copies, place_row
from sigmoid cimport logistic_gradient
from simd cimport LANES, load, splat, store, sum_lanes, vec, vmax
from worker cimport BAGS, RARE_LINK, Job, Worker, gather_window, sink_for


cdef inline Py_ssize_t list_outputs(const Job* job, Worker* worker, Py_ssize_t centre, Py_ssize_t n) noexcept nogil:
    """Add a CBOW centre's outputs to the `n` in the worker's list, and return their new number."""
    cdef int32_t word = worker.chunk.rows[centre], link = -1 if job.links == NULL else job.links[word]
    cdef Py_ssize_t j, at, first_draw = first_noise(job, centre - worker.chunk.first)
    while link >= 0:
        worker.outputs[n] = worker.output_sinks[n] = place_row(&worker.replica, job.first_node + (link >> 1))
        worker.signs[n] = 1 - 2 * (link & 1)
        if link >= RARE_LINK:
            prefetch_row(worker.outputs[n], job.width)
        link = job.links[job.n_words + (link >> 1)]
        n += 1
    if job.negative:
        worker.outputs[n] = worker.output_sinks[n] = worker.output_rows[centre]
        worker.signs[n] = 1
        n += 1
    for j in range(job.negative):
        at = (first_draw + j * NOISE_SETS) & job.ring_mask
        worker.outputs[n] = worker.noise.rows[at]
        worker.output_sinks[n] = sink_for(job, worker, job.first_output + worker.noise.words[at], worker.outputs[n])
        worker.signs[n] = -(worker.noise.words[at] != word)
        n += 1
    return n


cdef inline void move_inputs(const Job* job, Worker* worker, Py_ssize_t first, Py_ssize_t n_bags) noexcept nogil:
    """Add each window's step to its context rows, writing each row once.

    `mean_steps` holds running totals, from zeros, so that the sum over a run of windows is a difference of two.
    Within a step neither end of the windows moves back, since they have one radius.
    """
    cdef Py_ssize_t k, place, own, low = 0, high = 0, width = job.width
    cdef const float* totals = worker.mean_steps
    cdef float* sink
    cdef vec step
    for place in range(worker.lows[first], worker.highs[first + n_bags - 1]):
        while high < n_bags and worker.lows[first + high] <= place:
            high += 1
        while worker.highs[first + low] <= place:
            low += 1
        own = place - first
        if worker.chunk.rows[place] == END:
            continue
        sink = sink_for(job, worker, worker.chunk.rows[place], worker.input_rows[place])
        if 0 <= own < n_bags:  # a centre is not its own context
            for k from 0 <= k < width by LANES:
                step = load(totals + high * width + k) - load(totals + (own + 1) * width + k)
                step = step + (load(totals + own * width + k) - load(totals + low * width + k))
                store(sink + k, load(sink + k) + step)
        else:
            for k from 0 <= k < width by LANES:
                store(sink + k, load(sink + k) + (load(totals + high * width + k) - load(totals + low * width + k)))


cdef inline void train_bags(const Job* job, Worker* worker, Py_ssize_t first, Py_ssize_t n_bags) noexcept nogil:
    """One CBOW step for the windows of these centres, all from the same weights."""
    cdef Py_ssize_t bounds[BAGS + 1]
    cdef Py_ssize_t i, j, size, ahead, last = worker.chunk.length - 1, width = job.width
    # The last noise word of the token that is next to use this one's set.
    cdef Py_ssize_t next_noise = first_noise(job, first + NOISE_SETS - worker.chunk.first)
    next_noise += (job.negative - 1) * NOISE_SETS
    cdef float* mean
    cdef float* before
    cdef vec sign, loss = splat(0)
    if job.negative:
        draw_up_to(job, worker, next_noise + BAGS)
    bounds[0] = 0
    for i in range(n_bags):
        bounds[i + 1] = bounds[i]
        if worker.highs[first + i] - worker.lows[first + i] > 1:
            bounds[i + 1] = list_outputs(job, worker, first + i, bounds[i])
            worker.n_pairs += 1
    make_copies(&worker.replica, 0)
    for i in range(n_bags):
        size = gather_window(job, worker, first + i, worker.inputs)
        work_bag(Bag(worker.inputs, NULL, NULL, size, worker.means + i * width, NULL, NULL), width, False)
        ahead = min(first + i + BAGS, last)
        prefetch_row(worker.input_rows[min(ahead + job.text.window, last)], width)
        if job.links != NULL:
            prefetch(job.links + max(worker.chunk.rows[ahead], 0))
    for i in range(n_bags):
        dot_rows(
            worker.scores + bounds[i], worker.means + i * width, worker.outputs + bounds[i], bounds[i + 1] - bounds[i],
            width,
        )
        if job.negative:
            prefetch_row(worker.output_rows[min(first + i + BAGS, last)], width)
    store(worker.signs + bounds[n_bags], splat(0))
    store(worker.scores + bounds[n_bags], splat(0))
    for j from 0 <= j < bounds[n_bags] by LANES:
        sign = load(worker.signs + j)
        store(
            worker.scores + j,
            logistic_gradient(
                load(worker.scores + j), vmax(sign, splat(0)), vmax(-sign, splat(0)), splat(worker.rate), &loss
            ),
        )
    worker.block.loss += sum_lanes(loss)
    if worker.rate == 0:
        return
    for i in range(n_bags):
        j, size, mean = bounds[i], bounds[i + 1] - bounds[i], worker.means + i * width
        before = worker.mean_steps + i * width
        work_bag(
            Bag(worker.outputs + j, worker.output_sinks + j, worker.scores + j, size, before + width, before, mean),
            width, True,
        )
        if job.negative:
            prefetch_row(worker.noise.rows[(next_noise + i) & job.ring_mask], width)
    move_inputs(job, worker, first, n_bags)


cdef inline Py_ssize_t bags_at_once(
    const Job* job, const Worker* worker, Py_ssize_t first, Py_ssize_t n
) noexcept nogil:
    """All `n`, unless their centres repeat so much that their steps would pile up on the same rows, and overshoot."""
    cdef int32_t words[BAGS]
    cdef Py_ssize_t i, j
    cdef int32_t n_same = -BAGS
    for i in range(BAGS):
        words[i] = worker.chunk.rows[first + i] if i < n and worker.chunk.rows[first + i] != END else -1 - i
    for i in range(BAGS):
        for j in range(BAGS):
            n_same += words[i] == words[j]
    return n if worker.rate * n_same / 2 <= job.step_limit else 1
