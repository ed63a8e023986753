"""One vector against a bag of rows: their mean, their dot products with it, and the update of both."""

from simd cimport LANES, fold, load, opaque, splat, store, store_quad_sums, vec

cdef enum:
    SPAN = 7  # vectors of a row held in registers at once
    DOTS = 6  # rows multiplied at once


cdef struct Bag:
    # Either total = the mean of the rows; or in an update,
    # total = start + sum_i weights[i] * rows[i], and in the same pass sinks[i] += weights[i] * step.
    float** rows
    float** sinks
    const float* weights
    Py_ssize_t n_rows
    float* total
    const float* start
    const float* step


cdef inline void work_span(Bag bag, Py_ssize_t k, int span, bint is_update) noexcept nogil:
    cdef vec totals[SPAN]
    cdef vec steps[SPAN]
    cdef vec weight = splat(<float>1 / max(bag.n_rows, 1))
    cdef Py_ssize_t i, j
    cdef float* row
    cdef float* sink
    for j in range(span):
        totals[j] = load(bag.start + k + j * LANES) if is_update else splat(0)
        steps[j] = load(bag.step + k + j * LANES) if is_update else splat(0)
    for i in range(bag.n_rows):
        row = opaque(bag.rows[i] + k)
        if is_update:
            sink, weight = opaque(bag.sinks[i] + k), splat(bag.weights[i])
        for j in range(span):
            if is_update:
                totals[j] = totals[j] + weight * load(row + j * LANES)
                store(sink + j * LANES, load(sink + j * LANES) + weight * steps[j])
            else:
                totals[j] = totals[j] + load(row + j * LANES)
    for j in range(span):
        store(bag.total + k + j * LANES, totals[j] if is_update else totals[j] * weight)


cdef inline void work_bag(Bag bag, Py_ssize_t width, bint is_update) noexcept nogil:
    """Each length of span is spelt out, so that it is a constant."""
    cdef Py_ssize_t k = 0
    while width - k >= SPAN * LANES:
        work_span(bag, k, SPAN, is_update)
        k += SPAN * LANES
    if width - k >= 6 * LANES:
        work_span(bag, k, 6, is_update)
        k += 6 * LANES
    if width - k >= 4 * LANES:
        work_span(bag, k, 4, is_update)
        k += 4 * LANES
    if width - k >= 2 * LANES:
        work_span(bag, k, 2, is_update)
        k += 2 * LANES
    if k < width:
        work_span(bag, k, 1, is_update)


cdef inline void store_dots(float* dots, const vec* sums, int n) noexcept nogil:
    """Eight floats, of which the first `n` are the sums of these eight vectors' lanes."""
    cdef vec low = fold(fold(sums[0], sums[1]), fold(sums[2], sums[3])), pair = fold(sums[4], sums[5])
    store_quad_sums(dots, low, low if n <= 4 else fold(pair, pair if n <= 6 else fold(sums[6], sums[7])))


cdef inline void dot_some(float* dots, const float* vector, float** rows, int n_rows, Py_ssize_t width) noexcept nogil:
    cdef vec sums[8]
    cdef vec x
    cdef Py_ssize_t j, k
    for j in range(8):
        sums[j] = splat(0)
    for k from 0 <= k < width by LANES:
        x = load(vector + k)
        for j in range(n_rows):
            sums[j] = sums[j] + x * load(rows[j] + k)
    store_dots(dots, sums, n_rows)


cdef inline void dot_rows(
    float* dots, const float* vector, float** rows, Py_ssize_t n_rows, Py_ssize_t width
) noexcept nogil:
    """dots[i] = vector.rows[i]. Up to seven floats after them are overwritten."""
    cdef Py_ssize_t i = 0
    while n_rows - i >= DOTS:
        dot_some(dots + i, vector, rows + i, DOTS, width)
        i += DOTS
    if n_rows - i > 3:
        dot_some(dots + i, vector, rows + i, 3, width)
        i += 3
    if n_rows - i == 3:
        dot_some(dots + i, vector, rows + i, 3, width)
    elif n_rows - i == 2:
        dot_some(dots + i, vector, rows + i, 2, width)
    elif n_rows - i == 1:
        dot_some(dots + i, vector, rows + i, 1, width)
