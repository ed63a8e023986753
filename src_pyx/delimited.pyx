"""One column of CSV or TSV text, as lines. The csv module would make every cell an object, at a fifth of the speed."""

from libc.stdint cimport uint8_t
from libc.string cimport memchr, memcmp, memcpy

import numpy as np


class BadRow(Exception):
    """args: what is wrong, and the offset of the byte."""


cdef struct Cell:
    const char* start
    const char* stop
    const char* end  # the delimiter or line feed after it; NULL if that is past the data
    bint quoted


cdef inline const char* find(const char* at, const char* stop, char wanted) noexcept nogil:
    cdef const char* found = <const char*>memchr(at, wanted, stop - at)
    return stop if found == NULL else found


cdef inline Cell quoted_cell(const char* opening, const char* stop) noexcept nogil:
    """Up to the first quote that is not doubled. `end` is the next byte but for spaces, whatever it is."""
    cdef const char* closing = find(opening + 1, stop, c'"')
    while closing < stop and closing[1] == c'"':
        closing = find(closing + 2, stop, c'"')
    if closing == stop:
        return Cell(opening + 1, stop, NULL, True)
    cdef const char* end = closing + 1
    while end[0] == c" ":
        end += 1
    return Cell(opening + 1, closing, end, True)


cdef inline Py_ssize_t count_tabs(const char* at, const char* stop) noexcept nogil:
    """Up to the end of the line."""
    cdef Py_ssize_t n = 0
    while at < stop and at[0] != c"\n":
        n += at[0] == c"\t"
        at += 1
    return n


cdef inline char* copy_cell(char* out, Cell cell) noexcept nogil:
    """Doubled quotes become single, and line feeds become spaces."""
    cdef const char* until
    cdef char* at = out
    while cell.start < cell.stop:
        until = min(find(cell.start, cell.stop, c'"') + 1, cell.stop) if cell.quoted else cell.stop
        memcpy(out, cell.start, until - cell.start)
        out += until - cell.start
        cell.start = until + 1
    while cell.quoted and at < out:
        at = <char*>find(at, out, c"\n")
        at[0] = c" "
    return out


cdef inline bint spells(const char* at, const char* stop, bytes text) noexcept:
    return stop - at == len(text) and memcmp(at, <const char*>text, stop - at) == 0


def column_lines(bytes data, char delimiter, Py_ssize_t column, Py_ssize_t width, bytes header, bint is_last):
    """A line for each whole row of `data`, which holds that row's cell; and the number of bytes used.

    `data` is UTF-8, and ends in a line feed. A row may have fewer than `width` cells, and no more but empty ones.
    A row that repeats the `header`, as in joined files, gives an empty line, and so does R's bare NA.
    Most TSV is never quoted, so there a quote is text unless it encloses a whole cell.
    """
    if not data.endswith(b"\n"):
        raise ValueError("the data must end in a line feed")
    lines = np.empty(len(data) + 1, np.uint8)
    cdef uint8_t[::1] view = lines
    cdef char* out = <char*>&view[0]
    cdef const char* start = data
    cdef const char* stop = start + len(data)
    cdef const char* row = start
    cdef const char* at = start
    cdef const char* line_end = find(at, stop, c"\n")
    cdef const char* opening
    cdef Py_ssize_t index = 0
    cdef Cell cell, wanted = Cell(NULL, NULL, NULL, False)
    cdef bint is_text
    while at < stop:
        if at > line_end:
            line_end = find(at, stop, c"\n")
        opening = at
        while opening[0] == c" ":
            opening += 1
        is_text = opening[0] != c'"'
        if not is_text:
            cell = quoted_cell(opening, stop)
            is_text = cell.end == NULL or (cell.end[0] != delimiter and cell.end[0] != c"\n")
            if delimiter == c"\t" and cell.stop > line_end and (  # it would join two whole rows
                index + count_tabs(at, stop) == count_tabs(line_end + 1, stop) == width - 1 > 0
            ):
                is_text = True
            elif cell.end == NULL and not is_last:
                break
            elif is_text and delimiter != c"\t":
                raise BadRow("a quote opens a cell here, and does not close at its end", opening - start)
        if is_text:
            cell.start, cell.quoted = at, False
            cell.stop = cell.end = find(at, line_end, delimiter)
        if index == column:
            wanted = cell
        elif index >= width and cell.stop > max(cell.start, opening):
            raise BadRow(f"this row has more than {width} cells", row - start)
        at, index = cell.end + 1, index + 1
        if cell.end[0] == c"\n":
            if index > column and not spells(row, cell.end, header):
                if wanted.quoted or not spells(wanted.start, wanted.stop, b"NA"):
                    out = copy_cell(out, wanted)
            out[0] = c"\n"
            out += 1
            row, index = at, 0
    return lines[:out - <char*>&view[0]], row - start
