"""Stripping punctuation from the edges of tokens."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

import numpy as np

cdef enum:
    AT_START = 1
    AT_END = 2
    ASKED = 4


cdef class Edges:
    """Where each character is stripped. `judge` is asked once for each, and returns (at the start, at the end)."""

    cdef uint8_t[::1] answers
    cdef object judge

    def __init__(self, judge):
        self.answers, self.judge = np.zeros(0x200000, np.uint8), judge

    cdef inline int of(self, const uint8_t* character, Py_ssize_t size) except -1:
        cdef uint32_t code = character[0] if size == 1 else character[0] & (0x7F >> size)
        cdef Py_ssize_t i
        for i in range(1, size):
            code = (code << 6) | (character[i] & 0x3F)
        if not self.answers[code]:
            at_start, at_end = self.judge(chr(code))
            self.answers[code] = ASKED + AT_START * at_start + AT_END * at_end
        return self.answers[code]


cdef inline bint starts_number(const uint8_t* at, Py_ssize_t size) noexcept:
    """As in -5 and .5"""
    return size > 1 and at[0] in b"-." and c"0" <= at[1] <= c"9"


def strip_keys(const uint8_t[::1] text, const int64_t[::1] offsets, Edges edges):
    """The (starts, stops) in `text` of what is left of each key. Keys are UTF-8, or integers, which stay whole."""
    cdef int64_t[::1] starts = np.array(offsets[:offsets.shape[0] - 1]), stops = np.array(offsets[1:])
    cdef Py_ssize_t i, size, start, stop
    for i in range(starts.shape[0]):
        start, stop = starts[i], stops[i]
        if start == stop or text[start] == 0xFF:
            continue
        while start < stop:
            size = 1
            while size < 4 and stop - size > start and text[stop - size] & 0xC0 == 0x80:
                size += 1
            if not edges.of(&text[stop - size], size) & AT_END:
                break
            stop -= size
        # A dot after a dot, or a dash after a dash, is no part of a number.
        while start < stop and not (
            starts_number(&text[start], stop - start) and (start == starts[i] or text[start - 1] != text[start])
        ):
            size = min(1 + (text[start] >= 0xC0) + (text[start] >= 0xE0) + (text[start] >= 0xF0), stop - start)
            if not edges.of(&text[start], size) & AT_START:
                break
            start += size
        starts[i], stops[i] = start, stop
    return np.asarray(starts), np.asarray(stops)
