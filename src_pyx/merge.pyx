"""The one row merge, for threads' private rows and for MPI ranks.

With d_t the change that replica t made to a row, the row moves by

    sum(d_t) * min(1, sum(|d_t|^2) / |sum(d_t)|^2)

which adds up unrelated changes and averages those that agree.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from intrinsics cimport has_bit, lowest_bit, prefetch_row
from simd cimport LANES, add_scaled, load, splat, store, sum_lanes, vec

import numpy as np


cdef inline void merge_row(
    float* row, const float** versions, Py_ssize_t n, float* total, Py_ssize_t width
) noexcept nogil:
    cdef vec before, change, summed, squares = splat(0), summed_squares = splat(0)
    cdef Py_ssize_t t, k
    if n == 1:
        memcpy(row, versions[0], width * sizeof(float))
        return
    for k from 0 <= k < width by LANES:
        before = load(row + k)
        summed = splat(0)
        for t in range(n):
            change = load(versions[t] + k) - before
            summed = summed + change
            squares = squares + change * change
        store(total + k, summed)
        summed_squares = summed_squares + summed * summed
    cdef float apart = sum_lanes(squares), together = sum_lanes(summed_squares)
    add_scaled(row, total, apart / together if together > apart else 1, width)


cdef void merge_block(
    float[:, ::1] weights, uint64_t[:, ::1] touched, const int32_t[:, ::1] slots, const float[:, :, ::1] copies,
    Py_ssize_t block, const float** versions, float* total,
) noexcept nogil:
    """Merge 64 rows, fetching each one's versions while the one before it is merged."""
    cdef Py_ssize_t t, row, n, n_replicas = touched.shape[0], width = weights.shape[1]
    cdef Py_ssize_t waiting_row = 0, n_waiting = 0
    cdef const float** waiting = versions + n_replicas
    cdef uint64_t pending = 0
    for t in range(n_replicas):
        pending |= touched[t, block]
    if pending == 0:
        return
    while pending:
        row = 64 * block + lowest_bit(pending)
        pending &= pending - 1
        prefetch_row(&weights[row, 0], width)
        n = 0
        for t in range(n_replicas):
            if has_bit(&touched[t, 0], row):
                versions[n] = &copies[t, slots[t, row], 0]
                prefetch_row(versions[n], width)
                n += 1
        if n_waiting:
            merge_row(&weights[waiting_row, 0], waiting, n_waiting, total, width)
        versions, waiting = waiting, versions
        waiting_row, n_waiting = row, n
    merge_row(&weights[waiting_row, 0], waiting, n_waiting, total, width)
    for t in range(n_replicas):
        touched[t, block] = 0


def merge_replicas(
    float[:, ::1] weights, const uint64_t[::1] private, uint64_t[:, ::1] touched,
    const int32_t[:, ::1] slots, const float[:, :, ::1] copies,
):
    """Merge every worker's copies into `weights`, and mark them untouched. Arrays as in `replica.pxd`."""
    cdef int n_workers = touched.shape[0]
    if copies.shape[2] != weights.shape[1] or weights.shape[1] % 16 or touched.shape[1] != private.shape[0]:
        raise ValueError("the replicas do not fit the weights")
    cdef size_t[:, ::1] versions = np.empty((n_workers, 2 * n_workers + 16), np.uintp)
    cdef float[:, ::1] totals = np.empty((n_workers, weights.shape[1] + 16), np.float32)
    cdef Py_ssize_t block
    for block in prange(private.shape[0], nogil=True, num_threads=n_workers, schedule="static", chunksize=1):
        if private[block]:
            merge_block(
                weights, touched, slots, copies, block, <const float**>&versions[threadid(), 0], &totals[threadid(), 0]
            )


def merge_versions(float[:, ::1] weights, const int32_t[::1] rows, const float[:, ::1] versions):
    """Merge versions[i] into weights[rows[i]], where a row may have many; return the distinct rows."""
    if versions.shape[0] != rows.shape[0] or versions.shape[1] != weights.shape[1] or weights.shape[1] % 16:
        raise ValueError("the versions do not fit the weights")
    cdef const int64_t[::1] order = np.argsort(rows, kind="stable").astype(np.int64)
    cdef size_t[::1] group = np.empty(rows.shape[0] + 1, np.uintp)
    cdef float[::1] total = np.empty(weights.shape[1], np.float32)
    cdef int32_t[::1] merged = np.empty(rows.shape[0], np.int32)
    cdef Py_ssize_t i, n = 0, n_merged = 0
    with nogil:
        for i in range(rows.shape[0]):
            group[n] = <size_t>&versions[order[i], 0]
            n += 1
            if i + 1 == rows.shape[0] or rows[order[i + 1]] != rows[order[i]]:
                merge_row(&weights[rows[order[i]], 0], <const float**>&group[0], n, &total[0], weights.shape[1])
                merged[n_merged] = rows[order[i]]
                n_merged += 1
                n = 0
    return np.asarray(merged)[:n_merged]


def changed_rows(const float[:, ::1] weights, const float[:, ::1] before, const int32_t[::1] rows):
    """Those of `rows` in which the two matrices differ."""
    if weights.shape[0] != before.shape[0] or weights.shape[1] != before.shape[1]:
        raise ValueError("the matrices differ in shape")
    cdef int32_t[::1] changed = np.empty(rows.shape[0], np.int32)
    cdef Py_ssize_t i, n = 0
    with nogil:
        for i in range(rows.shape[0]):
            changed[n] = rows[i]
            n += memcmp(&weights[rows[i], 0], &before[rows[i], 0], weights.shape[1] * sizeof(float)) != 0
    return np.asarray(changed)[:n]
