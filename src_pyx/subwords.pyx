"""Sums over the rows of n-grams, and the step that hands the words' changes on to them.

A word's vector is the mean of its own row and the rows of its n-grams. Rows here have no padding.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from intrinsics cimport prefetch_row
from simd cimport add_scaled_unpadded, dot_product

import numpy as np

cdef enum:
    AHEAD = 12  # rows between one's prefetch and its use
    RUN = 128  # lists that a thread takes at once


cdef struct Lists:
    # List i is the `rows` at members[starts[i]:starts[i + 1]].
    const int64_t* starts
    const int32_t* members
    Py_ssize_t n_members
    const float* rows
    Py_ssize_t dim


cdef Lists make_lists(lists, Py_ssize_t n_lists, const float[:, ::1] rows) except *:
    cdef const int64_t[::1] starts = lists.starts
    cdef const int32_t[::1] members = lists.members
    if starts.shape[0] != n_lists + 1 or starts[n_lists] != members.shape[0] or lists.n_rows != rows.shape[0]:
        raise ValueError("the lists do not fit the rows")
    if members.shape[0] == 0:
        return Lists(&starts[0], NULL, 0, NULL, rows.shape[1])
    return Lists(&starts[0], &members[0], members.shape[0], &rows[0, 0], rows.shape[1])


cdef inline void add_list(float* total, const Lists* lists, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t j, dim = lists.dim
    for j in range(lists.starts[i], lists.starts[i + 1]):
        prefetch_row(lists.rows + lists.members[min(j + AHEAD, lists.n_members - 1)] * dim, dim + 15)
        add_scaled_unpadded(total, lists.rows + lists.members[j] * dim, 1, dim)


def add_lists(float[:, ::1] totals, lists, const float[:, ::1] rows, int n_workers):
    """Add the sum of each of the `lists` of `rows` to its row of `totals`."""
    if totals.shape[1] != rows.shape[1]:
        raise ValueError("the matrices differ in width")
    cdef Lists terms = make_lists(lists, totals.shape[0], rows)
    cdef Py_ssize_t i
    n_workers = min(n_workers, totals.shape[0] // RUN + 1)
    for i in prange(totals.shape[0], nogil=True, num_threads=n_workers, schedule="dynamic", chunksize=RUN):
        add_list(&totals[i, 0], &terms, i)


cdef inline void set_mean(float* vector, const float* own, const Lists* parts, Py_ssize_t i) noexcept nogil:
    """Rounded as in `Subwords.make_means`, so that the vector comes back from fastText's format unchanged."""
    cdef Py_ssize_t k
    cdef double share = 1.0 / (1 + parts.starts[i + 1] - parts.starts[i])
    memset(vector, 0, parts.dim * sizeof(float))
    add_list(vector, parts, i)
    for k in range(parts.dim):
        vector[k] = <float>((<double>own[k] + vector[k]) * share)


cdef inline void decay_row(float* row, const float* anchor, float decay, Py_ssize_t dim) noexcept nogil:
    """Towards `anchor`, or zero if that is NULL."""
    cdef Py_ssize_t k
    for k in range(dim):
        row[k] *= 1 - decay
    if anchor != NULL:
        add_scaled_unpadded(row, anchor, decay, dim)


cdef struct Common:
    const float* change  # the mean over the words that moved
    float n_words


cdef void move_ngram(
    float* row, const float* anchor, const Lists* changes, const float* squares, Common common, Py_ssize_t i,
    float* total, float damping, float decay,
) noexcept nogil:
    """The row gains the `common` change, and a damped sum of the rest of its words' changes. See `reference.spread`."""
    cdef Py_ssize_t j, n_moved = 0
    cdef float apart = 0
    for j in range(changes.starts[i], changes.starts[i + 1]):
        apart += squares[changes.members[j]]
        n_moved += squares[changes.members[j]] > 0
    if apart == 0:
        return
    prefetch_row(row, changes.dim + 15)
    memset(total, 0, changes.dim * sizeof(float))
    add_list(total, changes, i)
    cdef float together = dot_product(total, total, changes.dim) * min(<float>1, n_moved / common.n_words)
    add_scaled_unpadded(total, common.change, -n_moved, changes.dim)
    cdef float agreement = max(<float>0, max(together, dot_product(total, total, changes.dim)) / apart - 1)
    decay_row(row, anchor, decay, changes.dim)
    add_scaled_unpadded(row, common.change, 1, changes.dim)
    add_scaled_unpadded(row, total, 1 / min(1 + damping * agreement, <float>n_moved), changes.dim)


