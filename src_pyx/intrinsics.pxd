"""Compiler built-ins (GCC and Clang), and the bit sets made from them."""

from libc.stdint cimport int64_t, uint64_t

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)
    int lowest_bit "__builtin_ctzll"(uint64_t word)
    int count_bits "__builtin_popcountll"(uint64_t word)
    int64_t fetch_and_add "__sync_fetch_and_add"(int64_t* counter, int64_t step)


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(0, width, 16):
        prefetch(row + k)


cdef inline bint has_bit(const uint64_t* bits, Py_ssize_t index) noexcept nogil:
    return (bits[index >> 6] >> (index & 63)) & 1


cdef inline void set_bit(uint64_t* bits, Py_ssize_t index) noexcept nogil:
    bits[index >> 6] |= (<uint64_t>1) << (index & 63)
