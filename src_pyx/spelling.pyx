"""A quick sieve for the words that could be within a few edits of another."""

from cpython.list cimport PyList_GetItem
from libc.stdint cimport uint32_t, uint64_t

from intrinsics cimport prefetch

import numpy as np

cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    uint32_t* PyUnicode_AsUCS4(object text, uint32_t* buffer, Py_ssize_t room, bint with_null) except NULL


cdef struct Letters:
    # Copied out in one call, since the stable ABI would take a call for each.
    uint32_t* characters
    Py_ssize_t length
    uint64_t bits  # the places that they have


cdef inline int place_of(uint32_t character) noexcept nogil:
    """One of 64, the same for both cases of an ASCII letter. Characters that share one only let more words through."""
    return (character & 31) | (character >> 1 & 32)


cdef inline Letters letters_of(object word, Py_ssize_t length, uint32_t* buffer) except *:
    cdef Letters letters = Letters(PyUnicode_AsUCS4(word, buffer, length, False), length, 0)
    cdef Py_ssize_t i
    for i in range(length):
        letters.bits |= (<uint64_t>1) << place_of(buffer[i])
    return letters


cdef inline bint has_at_most(uint64_t bits, int n) noexcept nogil:
    for _ in range(n):
        bits &= bits - 1
    return bits == 0


cdef inline Py_ssize_t count_shared(Letters word, Letters other) noexcept:
    """The most characters that the two can have in common, in any order, and in either case for ASCII."""
    cdef Py_ssize_t left[64]
    cdef Py_ssize_t i, shared = 0
    for i in range(other.length):
        left[place_of(other.characters[i])] = 0
    for i in range(word.length):
        left[place_of(word.characters[i])] = 0
    for i in range(word.length):
        left[place_of(word.characters[i])] += 1
    for i in range(other.length):
        shared += left[place_of(other.characters[i])] > 0
        left[place_of(other.characters[i])] -= 1
    return shared


def sieve(str word, list words, int most_edits):
    """{place: spelling} of the `words`, str or int, that neither their length nor their characters rule out.

    An edit changes the length by at most one, brings in at most one character, and takes out at most one.
    """
    cdef uint32_t[:, ::1] buffers = np.empty((2, len(word) + most_edits + 11), np.uint32)
    cdef Letters own = letters_of(word, len(word), &buffers[0, 0])
    cdef Letters other = letters_of("-0123456789", 11, &buffers[1, 0])
    cdef bint may_be_number = has_at_most(own.bits & ~other.bits, most_edits)
    cdef Py_ssize_t place, length, n_words = len(words)
    cdef char* ahead
    found = {}
    for place in range(n_words):
        # The words of a large vocabulary lie all over memory.
        ahead = <char*>PyList_GetItem(words, min(place + 24, n_words - 1))
        prefetch(ahead)
        prefetch(ahead + 63)
        spelling = <object>PyList_GetItem(words, place)
        if type(spelling) is not str:
            if not may_be_number and not isinstance(spelling, str):
                continue
            spelling = str(spelling)
        length = PyUnicode_GetLength(spelling)
        if abs(length - own.length) <= most_edits:
            other = letters_of(spelling, length, &buffers[1, 0])
            if has_at_most(other.bits & ~own.bits, most_edits) & has_at_most(own.bits & ~other.bits, most_edits):
                if max(length, own.length) - count_shared(own, other) <= most_edits:
                    found[place] = spelling
    return found
