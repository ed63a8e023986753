"""A loop of nothing but multiply-adds: the speed that the other kernels are measured against."""

from cython.parallel cimport prange

from simd cimport LANES, splat, sum_lanes, vec


cdef float spin(Py_ssize_t n_steps, float factor) noexcept nogil:
    cdef vec chains[12]
    cdef Py_ssize_t _, i
    for i in range(12):
        chains[i] = splat(i)
    for _ in range(n_steps):
        for i in range(12):
            chains[i] = chains[i] * splat(factor) + splat(1)
    for i in range(1, 12):
        chains[0] = chains[0] + chains[i]
    return sum_lanes(chains[0])


def multiply_adds(Py_ssize_t n_steps, int n_workers, float factor=0.5):
    """Run the loop on each worker; return the floating-point operations done, and their result."""
    cdef double result = 0
    cdef int _
    for _ in prange(n_workers, nogil=True, num_threads=n_workers, schedule="static"):
        result += spin(n_steps, factor)
    return 2 * 12 * LANES * n_steps * n_workers, result
