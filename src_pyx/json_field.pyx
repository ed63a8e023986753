"""One string field of each line of JSON. Making every record an object takes longer than splitting its text."""

from libc.string cimport memchr, memcmp, memcpy


cdef inline const char* string_end(const char* at, const char* stop) noexcept nogil:
    """The closing quote of the string whose text starts at `at`, or NULL."""
    cdef const char* before
    while True:
        at = <const char*>memchr(at, c'"', stop - at)
        if at == NULL:
            return NULL
        before = at - 1
        while before[0] == c"\\":
            before -= 1
        if (at - before) & 1:
            return at
        at += 1


cdef inline char* copy_string(char* out, const char* at, const char* stop) noexcept nogil:
    """Still escaped, but with each line feed or carriage return as a tab."""
    cdef char* end = out + (stop - at)
    memcpy(out, at, stop - at)
    while True:
        out = <char*>memchr(out, c"\\", end - out)
        if out == NULL:
            return end
        if out[1] == c"n" or out[1] == c"r":
            out[1] = c"t"
        out += 2


cdef char* copy_field(char* out, const char* at, const char* stop, const char* key, Py_ssize_t length) noexcept nogil:
    """From the line at:stop. Returns the end of what was written, or NULL if the line is not simple."""
    cdef char* end = out
    cdef const char* closing
    cdef Py_ssize_t depth = 1
    cdef bint is_key = True, is_wanted = False
    if at == stop:
        return out
    if at[0] != c"{":
        return NULL
    at += 1
    while at < stop and depth:
        if at[0] == c'"':
            closing = string_end(at + 1, stop)
            if closing == NULL or is_key and memchr(at, c"\\", closing - at) != NULL:
                return NULL
            if is_wanted:
                end = copy_string(out, at + 1, closing)
            is_wanted = is_key and closing - at - 1 == length and memcmp(at + 1, key, length) == 0
            is_key, at = False, closing
        elif is_wanted and at[0] != c":" and at[0] != c" ":
            if at[0] != c"n":  # null
                return NULL
            is_wanted = False
        elif at[0] == c",":
            is_key = depth == 1
        else:
            depth += (at[0] == c"{") + (at[0] == c"[") - (at[0] == c"}") - (at[0] == c"]")
        at += 1
    return end if at == stop and depth == 0 else NULL


def field_lines(bytes data, bytes key):
    """One JSON string that holds the field of each line of `data`, and a line feed after each; and their number.

    Returns None unless every line is blank, or an object in which the field is a string, null or missing.
    """
    cdef bytearray joined = bytearray(2 * len(data) + 2)
    cdef char* start = joined
    cdef char* out = start + 1
    cdef const char* at = data
    cdef const char* stop = at + len(data)
    cdef const char* line_end
    cdef Py_ssize_t n_lines = 0
    while at < stop:
        line_end = <const char*>memchr(at, c"\n", stop - at)
        out = NULL if line_end == NULL else copy_field(out, at, line_end, key, len(key))
        if out == NULL:
            return None
        memcpy(out, b"\\n", 2)
        out, at, n_lines = out + 2, line_end + 1, n_lines + 1
    start[0] = out[0] = c'"'
    return memoryview(joined)[:out + 1 - start], n_lines
