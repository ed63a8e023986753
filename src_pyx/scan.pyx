"""Exact nearest neighbours of one query, which is bound by memory.

A sketch holds each unit row in 8 bits, with the length of its rounding error. That bounds the row's cosine, so most
rows are ruled out by reading a quarter of the bytes. The rest are scored in full, as they would be with no sketch.
"""

from cython.parallel cimport prange
from libc.math cimport rintf, sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t

from heap cimport replace_worst
from simd cimport LANES, dot_product, load, splat, store, vabs, vec, vmax

import numpy as np

cdef enum:
    GROUP = 32  # codes: a row has a whole number of these
    ROWS = 4  # multiplied at once
    QUERY_SCALE = 32767  # of a unit query, with which no sum of WIDEST_SKETCH products overflows

WIDEST_SKETCH = 2**16


cdef void sketch_row(
    const float* row, float scale, Py_ssize_t dim, int8_t* codes, float* step_and_error, float* errors
) noexcept nogil:
    cdef Py_ssize_t k
    cdef float code, peak = 0
    cdef vec peaks = splat(0)
    for k from 0 <= k <= dim - LANES by LANES:
        peaks = vmax(peaks, vabs(load(row + k)))
    store(errors, peaks)
    for k in range(min(dim, <Py_ssize_t>LANES)):
        peak = max(peak, errors[k], abs(row[dim - 1 - k]))
    peak *= scale
    cdef float step = peak / 127, per_step = 127 / peak if peak > 0 else 0
    for k in range(dim):
        code = rintf(row[k] * scale * per_step)
        codes[k], errors[k] = <int8_t>code, row[k] * scale - code * step
    step_and_error[0], step_and_error[1] = step / QUERY_SCALE, sqrtf(dot_product(errors, errors, dim))


def sketch(const float[:, ::1] matrix, const float[::1] scales, int n_workers):
    """(codes, measures) of the rows times their `scales`, which make them unit vectors or zeros."""
    cdef Py_ssize_t row, n = matrix.shape[0], dim = matrix.shape[1]
    cdef int8_t[:, ::1] codes = np.zeros((n + ROWS, (dim + GROUP - 1) // GROUP * GROUP), np.int8)
    cdef float[:, ::1] measures = np.zeros((n, 2), np.float32), errors = np.zeros((n_workers, dim + 32), np.float32)
    cdef int w
    if scales.shape[0] != n:
        raise ValueError("each row needs a scale")
    for w in prange(n_workers, nogil=True, num_threads=n_workers):
        for row in range(n * w // n_workers, n * (w + 1) // n_workers):
            sketch_row(&matrix[row, 0], scales[row], dim, &codes[row, 0], &measures[row, 0], &errors[w, 0])
    return np.asarray(codes), np.asarray(measures)


cdef struct Scan:
    const float* matrix
    const float* scales
    const float* query
    Py_ssize_t dim
    Py_ssize_t topn
    const int8_t* codes  # NULL with no sketch
    const float* measures
    const int16_t* query_codes
    Py_ssize_t pitch
    float slack  # the most that the query's rounding, and float32's, can move a cosine


cdef inline void offer(const Scan* scan, Py_ssize_t row, float* scores, int64_t* rows) noexcept nogil:
    cdef float score = dot_product(scan.matrix + row * scan.dim, scan.query, scan.dim) * scan.scales[row]
    if score > scores[0]:
        replace_worst(scores, rows, scan.topn, score, row)


cdef void scan_rows(const Scan* scan, Py_ssize_t start, Py_ssize_t stop, float* scores, int64_t* rows) noexcept nogil:
    cdef Py_ssize_t first, row, k, pitch = scan.pitch // GROUP * GROUP
    cdef const int16_t* query = scan.query_codes
    cdef const int8_t* codes
    cdef int32_t a, b, c, d
    cdef int32_t sums[ROWS]
    if scan.codes == NULL:
        for row in range(start, stop):
            offer(scan, row, scores, rows)
        return
    for first from start <= first < stop by ROWS:
        codes, a, b, c, d = scan.codes + first * pitch, 0, 0, 0, 0
        for k in range(pitch):  # compilers turn this into 16-bit multiply-adds
            a += codes[k] * query[k]
            b += codes[pitch + k] * query[k]
            c += codes[2 * pitch + k] * query[k]
            d += codes[3 * pitch + k] * query[k]
        sums[0], sums[1], sums[2], sums[3] = a, b, c, d
        for row in range(first, min(first + ROWS, stop)):
            if sums[row - first] * scan.measures[2 * row] + scan.measures[2 * row + 1] + scan.slack >= scores[0]:
                offer(scan, row, scores, rows)


def nearest(
    const float[:, ::1] matrix, const float[::1] scales, const float[::1] query, Py_ssize_t topn, int n_workers,
    sketched=None,
):
    """The `topn` rows with the greatest scales[row] * matrix[row].query, for a unit query: (rows, scores), best first.

    sketched: the `sketch` of a matrix that starts with these rows.
    """
    cdef Py_ssize_t n = matrix.shape[0], dim = matrix.shape[1]
    cdef const int8_t[:, ::1] codes
    cdef const float[:, ::1] measures
    cdef int16_t[::1] query_codes
    cdef int w
    if scales.shape[0] != n or query.shape[0] != dim or not 0 < topn <= n:
        raise ValueError("the query does not fit the matrix")
    cdef Scan scan = Scan(&matrix[0, 0], &scales[0], &query[0], dim, topn, NULL, NULL, NULL, 0, 0)
    if sketched is not None:
        codes, measures = sketched
        if codes.shape[0] < n + ROWS or measures.shape[0] < n or not 0 <= codes.shape[1] - dim < GROUP:
            raise ValueError("the sketch does not fit the matrix")
        query_codes = np.zeros(codes.shape[1], np.int16)
        for w in range(dim):
            query_codes[w] = <int16_t>rintf(query[w] * QUERY_SCALE)
        scan.codes, scan.measures, scan.query_codes = &codes[0, 0], &measures[0, 0], &query_codes[0]
        # The query is off by at most sqrt(dim) half steps, and a rounded row is at most 2.01 long.
        scan.pitch, scan.slack = codes.shape[1], 1.01 * sqrtf(dim) / QUERY_SCALE + (dim + 8) * 2.0**-22
    cdef float[:, ::1] scores = np.full((n_workers, topn + 16), -np.inf, np.float32)
    cdef int64_t[:, ::1] rows = np.full((n_workers, topn + 16), -1, np.int64)
    for w in prange(n_workers, nogil=True, num_threads=n_workers):
        scan_rows(&scan, n * w // n_workers, n * (w + 1) // n_workers, &scores[w, 0], &rows[w, 0])
    found, cosines = np.asarray(rows).ravel(), np.asarray(scores).ravel()
    order = np.lexsort((found, -cosines))[:topn]
    return found[order], cosines[order]
