"""Finding and joining phrases among ids.

A candidate is a word, any connectors after it, and the next word. It is known by a 64-bit hash of its tokens' bytes
with some glue between them. The hash is a polynomial, so it follows from those of the tokens.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from draws cimport END
from intrinsics cimport prefetch
from table cimport mix

import numpy as np

cdef uint64_t BASE = 0x9E3779B97F4A7C15ULL

cdef enum:
    AHEAD = 16


cdef inline uint64_t finish(uint64_t polynomial) noexcept nogil:
    """Evenly spread, and never 0, which stands for no candidate."""
    return mix(polynomial) | 1


def hash_keys(const uint8_t[::1] text, const int64_t[::1] offsets):
    """Each key's hash; and its polynomial with BASE to the power of its length, for `candidates`."""
    cdef uint64_t[::1] hashes = np.empty(offsets.shape[0] - 1, np.uint64)
    cdef uint64_t[:, ::1] terms = np.empty((hashes.shape[0], 2), np.uint64)
    cdef uint64_t polynomial, power
    cdef Py_ssize_t i, at
    with nogil:
        for i in range(hashes.shape[0]):
            polynomial, power = 0, 1
            for at in range(offsets[i], offsets[i + 1]):
                polynomial, power = polynomial * BASE + text[at] + 1, power * BASE
            hashes[i], terms[i, 0], terms[i, 1] = finish(polynomial), polynomial, power
    return np.asarray(hashes), np.asarray(terms)


def candidates(
    const int32_t[::1] ids, Py_ssize_t start, Py_ssize_t stop, const uint64_t[:, ::1] terms,
    const uint8_t[::1] is_connector, uint8_t glue,
):
    """For each place in start:stop, the hash and the length of the candidate that begins there; 0 for none."""
    if not 0 <= start <= stop <= ids.shape[0] or terms.shape[0] != is_connector.shape[0]:
        raise ValueError("the places or the tables do not fit the ids")
    cdef uint64_t[::1] hashes = np.zeros(stop - start, np.uint64)
    cdef int64_t[::1] lengths = np.zeros(stop - start, np.int64)
    cdef uint64_t polynomial
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(start, stop):
            prefetch(&terms[0, 0] + 2 * ids[min(i + AHEAD, stop - 1)])
            if ids[i] == END or is_connector[ids[i]]:
                continue
            polynomial, j = terms[ids[i], 0], i + 1
            while j < ids.shape[0] and ids[j] != END:
                polynomial = (polynomial * BASE + glue + 1) * terms[ids[j], 1] + terms[ids[j], 0]
                if not is_connector[ids[j]]:
                    hashes[i - start], lengths[i - start] = finish(polynomial), j - i + 1
                    break
                j += 1
    return np.asarray(hashes), np.asarray(lengths)


cdef inline Py_ssize_t part_of(uint64_t code, int shift, Py_ssize_t n_parts) noexcept nogil:
    return (((code >> shift) & 0xFFFFFFFFULL) * n_parts) >> 32


def tally(const uint64_t[:] hashes, const uint64_t[:] counts, Py_ssize_t n_parts, int shift):
    """A row for each distinct hash but 0: the hash, and the sum of its `counts`, which for None are ones.

    Rows are grouped into parts by the hash's 32 bits from `shift` up, and the parts' bounds are returned too.
    Each part is added up in a table of its own, which stays in the cache.
    """
    if n_parts < 1 or counts is not None and counts.shape[0] != hashes.shape[0]:
        raise ValueError("the counts do not fit the hashes")
    cdef int64_t[::1] stops = np.zeros(n_parts + 1, np.int64), bounds = np.zeros(n_parts + 1, np.int64)
    cdef uint64_t[:, ::1] rows = np.empty((hashes.shape[0], 2), np.uint64)
    cdef Py_ssize_t i, part, at, mask, longest = 0, n = 0
    cdef bint is_weighted = counts is not None
    with nogil:
        for i in range(hashes.shape[0]):
            stops[part_of(hashes[i], shift, n_parts) + 1] += hashes[i] != 0
        for part in range(n_parts):
            longest = max(longest, stops[part + 1])
            stops[part + 1] += stops[part]
        for i in range(hashes.shape[0]):
            if hashes[i]:
                part = part_of(hashes[i], shift, n_parts)
                rows[stops[part], 0], rows[stops[part], 1] = hashes[i], counts[i] if is_weighted else 1
                stops[part] += 1
    cdef int64_t[::1] table = np.zeros(4 * longest + 2, np.int64)  # one more than a row; those of past parts are free
    with nogil:
        for part in range(n_parts):
            mask = 1
            while mask < 2 * (stops[part] - (stops[part - 1] if part else 0)):
                mask = 2 * mask + 1
            for i in range(stops[part - 1] if part else 0, stops[part]):
                at = (rows[i, 0] * BASE >> 32) & mask
                while table[at] > bounds[part] and rows[table[at] - 1, 0] != rows[i, 0]:
                    at = (at + 1) & mask
                if table[at] > bounds[part]:
                    rows[table[at] - 1, 1] += rows[i, 1]
                else:
                    rows[n, 0], rows[n, 1], table[at] = rows[i, 0], rows[i, 1], n + 1
                    n += 1
            bounds[part + 1] = n
    return np.asarray(rows)[:n], np.asarray(bounds)


