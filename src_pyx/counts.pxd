"""An entry of a sparse row of counts. NumPy holds these as (n, 2) int32."""

from libc.stdint cimport int32_t


cdef struct Count:
    int32_t word
    float weight
