"""Exact nearest neighbours by cosine, with the choice of the best fused into the product's tiles."""

from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from heap cimport replace_worst
from matmul cimport Product, multiply, spread_stride
from simd cimport LANES, load, splat, store, vmax, whole_vectors

import numpy as np

from csg._kernels.arrays import aligned_zeros

cdef enum:
    TILE_ROWS = 48
    TILE_QUERIES = 256


cdef void search_block(
    const float[:, ::1] matrix, const float[::1] scales, const float[:, ::1] queries, Py_ssize_t first_query,
    Py_ssize_t n_queries, float[:, ::1] scores, int64_t[:, ::1] rows, float* scratch,
) noexcept nogil:
    cdef Py_ssize_t dim = matrix.shape[1], pitch = spread_stride(TILE_QUERIES), columns = whole_vectors(n_queries)
    cdef float* peaks = scratch
    cdef float* tile = peaks + pitch
    cdef float* queries_t = tile + TILE_ROWS * pitch
    cdef float* best
    cdef Py_ssize_t first, n_rows, q, k, row
    cdef float score
    for q in range(n_queries):
        for k in range(dim):
            queries_t[k * pitch + q] = queries[first_query + q, k]
    for first from 0 <= first < matrix.shape[0] by TILE_ROWS:
        n_rows = min(<Py_ssize_t>TILE_ROWS, matrix.shape[0] - first)
        multiply(Product(&matrix[first, 0], dim, 1, queries_t, pitch, tile, pitch, dim, False), n_rows, columns, False)
        for q from 0 <= q < columns by LANES:
            store(peaks + q, splat(-INFINITY))
        for row in range(n_rows):
            score = scales[first + row]
            for q from 0 <= q < columns by LANES:
                store(peaks + q, vmax(load(tile + row * pitch + q) * splat(score), load(peaks + q)))
        for q in range(n_queries):
            best = &scores[first_query + q, 0]
            if peaks[q] > best[0]:
                for row in range(n_rows):
                    score = tile[row * pitch + q] * scales[first + row]
                    if score > best[0]:
                        replace_worst(best, &rows[first_query + q, 0], scores.shape[1], score, first + row)


cdef tuple best_first(rows, scores):
    order = np.lexsort((rows, -scores))
    return np.take_along_axis(rows, order, -1), np.take_along_axis(scores, order, -1)


def nearest(
    const float[:, ::1] matrix, const float[::1] scales, const float[:, ::1] queries, Py_ssize_t topn, int n_workers
):
    """For each query, the `topn` rows with the greatest scales[row] * matrix[row].query: (rows, scores), best first."""
    if scales.shape[0] != matrix.shape[0] or queries.shape[1] != matrix.shape[1] or not 0 < topn <= matrix.shape[0]:
        raise ValueError("the queries do not fit the matrix")
    cdef Py_ssize_t block, n = queries.shape[0]
    cdef Py_ssize_t size = min(<Py_ssize_t>TILE_QUERIES, whole_vectors(n // n_workers + 1))
    cdef float[:, ::1] scores = np.full((n, topn), -np.inf, np.float32)
    cdef int64_t[:, ::1] rows = np.full((n, topn), -1, np.int64)
    cdef Py_ssize_t scratch_size = (1 + TILE_ROWS + matrix.shape[1]) * spread_stride(TILE_QUERIES)
    cdef float[:, ::1] scratch = aligned_zeros(n_workers, scratch_size)
    for block in prange((n + size - 1) // size, nogil=True, num_threads=n_workers, schedule="dynamic"):
        search_block(
            matrix, scales, queries, block * size, min(size, n - block * size), scores, rows, &scratch[threadid(), 0]
        )
    return best_first(np.asarray(rows), np.asarray(scores))


def greatest(const float[::1] values, Py_ssize_t topn):
    """The places of the `topn` greatest values, and those values, best first."""
    if not 0 < topn <= values.shape[0]:
        raise ValueError("topn is out of range")
    cdef float[::1] scores = np.full(topn, -np.inf, np.float32)
    cdef int64_t[::1] rows = np.full(topn, -1, np.int64)
    cdef Py_ssize_t row
    with nogil:
        for row in range(values.shape[0]):
            if values[row] > scores[0]:
                replace_worst(&scores[0], &rows[0], topn, values[row], row)
    return best_first(np.asarray(rows), np.asarray(scores))
