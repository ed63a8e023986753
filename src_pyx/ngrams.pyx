"""fastText's character n-grams and their hashes, and lists of them turned inside out."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t

import numpy as np


cdef inline bint continues(char byte) noexcept nogil:
    """Whether this byte is inside a character of UTF-8."""
    return byte & 0xC0 == 0x80


cdef Py_ssize_t hash_word(const char* word, Py_ssize_t size, int shortest, int longest, uint32_t* codes) noexcept nogil:
    """Count the n-grams of a word in its brackets, and write their hashes unless `codes` is NULL.

    The hash is 32-bit FNV-1a, but over signed bytes. A bracket alone is no n-gram.
    """
    cdef Py_ssize_t first, at, n, count = 0
    cdef uint32_t code
    for first in range(size):
        code, at, n = 2166136261u, first, 0
        while at < size and n < longest and not continues(word[first]):
            code = (code ^ <uint32_t><int8_t>word[at]) * 16777619u
            at += 1
            if at < size and continues(word[at]):
                continue
            n += 1
            if n >= shortest and not (n == 1 and (first == 0 or at == size)):
                if codes != NULL:
                    codes[count] = code
                count += 1
    return count


def hash_ngrams(words, int shortest, int longest):
    """Word i has the hashes[starts[i]:starts[i + 1]]. A word is bytes, or a str that is taken as UTF-8."""
    cdef list bracketed = []
    cdef bytes word
    cdef Py_ssize_t i
    for given in words:
        word = given if isinstance(given, bytes) else given.encode("utf-8", "surrogatepass")
        bracketed.append(b"" if word == b"</s>" else b"<" + word + b">")  # fastText's line end has no n-grams
    cdef int64_t[::1] starts = np.zeros(len(bracketed) + 1, np.int64)
    for i, word in enumerate(bracketed):
        starts[i + 1] = starts[i] + hash_word(word, len(word), shortest, longest, NULL)
    cdef uint32_t[::1] hashes = np.empty(starts[len(bracketed)] + 1, np.uint32)
    for i, word in enumerate(bracketed):
        hash_word(word, len(word), shortest, longest, &hashes[starts[i]])
    return np.asarray(starts), np.asarray(hashes)[:starts[len(bracketed)]]


def invert_lists(const int64_t[::1] starts, const int32_t[::1] members, Py_ssize_t n_members):
    """For each member, the lists that hold it, in rising order: again as (starts, members)."""
    sizes = np.bincount(members, minlength=n_members)
    if len(sizes) != n_members or starts[starts.shape[0] - 1] != members.shape[0]:
        raise ValueError("the lists are misshapen")
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    cdef int64_t[::1] cursors = bounds.copy()
    cdef int32_t[::1] holders = np.empty(members.shape[0], np.int32)
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(starts.shape[0] - 1):
            for j in range(starts[i], starts[i + 1]):
                holders[cursors[members[j]]] = i
                cursors[members[j]] += 1
    return bounds, np.asarray(holders)
