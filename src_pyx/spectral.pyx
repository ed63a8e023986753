"""The product of the words' positive PMI matrix, held as co-occurrence counts, with a dense matrix."""

from cython.parallel cimport prange
from libc.math cimport logf
from libc.stdint cimport int64_t

from counts cimport Count
from intrinsics cimport prefetch_row
from simd cimport add_scaled

from csg._kernels.arrays import aligned_zeros


cdef void multiply_row(
    const Count* counts, Py_ssize_t n, float own_scale, const float* scales, const float* dense, float* out,
    Py_ssize_t width,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float ratio
    for i in range(n):
        prefetch_row(dense + counts[min(i + 6, n - 1)].word * width, width)
        ratio = counts[i].weight * own_scale * scales[counts[i].word]
        if ratio > 1:
            add_scaled(out, dense + counts[i].word * width, logf(ratio), width)


def ppmi_product(
    const int64_t[::1] starts, const Count[::1] entries, const float[::1] scales, const float[:, ::1] dense,
    int n_workers,
):
    """M @ dense, where M[c, o] = max(0, log(n[c, o] * scales[c] * scales[o])). `dense` has whole vectors."""
    cdef Py_ssize_t row, n = dense.shape[0], width = dense.shape[1]
    if starts.shape[0] != n + 1 or scales.shape[0] != n or width % 16 or not 0 < starts[n] <= entries.shape[0]:
        raise ValueError("the counts do not fit the matrix")
    cdef const Count* counts = &entries[0]
    product = aligned_zeros(n, width)
    cdef float[:, ::1] out = product
    for row in prange(n, nogil=True, num_threads=n_workers, schedule="dynamic", chunksize=16):
        multiply_row(
            counts + starts[row], starts[row + 1] - starts[row], scales[row], &scales[0],
            &dense[0, 0], &out[row, 0], width,
        )
    return product
