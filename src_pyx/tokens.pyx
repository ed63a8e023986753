"""From text, lists and integers to ids, numbered by first appearance whatever the thread count.

A word's key is its UTF-8; an integer's is a byte that UTF-8 never holds, then its eight bytes.
"""

from cpython.list cimport PyList_GetItem
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from draws cimport END
from intrinsics cimport fetch_and_add, prefetch
from table cimport Slot, Table, find_slot, head_of, home

import numbers

import numpy as np

cdef extern from "Python.h":
    ctypedef object (*PyCFunction)(object, void*)
    void* PyCFunction_GetFunction(object method) except NULL

# The stable ABI's quickest way to ask. Only an ASCII str gives its UTF-8 without making and keeping a copy.
cdef PyCFunction is_ascii = <PyCFunction>PyCFunction_GetFunction(getattr("", "isascii"))

cdef enum:
    INTEGER_MARK = 0xFF
    UNKNOWN = -2
    PADDING = -3
    GROUP = 32  # tokens whose slots are prefetched together
    OWN_COUNTS = 65536  # the first ids, which are the frequent ones, are counted by each worker apart


class BadToken(Exception):
    """args: what is wrong, and the index of the row or the offset of the byte."""


cdef struct Span:
    uint32_t start
    uint32_t length


cdef longer(view, Py_ssize_t n_zeros):
    """A copy with zeros after it. `np.pad` takes as long as reading a page of text."""
    array = np.asarray(view)
    return np.concatenate((array, np.zeros(n_zeros, array.dtype)))


cdef inline Py_ssize_t gap_length(const uint8_t* at, const uint8_t* is_gap) noexcept nogil:
    """The bytes in the non-ASCII character at `at`: positive if it separates words, negative if not."""
    cdef Py_ssize_t i, n = 2 + (at[0] >= 0xE0) + (at[0] >= 0xF0)
    cdef uint32_t code = at[0] & (0x7F >> n)
    for i in range(1, n):
        code = (code << 6) | (at[i] & 0x3F)
    return n if is_gap[code] else -n


cdef inline Py_ssize_t word_end(
    const uint8_t* text, Py_ssize_t at, const uint8_t* ascii_word, const uint8_t* is_gap
) noexcept nogil:
    cdef Py_ssize_t gap
    while True:
        while ascii_word[text[at]]:
            at += 1
        if text[at] < 0x80:
            return at
        gap = gap_length(text + at, is_gap)
        if gap > 0:
            return at
        at -= gap


cdef void split_part(
    const Table* table, const uint8_t* text, Py_ssize_t at, Py_ssize_t stop, const uint8_t* is_gap,
    int32_t* ids, Span* unknown, int64_t* n_ids,
) noexcept nogil:
    """Look up each word of text[at:stop]. A word not in the table is UNKNOWN, and listed in `unknown`."""
    cdef uint8_t ascii_word[256]
    cdef Span spans[GROUP]
    cdef uint64_t heads[GROUP]
    cdef Py_ssize_t i, end, n_spans, n = 0
    cdef const Slot* slot
    for i in range(256):
        ascii_word[i] = i < 0x80 and not is_gap[i]
    while at < stop:
        n_spans = 0
        while at < stop and n_spans < GROUP:
            end = word_end(text, at, ascii_word, is_gap)
            if end > at:
                spans[n_spans] = Span(at, end - at)
                heads[n_spans] = head_of(text + at, end - at, True)
                prefetch(table.slots + home(table, heads[n_spans], end - at + 1))
                n_spans += 1
                at = end + (text[end] == c" ")
            elif text[at] == c"\n":
                spans[n_spans].length = 0
                n_spans += 1
                at += 1
            else:
                at += 1 if text[at] < 0x80 else gap_length(text + at, is_gap)
        for i in range(n_spans):
            if spans[i].length == 0:
                ids[n] = END
            else:
                slot = find_slot(table, text + spans[i].start, spans[i].length, heads[i])
                ids[n] = slot.id
                if slot.size == 0:
                    ids[n] = UNKNOWN
                    unknown[0] = spans[i]
                    unknown += 1
            n += 1
    n_ids[0] = n


