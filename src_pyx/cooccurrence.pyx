"""Co-occurrence counts, a segment of text and a block of centre words at a time."""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memmove

from counts cimport Count
from draws cimport END, Choice, Chunk, Text, make_text, read_chunk
from intrinsics cimport lowest_bit, prefetch, set_bit

import numpy as np

from csg._kernels.arrays import COUNT


cdef struct Run:
    # Earlier counts: centre word c has entries[starts[c]:starts[c + 1]].
    const int64_t* starts
    const Count* entries


cdef class Segment:
    """The kept tokens of ids[start:stop], indexed by word. `starts` bounds each word's places."""

    cdef int32_t[::1] buffer, places
    cdef int64_t[::1] bounds
    cdef double[::1] distance_weights
    cdef Chunk chunk
    cdef Py_ssize_t n_words, window
    cdef readonly object starts

    def __init__(
        self, const int32_t[::1] ids, const Choice[::1] lookup, uint64_t seed,
        Py_ssize_t window, bint shrink, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t n_words,
    ):
        cdef Text text = make_text(ids, lookup, seed, window, shrink)
        cdef Py_ssize_t i
        cdef int32_t word
        if not 0 < stop - start < 2147483647 - 2 * window:
            raise ValueError("the segment's length is out of range")
        self.n_words, self.window = n_words, window
        # A radius uniform on 1..C reaches distance d with chance (C - d + 1) / C.
        self.distance_weights = (window + 1 - np.arange(window + 1)) / window if shrink else np.ones(window + 1)
        self.buffer = np.empty(stop - start + 2 * window, np.int32)
        self.places = np.empty(stop - start, np.int32)
        cdef int64_t[::1] cursors = np.zeros(n_words + 1, np.int64)
        with nogil:
            self.chunk = read_chunk(&text, start, stop, &self.buffer[0])
            for i in range(self.chunk.first, self.chunk.last):
                cursors[self.chunk.rows[i] + 1] += self.chunk.rows[i] != END
        self.bounds = self.starts = np.cumsum(cursors)
        cursors = self.starts.copy()
        with nogil:
            for i in range(self.chunk.first, self.chunk.last):
                word = self.chunk.rows[i]
                if word != END:
                    self.places[cursors[word]] = i
                    cursors[word] += 1

    cdef Py_ssize_t count_row(
        self, Py_ssize_t centre, const Run* runs, Py_ssize_t n_runs, Count* out, double* sums, uint64_t* seen
    ) noexcept nogil:
        cdef const int32_t* rows = self.chunk.rows
        cdef Py_ssize_t i, place, other, block, word, n = 0, stop = self.bounds[centre + 1]
        cdef Count old
        for other in range(n_runs):
            for i in range(runs[other].starts[centre], runs[other].starts[centre + 1]):
                old = runs[other].entries[i]
                sums[old.word] += old.weight
                set_bit(seen, old.word)
        for i in range(self.bounds[centre], stop):
            prefetch(rows + self.places[min(i + 8, stop - 1)])
            place = self.places[i]
            for other in range(place + 1, min(place + self.window + 1, self.chunk.length)):
                if rows[other] == END:
                    break
                sums[rows[other]] += self.distance_weights[other - place]
                set_bit(seen, rows[other])
            for other in range(place - 1, max(place - self.window, 0) - 1, -1):
                if rows[other] == END:
                    break
                sums[rows[other]] += self.distance_weights[place - other]
                set_bit(seen, rows[other])
        for block in range((self.n_words + 63) // 64):
            while seen[block]:
                word = 64 * block + lowest_bit(seen[block])
                seen[block] &= seen[block] - 1
                out[n] = Count(word, sums[word])
                sums[word] = 0
                n += 1
        return n

    def room(self, earlier):
        """For each centre word, the most counts that it can have in the sum of this segment's and the `earlier`."""
        sizes = sum([np.diff(counts.starts) for counts in earlier])
        return np.minimum(sizes + 2 * self.window * np.diff(self.starts), self.n_words)

    def add(self, earlier, const int64_t[::1] room, Py_ssize_t first, Py_ssize_t stop, int n_workers):
        """Rows first:stop of that sum, as (row lengths, counts in rising order of word)."""
        cdef size_t[:, ::1] runs = np.zeros((len(earlier) + 1, 2), np.uintp)  # a Run in each row
        cdef Py_ssize_t i, n = 0, n_runs = len(earlier)
        cdef const int64_t[::1] old_starts
        cdef const Count[::1] old
        for i in range(n_runs):
            old_starts, old = earlier[i].starts, earlier[i].entries
            if old_starts.shape[0] != self.n_words + 1 or old.shape[0] < old_starts[self.n_words]:
                raise ValueError("the earlier counts are misshapen")
            runs[i, 0], runs[i, 1] = <size_t>&old_starts[0], <size_t>&old[0] if old.shape[0] else 0
        cdef const int64_t[::1] places = np.concatenate([[0], np.cumsum(room[first:stop])])
        entries = np.empty(places[stop - first] + 1, COUNT)
        cdef Count[::1] out = entries
        cdef int64_t[::1] lengths = np.zeros(stop - first, np.int64)
        cdef double[:, ::1] sums = np.zeros((n_workers, self.n_words))
        cdef uint64_t[:, ::1] seen = np.zeros((n_workers, self.n_words // 64 + 9), np.uint64)
        for i in prange(stop - first, nogil=True, num_threads=n_workers, schedule="dynamic"):
            if room[first + i]:
                lengths[i] = self.count_row(
                    first + i, <Run*>&runs[0, 0], n_runs, &out[places[i]], &sums[threadid(), 0], &seen[threadid(), 0]
                )
        with nogil:
            for i in range(stop - first):
                memmove(&out[n], &out[places[i]], lengths[i] * sizeof(Count))
                n += lengths[i]
        return np.asarray(lengths), entries[:n]
