"""Cutting tokens at dashes, and stripping punctuation from their edges."""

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


cdef (Py_ssize_t, Py_ssize_t) strip(const uint8_t* text, Py_ssize_t start, Py_ssize_t stop, Edges edges) except *:
    cdef Py_ssize_t size, first = start
    while start < stop:
        size = 1
        while size < 4 and stop - size > start and text[stop - size] & 0xC0 == 0x80:
            size += 1
        if not edges.of(&text[stop - size], size) & AT_END:
            break
        stop -= size
    # A dot after a dot, or a dash after a dash, is no part of a number.
    while start < stop and not (
        starts_number(&text[start], stop - start) and (start == first or text[start - 1] != text[start])
    ):
        size = min(1 + (text[start] >= 0xC0) + (text[start] >= 0xE0) + (text[start] >= 0xF0), stop - start)
        if not edges.of(&text[start], size) & AT_START:
            break
        start += size
    return start, stop


cdef inline Py_ssize_t dash_end(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop) noexcept:
    """Just past the next em dash, or run of hyphens, that follows some of the token; or else `stop`."""
    for at in range(at + 2, stop - 1):
        if text[at] == c"-" and text[at - 1] == c"-" and text[at + 1] != c"-":
            return at + 1
        if text[at] == 0x94 and text[at - 1] == 0x80 and text[at - 2] == 0xE2:
            return at + 1
    return stop


def strip_keys(const uint8_t[::1] text, const int64_t[::1] offsets, Edges edges):
    """What is left of the keys, as (firsts, starts, stops) for `Encoder.encode_ids`. Integers stay whole."""
    cdef Py_ssize_t i, at, stop, n = 0, n_keys = offsets.shape[0] - 1, room = n_keys + text.shape[0] // 2 + 1
    cdef int64_t[::1] firsts = np.zeros(n_keys + 1, np.int64), starts = np.empty(room, np.int64)
    cdef int64_t[::1] stops = np.empty(room, np.int64)
    for i in range(n_keys):
        at = offsets[i]
        while at < offsets[i + 1]:
            if text[offsets[i]] == 0xFF:
                starts[n] = at
                stops[n] = stop = offsets[i + 1]
            else:
                stop = dash_end(&text[0], at, offsets[i + 1])
                starts[n], stops[n] = strip(&text[0], at, stop, edges)
            n += starts[n] < stops[n]
            at = stop
        firsts[i + 1] = n
    return np.asarray(firsts), np.asarray(starts)[:n], np.asarray(stops)[:n]
