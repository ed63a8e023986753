"""The records of a word2vec binary file: a key, a space, the floats, and perhaps a line feed.

Nothing marks the end of a key that itself holds a space, but floats read from the wrong place show it.
"""

from libc.math cimport fabsf
from libc.stdint cimport uint8_t
from libc.string cimport memchr, memcpy

cdef enum:
    KEY_TAIL = 256  # the most bytes of a key after its first space
    EVIDENCE = 5  # fewer floats are plausible by chance too often


cdef Py_ssize_t count_plausible(const char* at, Py_ssize_t size) noexcept:
    """How many of these floats differ from the one before, or -1 if any could not be a trained one.

    Shifted floats have random exponents, and text that ends in a space gives about 1e-19.
    """
    cdef float value, before = 0
    cdef Py_ssize_t i, n = 0
    for i in range(0, size, 4):
        memcpy(&value, at + i, 4)
        if value != 0 and not 1e-15 < fabsf(value) < 1e6:
            return -1
        n += value != before and value != 0
        before = value
    return n


cdef const char* key_end(
    const char* space, const char* stop, Py_ssize_t size, bint in_lines, const char* last_row
) noexcept:
    """The first `space`, or a later one if the floats fit only there.

    in_lines: whether the last record had a line feed. last_row: its floats, or NULL.
    """
    cdef const char* other = space + 1
    cdef bint ends_line = space[1 + size] == c"\n"  # a bytes object has a NUL after its end
    cdef Py_ssize_t needed
    while other < min(space + KEY_TAIL, stop - size) and <uint8_t>other[0] >= c" ":
        if other[0] == c" ":
            if in_lines and not ends_line and other[1 + size] == c"\n":
                return other
            needed = 1 if last_row != NULL and count_plausible(last_row, size) == size // 4 else EVIDENCE
            if ends_line and other[1 + size] != c"\n":
                needed = 2 * EVIDENCE
            if count_plausible(space + 1, size) < 0 and count_plausible(other + 1, size) >= needed:
                return other
        other += 1
    return space


def read_records(bytes data, uint8_t[:, ::1] rows, bint is_last):
    """Copy the whole records at the start of `data` into `rows`, until either runs out.

    Returns their keys, as bytes, and the number of bytes used. Unless the data `is_last`, some is left to look ahead.
    """
    cdef const char* start = data
    cdef const char* stop = start + len(data)
    cdef const char* at = start
    cdef const char* space
    cdef Py_ssize_t row, size = rows.shape[1]
    cdef list keys = []
    for row in range(rows.shape[0]):
        space = <const char*>memchr(at, c" ", stop - at)
        if space == NULL or stop - space <= size + (0 if is_last else KEY_TAIL + 1):
            break
        space = key_end(space, stop, size, at[0] == c"\n", at - size if row else NULL)
        while at[0] == c"\n":
            at += 1
        keys.append(at[:space - at])
        memcpy(&rows[row, 0], space + 1, size)
        at = space + 1 + size
    return keys, at - start
