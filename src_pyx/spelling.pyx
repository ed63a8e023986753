"""A quick sieve for the words that could be within a few edits of another."""

from cpython.list cimport PyList_GetItem
from libc.stdint cimport uint64_t

from intrinsics cimport prefetch


cdef inline int place_of(Py_UCS4 character) noexcept nogil:
    """One of 64, the same for both cases of an ASCII letter. Characters that share one only let more words through."""
    return (<unsigned>character & 31) | (<unsigned>character >> 1 & 32)


cdef inline uint64_t character_bits(str word):
    cdef uint64_t bits = 0
    cdef Py_UCS4 character
    for character in word:
        bits |= (<uint64_t>1) << place_of(character)
    return bits


cdef inline bint has_at_most(uint64_t bits, int n) noexcept nogil:
    for _ in range(n):
        bits &= bits - 1
    return bits == 0


cdef inline Py_ssize_t count_shared(str word, str other) noexcept:
    """The most characters that the two can have in common, in any order, and in either case for ASCII."""
    cdef Py_ssize_t left[64]
    cdef Py_ssize_t shared = 0
    cdef Py_UCS4 character
    for character in other:
        left[place_of(character)] = 0
    for character in word:
        left[place_of(character)] = 0
    for character in word:
        left[place_of(character)] += 1
    for character in other:
        shared += left[place_of(character)] > 0
        left[place_of(character)] -= 1
    return shared


def sieve(str word, list words, int most_edits):
    """{place: spelling} of the `words`, str or int, that neither their length nor their characters rule out.

    An edit changes the length by at most one, brings in at most one character, and takes out at most one.
    """
    cdef uint64_t bits, own = character_bits(word)
    cdef bint may_be_number = has_at_most(own & ~character_bits("-0123456789"), most_edits)
    cdef Py_ssize_t place, length = len(word)
    cdef str spelling
    cdef char* ahead
    found = {}
    for place, other in enumerate(words):
        # The words of a large vocabulary lie all over memory.
        ahead = <char*>PyList_GetItem(words, min(place + 24, len(words) - 1))
        prefetch(ahead)
        prefetch(ahead + 63)
        if not may_be_number and not isinstance(other, str):
            continue
        spelling = other if type(other) is str else str(other)
        if abs(len(spelling) - length) <= most_edits:
            bits = character_bits(spelling)
            if has_at_most(bits & ~own, most_edits) & has_at_most(own & ~bits, most_edits):
                if max(len(spelling), length) - count_shared(word, spelling) <= most_edits:
                    found[place] = spelling
    return found
