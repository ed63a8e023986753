"""One worker's view of the weights: shared rows, and its own copies of the private ones."""

from libc.stdint cimport int32_t, uint64_t

from intrinsics cimport has_bit, prefetch_row, set_bit
from simd cimport LANES, load, store

cdef enum:
    COPY_LAG = 8  # rows between one's prefetch and its copy


cdef struct Replica:
    float* shared
    Py_ssize_t stride
    const uint64_t* private  # the rows that workers copy; NULL for none
    uint64_t* touched  # the rows that this worker has asked for since the last merge
    int32_t* slots  # for each of those, its place in `copies`
    float* copies
    Py_ssize_t n_slots
    Py_ssize_t n_copies  # the slots that are filled
    const float* sources[COPY_LAG]  # of the rest


cdef inline void make_copies(Replica* replica, Py_ssize_t lag) noexcept nogil:
    """Fill all but the last `lag` slots."""
    cdef const float* source
    cdef float* copy
    cdef Py_ssize_t k
    while replica.n_copies + lag < replica.n_slots:
        source, copy = replica.sources[replica.n_copies % COPY_LAG], replica.copies + replica.n_copies * replica.stride
        for k from 0 <= k < replica.stride by LANES:
            store(copy + k, load(source + k))
        replica.n_copies += 1


cdef inline float* place_row(Replica* replica, Py_ssize_t row) noexcept nogil:
    """Where this worker reads and writes `row`, after the next `make_copies`."""
    cdef float* shared = replica.shared + row * replica.stride
    if replica.private == NULL:
        return shared
    cdef Py_ssize_t is_private = has_bit(replica.private, row)
    if is_private > has_bit(replica.touched, row):
        set_bit(replica.touched, row)
        prefetch_row(shared, replica.stride)
        make_copies(replica, COPY_LAG - 1)
        replica.slots[row], replica.sources[replica.n_slots % COPY_LAG] = replica.n_slots, shared
        replica.n_slots += 1
    # By masks, since a branch on whether a word is frequent would often be missed.
    cdef float* copy = replica.copies + replica.slots[row & -is_private] * replica.stride
    return <float*>(<size_t>shared ^ ((<size_t>shared ^ <size_t>copy) & -is_private))
