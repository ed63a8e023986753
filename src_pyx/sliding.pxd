"""Sums over a run of CBOW's windows, kept as one running total: their means, and the move of their context rows.

Neither end of the windows moves back, since they have one radius.
"""

from bag cimport SPAN
from draws cimport END
from simd cimport LANES, load, opaque, splat, store, vec
from worker cimport Job, Worker, sink_for


cdef struct Run:
    Py_ssize_t first  # centre
    Py_ssize_t length
    float* rows  # one for each window: its mean, or its step
    Py_ssize_t stride  # floats from one of those to the next


cdef inline void add_row(vec* totals, const float* row, bint is_leaving, int span) noexcept nogil:
    cdef Py_ssize_t j
    row = opaque(row)
    for j in range(span):
        totals[j] = totals[j] - load(row + j * LANES) if is_leaving else totals[j] + load(row + j * LANES)


cdef inline void average_span(const Job* job, Worker* worker, Run run, Py_ssize_t k, int span) noexcept nogil:
    """A window with no context has a mean of zero."""
    cdef vec totals[SPAN]
    cdef vec share
    cdef Py_ssize_t j, centre, low = worker.lows[run.first], high = low
    cdef float* mean
    cdef const float* own
    for j in range(span):
        totals[j] = splat(0)
    for centre in range(run.first, run.first + run.length):
        while high < worker.highs[centre]:
            add_row(totals, worker.input_rows[high] + k, False, span)
            high += 1
        while low < worker.lows[centre]:
            add_row(totals, worker.input_rows[low] + k, True, span)
            low += 1
        share = splat(<float>1 / (high - low - 1) if high - low > 1 else 0)
        own, mean = opaque(worker.input_rows[centre] + k), opaque(run.rows + (centre - run.first) * run.stride + k)
        for j in range(span):
            store(mean + j * LANES, (totals[j] - load(own + j * LANES)) * share)


cdef inline void move_span(const Job* job, Worker* worker, Run run, Py_ssize_t k, int span) noexcept nogil:
    cdef vec totals[SPAN]
    cdef Py_ssize_t j, place, low = 0, high = 0, first = run.first
    cdef float* sink
    cdef const float* own
    for j in range(span):
        totals[j] = splat(0)
    for place in range(worker.lows[first], worker.highs[first + run.length - 1]):
        while worker.highs[first + low] <= place:
            add_row(totals, run.rows + low * run.stride + k, True, span)
            low += 1
        while high < run.length and worker.lows[first + high] <= place:
            add_row(totals, run.rows + high * run.stride + k, False, span)
            high += 1
        if worker.chunk.rows[place] == END:
            continue
        sink = opaque(sink_for(job, worker, worker.chunk.rows[place], worker.input_rows[place]) + k)
        own = worker.block.zeros
        if 0 <= place - first < run.length:  # a centre is not its own context
            own = run.rows + (place - first) * run.stride
        own = opaque(own + k)
        for j in range(span):
            store(sink + j * LANES, load(sink + j * LANES) + (totals[j] - load(own + j * LANES)))


cdef inline Py_ssize_t slide_spans(
    const Job* job, Worker* worker, Run run, bint is_move, Py_ssize_t k, int span
) noexcept nogil:
    while job.width - k >= span * LANES:
        if is_move:
            move_span(job, worker, run, k, span)
        else:
            average_span(job, worker, run, k, span)
        k += span * LANES
    return k


cdef inline void slide(const Job* job, Worker* worker, Run run, bint is_move) noexcept nogil:
    """Write each window's mean to the run's rows; or in a move, add the run's rows to each window's context."""
    cdef Py_ssize_t k = slide_spans(job, worker, run, is_move, 0, SPAN)
    k = slide_spans(job, worker, run, is_move, k, 6)
    k = slide_spans(job, worker, run, is_move, k, 4)
    k = slide_spans(job, worker, run, is_move, k, 2)
    slide_spans(job, worker, run, is_move, k, 1)