cdef class Encoder:
    """Gives each distinct token an id. Its methods return int32 ids with END after each sentence."""

    cdef Table table
    cdef int64_t[:, ::1] slots
    cdef uint8_t[::1] text
    cdef int64_t[::1] offsets
    cdef int32_t[::1] block_ids  # scratch, kept because fresh pages cost as much as the splitting
    cdef int64_t[::1] block_spans
    cdef Py_ssize_t max_length, max_keys
    cdef bint in_sentence, padded, keeps_empty
    cdef int64_t padding

    def __init__(self, Py_ssize_t max_length, Py_ssize_t max_keys, padding, bint keeps_empty=False):
        """padding: the integer token to leave out, or None. keeps_empty: whether an empty sentence gets its END."""
        self.keeps_empty = self.in_sentence = keeps_empty
        self.max_length, self.max_keys = max_length, max_keys
        self.padded, self.padding = padding is not None, padding or 0
        self.text = np.zeros(4096, np.uint8)
        self.offsets = np.zeros(1, np.int64)
        self.block_ids = np.empty(0, np.int32)
        self.table.text = &self.text[0]
        self.resize(1024)

    def keys(self):
        """(text, offsets): every key's bytes end to end, and their bounds."""
        offsets = np.array(self.offsets[:self.table.n_keys + 1])
        return np.array(self.text[:offsets[self.table.n_keys]]), offsets

    cdef int resize(self, Py_ssize_t n_slots) except -1:
        cdef int64_t[:, ::1] _old = self.slots if self.table.slots != NULL else None
        cdef Table old = self.table
        cdef Py_ssize_t i
        cdef uint64_t at
        self.slots = np.zeros((n_slots, 2), np.int64)
        self.offsets = longer(self.offsets, n_slots // 2 + 1 - self.offsets.shape[0])
        self.table.slots, self.table.mask, self.table.offsets = <Slot*>&self.slots[0, 0], n_slots - 1, &self.offsets[0]
        for i in range(0 if old.slots == NULL else <Py_ssize_t>old.mask + 1):
            if old.slots[i].size:
                at = home(&self.table, old.slots[i].head, old.slots[i].size)
                while self.table.slots[at].size:
                    at = (at + 1) & self.table.mask
                self.table.slots[at] = old.slots[i]
        return 0

    cdef inline int32_t id_of(self, const uint8_t* key, Py_ssize_t length, Py_ssize_t place) except -1:
        cdef uint64_t head = head_of(key, length, False)
        cdef Slot* slot = find_slot(&self.table, key, length, head)
        return slot.id if slot.size else self.insert(slot, key, length, head, place)

    cdef int32_t insert(
        self, Slot* slot, const uint8_t* key, Py_ssize_t length, uint64_t head, Py_ssize_t place
    ) except -1:
        cdef Py_ssize_t new = self.table.n_keys, used = self.table.offsets[new]
        if length > self.max_length:
            raise BadToken(f"a token of {length:,} bytes is past the limit of {self.max_length:,}", place)
        if new == self.max_keys:
            raise BadToken(f"the corpus is past the limit of {self.max_keys:,} distinct tokens", place)
        if used + length > self.text.shape[0]:
            self.text = longer(self.text, used + length)
            self.table.text = &self.text[0]
        memcpy(self.table.text + used, key, length)
        self.table.offsets[new + 1] = used + length
        slot[0] = Slot(head, length + 1, new)
        self.table.n_keys += 1
        if 2 * self.table.n_keys == self.slots.shape[0]:
            self.resize(2 * self.slots.shape[0])
        return new

    cdef inline int32_t id_of_integer(self, int64_t value, Py_ssize_t place) except -1:
        cdef uint8_t key[9]
        if self.padded and value == self.padding:
            return PADDING
        key[0] = INTEGER_MARK
        memcpy(key + 1, &value, 8)
        return self.id_of(key, 9, place)

    cdef inline int32_t id_of_token(self, object token, Py_ssize_t place) except -1:
        cdef bytes encoded
        cdef const char* letters
        cdef Py_ssize_t length
        if type(token) is str or isinstance(token, str):
            if is_ascii(token, NULL) is True:
                letters = PyUnicode_AsUTF8AndSize(token, &length)
                return self.id_of(<const uint8_t*>letters, length, place)
            encoded = str.encode(token, "utf-8", "surrogatepass")
            return self.id_of(encoded, len(encoded), place)
        if type(token) is not int and (isinstance(token, bool) or not isinstance(token, numbers.Integral)):
            raise BadToken(f"a token must be a str or an int, not {token!r:.40} ({type(token).__name__})", place)
        try:
            return self.id_of_integer(token, place)
        except OverflowError:
            raise BadToken("an integer token must fit in 64 signed bits", place) from None

    cdef inline Py_ssize_t put(self, int32_t* ids, Py_ssize_t n, int32_t id) noexcept:
        """Append an id, unless it is padding or an END that would close an empty sentence."""
        if id == PADDING:
            return n
        ids[n] = id
        n += id != END or self.in_sentence
        self.in_sentence = id != END or self.keeps_empty
        return n

    def encode_text(self, bytes data, const uint8_t[::1] is_gap, int n_workers):
        """Split valid UTF-8 into words: runs of the code points that are not set in `is_gap`.

        A line feed ends a sentence. The block must not end inside a word, but may inside a sentence.
        """
        cdef Py_ssize_t w, i, at, n = 0, size = len(data)
        if is_gap.shape[0] != 0x110000 or not (is_gap[c" "] and is_gap[c"\n"]) or size > 2147483647:
            raise ValueError("the table of gaps or the block is out of range")
        data += b" " * 8
        cdef const uint8_t* text = data
        n_workers = min(n_workers, 1 + size // 16384)
        cdef int64_t[::1] bounds = np.zeros(n_workers + 1, np.int64)
        for w in range(1, n_workers + 1):
            at = max(size * w // n_workers, bounds[w - 1])
            while text[at] >= 0x80 or not is_gap[text[at]]:
                at += 1
            bounds[w] = at
        if self.block_ids.shape[0] <= size:
            self.block_ids, self.block_spans = np.empty(2 * size + 1, np.int32), np.empty(2 * size + 1, np.int64)
        cdef int32_t[::1] ids = self.block_ids
        cdef int64_t[::1] unknown = self.block_spans
        cdef int64_t[::1] n_ids = np.zeros(n_workers, np.int64)
        cdef const Span* span
        cdef int32_t* found = &ids[0]
        cdef int32_t id
        cdef bint in_sentence = self.in_sentence, keeps_empty = self.keeps_empty
        for w in prange(n_workers, nogil=True, num_threads=n_workers, schedule="static"):
            split_part(
                &self.table, text, bounds[w], bounds[w + 1], &is_gap[0],
                &ids[bounds[w]], <Span*>&unknown[bounds[w]], &n_ids[w],
            )
        for w in range(n_workers):
            span = <const Span*>&unknown[bounds[w]]
            for i in range(bounds[w], bounds[w] + n_ids[w]):
                id = found[i]
                if id == UNKNOWN:
                    id = self.id_of(text + span.start, span.length, span.start)
                    span += 1
                found[n] = id  # as `put` does, with its state in a register
                n += (id != END) | in_sentence
                in_sentence = (id != END) | keeps_empty
        self.in_sentence = in_sentence
        return np.array(ids[:n])

    def encode_rows(self, list rows):
        """Each row is a sentence: a list of str or int tokens."""
        cdef Py_ssize_t place, i, n = 0
        cdef list row
        cdef int32_t[::1] ids = np.empty(sum(map(len, rows)) + len(rows), np.int32)
        for place, row in enumerate(rows):
            for i in range(len(row)):
                n = self.put(&ids[0], n, self.id_of_token(<object>PyList_GetItem(row, i), place))
            n = self.put(&ids[0], n, END)
        return np.asarray(ids)[:n]

    def encode_walks(self, const int64_t[:, ::1] walks):
        """Each row is a sentence of integer tokens."""
        cdef int32_t[::1] ids = np.empty(walks.shape[0] * (walks.shape[1] + 1), np.int32)
        cdef Py_ssize_t row, column, n = 0
        for row in range(walks.shape[0]):
            for column in range(walks.shape[1]):
                n = self.put(&ids[0], n, self.id_of_integer(walks[row, column], row))
            n = self.put(&ids[0], n, END)
        return np.asarray(ids)[:n]

    def encode_ids(
        self, const int32_t[::1] old_ids, const uint8_t[::1] text, const int64_t[::1] firsts,
        const int64_t[::1] starts, const int64_t[::1] stops, int32_t[::1] new_ids,
    ):
        """Old id i becomes the tokens text[starts[j]:stops[j]], for each j in firsts[i]:firsts[i + 1].

        new_ids: zeros at first, in which one more than the id of each such token is kept between calls.
        """
        if not firsts[firsts.shape[0] - 1] == starts.shape[0] == stops.shape[0] == new_ids.shape[0]:
            raise ValueError("the tokens do not fit the old ids")
        cdef int32_t[::1] ids = np.empty(old_ids.shape[0] + 1, np.int32)
        cdef Py_ssize_t i, j, old, n = 0
        cdef const uint8_t* keys = <const uint8_t*>b""
        if text.shape[0]:
            keys = &text[0]
        for i in range(old_ids.shape[0]):
            old = old_ids[i]
            if old == END:
                n = self.put(&ids[0], n, END)
                continue
            if n + firsts[old + 1] - firsts[old] + old_ids.shape[0] - i > ids.shape[0]:
                ids = longer(ids, ids.shape[0] + firsts[old + 1] - firsts[old])
            for j in range(firsts[old], firsts[old + 1]):
                if new_ids[j] == 0:
                    new_ids[j] = 1 + self.id_of(keys + starts[j], stops[j] - starts[j], i)
                n = self.put(&ids[0], n, new_ids[j] - 1)
        return np.asarray(ids)[:n]


def count_ids(const int32_t[::1] ids, Py_ssize_t n_keys, int n_workers):
    """How often each id below `n_keys` occurs, as int64. Any other id but END is an error."""
    n_workers = min(n_workers, 1 + ids.shape[0] // OWN_COUNTS)
    cdef Py_ssize_t w, i, id, n_own = min(<Py_ssize_t>OWN_COUNTS, n_keys), n_bad = 0
    cdef int64_t[:, ::1] own = np.zeros((n_workers, n_own), np.int64)
    counts = np.zeros(n_keys, np.int64)
    cdef int64_t[::1] shared = counts
    for w in prange(n_workers, nogil=True, num_threads=n_workers, schedule="static"):
        for i in range(ids.shape[0] * w // n_workers, ids.shape[0] * (w + 1) // n_workers):
            id = ids[i]
            if 0 <= id < n_own:
                own[w, id] += 1
            elif 0 <= id < n_keys:
                fetch_and_add(&shared[id], 1)
            elif id != END:
                n_bad += 1
    if n_bad:
        raise ValueError(f"{n_bad:,} ids are out of range")
    counts[:n_own] = np.sum(own, axis=0)
    return counts


def decode_keys(const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] ids):
    """The tokens that have these ids, from what `Encoder.keys` returns."""
    cdef list tokens = []
    cdef Py_ssize_t i, start, length
    cdef int64_t value
    for i in range(ids.shape[0]):
        if not 0 <= ids[i] < offsets.shape[0] - 1:
            raise IndexError(f"there is no id {ids[i]} among {offsets.shape[0] - 1:,} distinct tokens")
        start = offsets[ids[i]]
        length = offsets[ids[i] + 1] - start
        if length == 9 and text[start] == INTEGER_MARK:
            memcpy(&value, &text[start + 1], 8)
            tokens.append(value)
        else:
            tokens.append(PyUnicode_DecodeUTF8(<char*>&text[start], length, "surrogatepass") if length else "")
    return tokens
