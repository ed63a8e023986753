"""The tables that training draws from, and its draws as arrays."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from draws cimport Choice, Chunk, Text, draw, draw_noise, draw_windows, make_text, noise_seed, read_chunk

import numpy as np

from csg._kernels.arrays import CHOICE


def alias_table(weights):
    """Vose's alias table for drawing i in proportion to weights[i]: a CHOICE of alias for each i."""
    cdef Py_ssize_t n = len(weights)
    cdef double[::1] mass = np.asarray(weights, np.float64) * (n / np.sum(weights))
    cdef int32_t[::1] stacks = np.empty(n, np.int32)  # light columns from the left, heavy from the right
    table = np.zeros(n, CHOICE)
    cdef Choice[::1] columns = table
    cdef Py_ssize_t i, light, heavy, n_light = 0, first_heavy = n
    for i in range(n):
        if mass[i] < 1:
            stacks[n_light] = i
            n_light += 1
        else:
            first_heavy -= 1
            stacks[first_heavy] = i
    while n_light and first_heavy < n:
        n_light -= 1
        light, heavy = stacks[n_light], stacks[first_heavy]
        columns[light].row = heavy
        columns[light].chance = <int64_t>((1 - mass[light]) * 2147483648.0)
        mass[heavy] -= 1 - mass[light]
        if mass[heavy] < 1:
            first_heavy += 1
            stacks[n_light] = heavy
            n_light += 1
    return table


def chunk_tokens(
    const int32_t[::1] ids, const Choice[::1] lookup, uint64_t seed, Py_ssize_t window, Py_ssize_t start,
    Py_ssize_t size,
):
    """The kept tokens of ids[start:start + size], as (rows, first, last): on either side of those is their context."""
    cdef Text text = make_text(ids, lookup, seed, window, False)
    cdef int32_t[::1] buffer = np.empty(size + 2 * window, np.int32)
    cdef Chunk chunk = read_chunk(&text, start, start + size, &buffer[0])
    return np.asarray(buffer)[window - chunk.first:][:chunk.length], chunk.first, chunk.last


def chunk_windows(
    const int32_t[::1] ids, const Choice[::1] lookup, uint64_t seed,
    Py_ssize_t window, bint shrink, Py_ssize_t start, Py_ssize_t size,
):
    """The windows of ids[start:start + size], as (rows, centres, lows, highs).

    Each centre is an index into `rows`, and its window is rows[low:high], itself included.
    """
    cdef Text text = make_text(ids, lookup, seed, window, shrink)
    arrays = np.empty((3, size + 2 * window), np.int32)
    cdef int32_t[:, ::1] view = arrays
    cdef Chunk chunk = read_chunk(&text, start, start + size, &view[0, 0])
    draw_windows(&text, &chunk, start, &view[1, 0], &view[2, 0])
    lows, highs = arrays[1:, chunk.first:chunk.last]
    used = np.flatnonzero(highs - lows > 1)
    rows = arrays[0, window - chunk.first:][:chunk.length]
    return rows, used + chunk.first, lows[used], highs[used]


def chunk_noise(const Choice[::1] alias, uint64_t seed, Py_ssize_t start, Py_ssize_t n):
    """The first `n` noise words of the chunk at `start`."""
    return [draw_noise(&alias[0], alias.shape[0], draw(noise_seed(seed, start), i)) for i in range(n)]
