"""The records of a word2vec binary file: a key, a space, the floats, and perhaps a line feed."""

from libc.stdint cimport uint8_t
from libc.string cimport memchr, memcpy


def read_records(bytes data, uint8_t[:, ::1] rows):
    """Copy the whole records at the start of `data` into `rows`, until either runs out.

    Returns their keys, as bytes, and the number of bytes used.
    """
    cdef const char* start = data
    cdef const char* stop = start + len(data)
    cdef const char* at = start
    cdef const char* space
    cdef Py_ssize_t row, size = rows.shape[1]
    cdef list keys = []
    for row in range(rows.shape[0]):
        space = <const char*>memchr(at, c" ", stop - at)
        if space == NULL or stop - space <= size:
            break
        while at[0] == c"\n":
            at += 1
        keys.append(at[:space - at])
        memcpy(&rows[row, 0], space + 1, size)
        at = space + 1 + size
    return keys, at - start