cdef class Index:
    """The place of each of some distinct hashes."""

    cdef uint64_t[:, ::1] slots  # a hash, and its place
    cdef uint64_t mask

    def __init__(self, const uint64_t[::1] hashes):
        cdef Py_ssize_t i
        self.mask = (<uint64_t>4 << int(hashes.shape[0]).bit_length()) - 1
        self.slots = np.zeros((self.mask + 1, 2), np.uint64)
        for i in range(hashes.shape[0]):
            self.slots[self.slot_of(hashes[i]), 1] = i + 1
            self.slots[self.slot_of(hashes[i]), 0] = hashes[i]

    cdef inline Py_ssize_t slot_of(self, uint64_t code) noexcept nogil:
        cdef uint64_t at = (code >> 1) & self.mask
        while self.slots[at, 0] != code and self.slots[at, 0] != 0:
            at = (at + 1) & self.mask
        return at

    def find(self, const uint64_t[::1] hashes):
        """The place of each, or -1."""
        cdef int64_t[::1] places = np.empty(hashes.shape[0], np.int64)
        cdef Py_ssize_t i, n = hashes.shape[0]
        with nogil:
            for i in range(n):
                prefetch(&self.slots[(hashes[min(i + AHEAD, n - 1)] >> 1) & self.mask, 0])
                places[i] = <int64_t>self.slots[self.slot_of(hashes[i]), 1] - 1
        return np.asarray(places)


def first_meetings(const int64_t[::1] places, const uint64_t[::1] names, uint64_t[::1] last_names):
    """Each i whose place was last met under another name than names[i]. Threads may share `last_names`."""
    if names.shape[0] != places.shape[0] or np.max(places, initial=-1) >= last_names.shape[0]:
        raise ValueError("the places do not fit the names")
    cdef int64_t[::1] found = np.empty(places.shape[0], np.int64)
    cdef Py_ssize_t i, n = 0
    with nogil:
        for i in range(places.shape[0]):
            if places[i] >= 0 and last_names[places[i]] != names[i]:
                last_names[places[i]], found[n] = names[i], i
                n += 1
    return np.asarray(found)[:n]


def join(const int32_t[::1] ids, const int64_t[::1] phrases, const int64_t[::1] lengths, int32_t first_id, int64_t at):
    """From `at` on and left to right, put first_id + phrases[i] for the lengths[i] ids at i, unless phrases[i] is -1.

    Returns the ids, and how far the last phrase runs past their end.
    """
    if not ids.shape[0] == phrases.shape[0] == lengths.shape[0] or at < 0:
        raise ValueError("the phrases do not fit the ids")
    cdef int32_t[::1] joined = np.empty(ids.shape[0], np.int32)
    cdef Py_ssize_t n = 0
    with nogil:
        while at < ids.shape[0]:
            joined[n] = ids[at] if phrases[at] < 0 else first_id + phrases[at]
            at += 1 if phrases[at] < 0 else max(lengths[at], 1)
            n += 1
    return np.asarray(joined)[:n], at - ids.shape[0]
