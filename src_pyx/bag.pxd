"""CBOW's bag of context rows: their mean going in, and one step added to each coming out."""

from simd cimport LANES, load, splat, store, vec

cdef enum:
    SPAN = 6  # vectors of a row held in registers at once


cdef inline void mean_of_span(float* mean, float** rows, Py_ssize_t n_rows, Py_ssize_t k, int span) noexcept nogil:
    cdef vec totals[SPAN]
    cdef Py_ssize_t i, j
    for j in range(span):
        totals[j] = load(rows[0] + k + j * LANES)
    for i in range(1, n_rows):
        for j in range(span):
            totals[j] = totals[j] + load(rows[i] + k + j * LANES)
    for j in range(span):
        store(mean + k + j * LANES, totals[j] * splat(<float>1 / n_rows))


cdef inline void spread_span(float* step, float** rows, Py_ssize_t n_rows, Py_ssize_t k, int span) noexcept nogil:
    cdef vec steps[SPAN]
    cdef Py_ssize_t i, j
    cdef float* row
    for j in range(span):
        steps[j] = load(step + k + j * LANES)
        store(step + k + j * LANES, splat(0))
    for i in range(n_rows):
        row = rows[i] + k
        for j in range(span):
            store(row + j * LANES, load(row + j * LANES) + steps[j])


cdef inline void mean_of_rows(float* mean, float** rows, Py_ssize_t n_rows, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k, whole = width - width % (SPAN * LANES)
    for k from 0 <= k < whole by SPAN * LANES:
        mean_of_span(mean, rows, n_rows, k, SPAN)
    for k from whole <= k < width by LANES:
        mean_of_span(mean, rows, n_rows, k, 1)


cdef inline void spread_step(float* step, float** rows, Py_ssize_t n_rows, Py_ssize_t width) noexcept nogil:
    """Add `step` to each row, and clear it."""
    cdef Py_ssize_t k, whole = width - width % (SPAN * LANES)
    for k from 0 <= k < whole by SPAN * LANES:
        spread_span(step, rows, n_rows, k, SPAN)
    for k from whole <= k < width by LANES:
        spread_span(step, rows, n_rows, k, 1)
