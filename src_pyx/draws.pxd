"""Every random choice in training: subsampling, window radii and noise words.

A draw is a hash of a seed and a position, so it does not depend on the thread that makes it,
and neighbouring chunks agree about the tokens at their common edge.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from intrinsics cimport prefetch

cdef enum:
    END = -1  # closes a sentence, among ids and among rows
    RADIUS_RUN = 8  # centres in a row that share one radius, which saves branch misses


cdef struct Choice:
    # Taken when a 31-bit draw is below `chance`. Its NumPy dtype is `arrays.CHOICE`.
    int32_t row
    uint32_t chance


cdef struct Text:
    const int32_t* ids
    Py_ssize_t length
    const Choice* lookup  # by id, END included: its vocabulary row, and the chance that it is kept
    uint64_t seed
    Py_ssize_t window
    bint shrink


cdef struct Chunk:
    # The kept tokens of a stretch of text are rows[first:last]; on either side is their context.
    int32_t* rows
    Py_ssize_t first
    Py_ssize_t last
    Py_ssize_t length


cdef inline uint64_t draw(uint64_t seed, uint64_t position) noexcept nogil:
    """SplitMix64's output at `position`."""
    cdef uint64_t z = seed + (position + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint64_t noise_seed(uint64_t seed, Py_ssize_t start) noexcept nogil:
    return draw(seed + 2, start)


cdef inline int32_t draw_noise(const Choice* alias, Py_ssize_t n_words, uint64_t bits) noexcept nogil:
    """Walker's alias method: pick a column, then the column's own word or its alias."""
    cdef int32_t column = ((bits & 0xFFFFFFFFULL) * n_words) >> 32
    return alias[column].row if (bits >> 33) < alias[column].chance else column


cdef inline bint keep_token(const Text* text, Py_ssize_t position, int32_t* row) noexcept nogil:
    cdef Choice entry = text.lookup[text.ids[position]]
    row[0] = entry.row
    return (draw(text.seed, position) >> 33) < entry.chance


cdef inline Text make_text(
    const int32_t[::1] ids, const Choice[::1] lookup, uint64_t seed, Py_ssize_t window, bint shrink
) except *:
    if lookup.shape[0] < 1 or ids.shape[0] < 1 or window < 1:
        raise ValueError("ids, lookup or window is empty")
    return Text(&ids[0], ids.shape[0], &lookup[0] + 1, seed, window, shrink)


cdef inline Chunk read_chunk(const Text* text, Py_ssize_t start, Py_ssize_t stop, int32_t* buffer) noexcept nogil:
    """Subsample ids[start:stop] into `buffer`, which holds stop - start + 2 * window rows."""
    cdef int32_t* body = buffer + text.window
    cdef Py_ssize_t position, n = 0, before = 0, after = 0
    cdef int32_t row
    stop = min(stop, text.length)
    for position in range(start, stop):
        prefetch(text.lookup + text.ids[min(position + 32, stop - 1)])
        n += keep_token(text, position, body + n)
    position = start - 1
    while n and before < text.window and position >= 0 and text.ids[position] != END:
        if keep_token(text, position, &row):
            before += 1
            body[-before] = row
        position -= 1
    position = stop
    while n and after < text.window and position < text.length and text.ids[position] != END:
        after += keep_token(text, position, body + n + after)
        position += 1
    return Chunk(body - before, before, before + n, before + n + after)


cdef inline void draw_windows(
    const Text* text, const Chunk* chunk, Py_ssize_t start, int32_t* lows, int32_t* highs
) noexcept nogil:
    """Centre i's window is rows[lows[i]:highs[i]]; it holds i itself, and for END nothing else."""
    cdef uint64_t seed = draw(text.seed + 1, start)
    cdef Py_ssize_t i, begin = 0, end = 0, radius = text.window
    for i in range(chunk.first, chunk.last):
        if text.shrink and (i - chunk.first) % RADIUS_RUN == 0:
            radius = 1 + (((draw(seed, i) >> 32) * text.window) >> 32)
        if chunk.rows[i] == END:
            lows[i] = i
            highs[i] = begin = i + 1
            continue
        if end <= i:
            end = i + 1
            while end < chunk.length and chunk.rows[end] != END:
                end += 1
        lows[i] = max(begin, i - radius)
        highs[i] = min(end, i + radius + 1)
