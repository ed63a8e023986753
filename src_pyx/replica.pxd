"""One worker's view of the weights: shared rows, and its own copies of the private ones."""

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from intrinsics cimport has_bit, set_bit


cdef struct Replica:
    float* shared
    Py_ssize_t stride
    const uint64_t* private  # the rows that workers copy; NULL for none
    uint64_t* touched  # the rows that this worker has copied since the last merge
    int32_t* slots  # for each of those, its place in `copies`
    float* copies
    Py_ssize_t n_copies


cdef inline float* find_row(Replica* replica, Py_ssize_t row) noexcept nogil:
    """Where this worker reads and writes `row`. A private row is copied when first asked for."""
    cdef float* shared = replica.shared + row * replica.stride
    if replica.private == NULL or not has_bit(replica.private, row):
        return shared
    if not has_bit(replica.touched, row):
        set_bit(replica.touched, row)
        replica.slots[row] = replica.n_copies
        memcpy(replica.copies + replica.n_copies * replica.stride, shared, replica.stride * sizeof(float))
        replica.n_copies += 1
    return replica.copies + replica.slots[row] * replica.stride
