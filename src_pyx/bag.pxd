"""One vector against a bag of rows: their dot products with it, and the update of both."""

from simd cimport LANES, fold, load, opaque, splat, store, store_quad_sums, vec

cdef enum:
    SPAN = 7  # vectors of a row held in registers at once
    DOTS = 6  # rows multiplied at once


cdef struct Bag:
    float** rows
    const float* weights
    Py_ssize_t n_rows


cdef inline Py_ssize_t update_spans(
    Bag bag, const float* vector, float* step, Py_ssize_t width, Py_ssize_t k, int span
) noexcept nogil:
    """From column `k` on, for as long as a span fits. Returns the next column."""
    cdef vec totals[SPAN]
    cdef vec x[SPAN]
    cdef vec weight, value
    cdef Py_ssize_t i, j
    cdef float* row
    while width - k >= span * LANES:
        for j in range(span):
            totals[j], x[j] = splat(0), load(vector + k + j * LANES)
        for i in range(bag.n_rows):
            row, weight = opaque(bag.rows[i] + k), splat(bag.weights[i])
            for j in range(span):
                value = load(row + j * LANES)
                totals[j] = totals[j] + weight * value
                store(row + j * LANES, value + weight * x[j])
        for j in range(span):
            store(step + k + j * LANES, totals[j])
        k += span * LANES
    return k


cdef inline void update_bag(Bag bag, const float* vector, float* step, Py_ssize_t width) noexcept nogil:
    """step = sum_i weights[i] * rows[i], and in the same pass rows[i] += weights[i] * vector."""
    cdef Py_ssize_t k = update_spans(bag, vector, step, width, 0, SPAN)
    k = update_spans(bag, vector, step, width, k, 6)
    k = update_spans(bag, vector, step, width, k, 4)
    k = update_spans(bag, vector, step, width, k, 2)
    update_spans(bag, vector, step, width, k, 1)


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
