"""The best few rows of a search, in a heap. Of equal scores, the earlier row is the better."""

from libc.stdint cimport int64_t


cdef inline bint ranks_below(float score, int64_t row, float other_score, int64_t other_row) noexcept nogil:
    return score < other_score or (score == other_score and row > other_row)


cdef inline void replace_worst(float* scores, int64_t* rows, Py_ssize_t n, float score, int64_t row) noexcept nogil:
    """Put an entry into a heap of n, in place of the worst, which is kept first."""
    cdef Py_ssize_t at = 0, child = 1
    while child < n:
        if child + 1 < n and ranks_below(scores[child + 1], rows[child + 1], scores[child], rows[child]):
            child += 1
        if not ranks_below(scores[child], rows[child], score, row):
            break
        scores[at], rows[at] = scores[child], rows[child]
        at, child = child, 2 * child + 1
    scores[at], rows[at] = score, row
