"""An entry of a sparse row of counts. Its NumPy dtype is `arrays.COUNT`."""

from libc.stdint cimport int32_t


cdef struct Count:
    int32_t word
    float weight