cdef object find_changes(const float[:, ::1] vectors, float[:, ::1] before, float[::1] squares, int n_workers):
    """Turn `before` into each word's change, with its squared length in `squares`. Returns the sum of the changes.

    Each run of words has its own sum, so that the rounding does not depend on the number of threads.
    """
    cdef Py_ssize_t run, i, k, n_words = before.shape[0], dim = before.shape[1]
    cdef float[:, ::1] sums = np.zeros((n_words // RUN + 1, dim), np.float32)
    for run in prange(sums.shape[0], nogil=True, num_threads=n_workers, schedule="static"):
        for i in range(run * RUN, min(run * RUN + RUN, n_words)):
            for k in range(dim):
                before[i, k] = vectors[i, k] - before[i, k]
            squares[i] = dot_product(&before[i, 0], &before[i, 0], dim)
            add_scaled_unpadded(&sums[run, 0], &before[i, 0], 1, dim)
    return np.sum(sums, axis=0)


def spread(
    float[:, ::1] vectors, float[:, ::1] own, float[:, ::1] before, float[:, ::1] ngrams, of_words, of_ngrams,
    const uint8_t[::1] held, const float[:, ::1] anchors, float damping, float decay, int n_workers,
):
    """Add the change in each word's vector to its own row and to its n-grams' rows, and make the vector their mean.

    vectors: padded. before: the vectors after the last call. held: the words whose vectors stay as they are.
    of_words, of_ngrams: each word's n-grams, and each n-gram's words.
    A row that moves first goes a share `decay` of the way to its anchor. anchors: the own rows' and then the
    n-grams', or None for zeros.
    """
    cdef Py_ssize_t i, n_words = vectors.shape[0], dim = ngrams.shape[1]
    if (
        not own.shape[0] == before.shape[0] == held.shape[0] == n_words
        or not own.shape[1] == before.shape[1] == dim <= vectors.shape[1]
        or anchors is not None and (anchors.shape[0] != n_words + ngrams.shape[0] or anchors.shape[1] != dim)
    ):
        raise ValueError("the matrices do not fit together")
    cdef Lists parts = make_lists(of_words, n_words, ngrams), changes = make_lists(of_ngrams, ngrams.shape[0], before)
    cdef const float* first_anchor = NULL
    if anchors is not None:
        first_anchor = &anchors[0, 0]
    cdef float[::1] squares = np.empty(n_words, np.float32)
    n_workers = min(n_workers, n_words // (4 * RUN) + 1)
    cdef float[:, ::1] totals = np.empty((n_workers, dim + 32), np.float32)
    total_change, n_moved = find_changes(vectors, before, squares, n_workers), max(1, int(np.count_nonzero(squares)))
    cdef const float[::1] mean_change = total_change / n_moved
    cdef Common common = Common(&mean_change[0], n_moved)
    for i in prange(ngrams.shape[0], nogil=True, num_threads=n_workers, schedule="dynamic", chunksize=RUN):
        move_ngram(
            &ngrams[i, 0], first_anchor + (n_words + i) * dim if first_anchor else NULL, &changes, &squares[0],
            common, i, &totals[threadid(), 0], damping, decay,
        )
    for i in prange(n_words, nogil=True, num_threads=n_workers, schedule="dynamic", chunksize=RUN):
        if not held[i]:
            if squares[i] > 0:
                decay_row(&own[i, 0], first_anchor + i * dim if first_anchor else NULL, decay, dim)
                add_scaled_unpadded(&own[i, 0], &before[i, 0], 1, dim)
            set_mean(&vectors[i, 0], &own[i, 0], &parts, i)
        memcpy(&before[i, 0], &vectors[i, 0], dim * sizeof(float))
