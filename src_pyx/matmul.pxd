"""The matrix product of cache-sized tiles, blocked for the registers."""

from simd cimport LANES, dot, load, narrow, pack, splat, store, vec

cdef enum:
    BLOCK_ROWS = 6


cdef struct Product:
    # c[i, j] = sum over k < depth of a[i, k] * b[k, j]. The rows of b and c are whole vectors.
    const float* a
    Py_ssize_t a_row_stride
    Py_ssize_t a_depth_stride
    const float* b
    Py_ssize_t b_stride
    float* c
    Py_ssize_t c_stride
    Py_ssize_t depth
    bint add  # to what c holds


cdef inline Py_ssize_t spread_stride(Py_ssize_t n) noexcept nogil:
    """A stride for rows of n floats: an odd number of cache lines, so a column falls in every cache set."""
    return ((n + 15) // 16 | 1) * 16


cdef inline void multiply_block(
    const Product* p, Py_ssize_t row, Py_ssize_t column, int n_rows, int n_vectors, bint packed
) noexcept nogil:
    cdef vec sums[BLOCK_ROWS][4]
    cdef vec b[4]
    cdef vec a
    cdef Py_ssize_t i, j, _
    cdef const float* a_at = p.a + row * p.a_row_stride
    cdef const float* b_at = p.b + column
    cdef float* c_at = p.c + row * p.c_stride + column
    for i in range(n_rows):
        for j in range(n_vectors):
            sums[i][j] = load(c_at + i * p.c_stride + j * LANES) if p.add else splat(0)
    for _ in range(p.depth):
        for j in range(n_vectors):
            b[j] = load(b_at + j * LANES)
        for i in range(n_rows):
            a = splat(a_at[i * p.a_row_stride])
            for j in range(n_vectors):
                sums[i][j] = dot(sums[i][j], a, b[j]) if packed else sums[i][j] + a * b[j]
        a_at += p.a_depth_stride
        b_at += p.b_stride
    for i in range(n_rows):
        for j in range(n_vectors):
            store(c_at + i * p.c_stride + j * LANES, sums[i][j])


cdef inline void multiply_columns(
    const Product* p, Py_ssize_t n_rows, Py_ssize_t column, int n_vectors, bint packed
) noexcept nogil:
    cdef Py_ssize_t row = 0
    while row + BLOCK_ROWS <= n_rows:
        multiply_block(p, row, column, BLOCK_ROWS, n_vectors, packed)
        row += BLOCK_ROWS
    if row + 4 <= n_rows:
        multiply_block(p, row, column, 4, n_vectors, packed)
        row += 4
    while row < n_rows:
        multiply_block(p, row, column, 1, n_vectors, packed)
        row += 1


cdef inline void multiply(Product product, Py_ssize_t n_rows, Py_ssize_t n_columns, bint packed) noexcept nogil:
    """If `packed`, each number of a and b is a pair of bfloat16 that are next to each other in depth."""
    cdef Py_ssize_t column = 0
    while LANES == 16 and column + 4 * LANES <= n_columns:  # AVX-512 has twice the registers
        multiply_columns(&product, n_rows, column, 4, packed)
        column += 4 * LANES
    while column + 2 * LANES <= n_columns:
        multiply_columns(&product, n_rows, column, 2, packed)
        column += 2 * LANES
    if column < n_columns:
        multiply_columns(&product, n_rows, column, 1, packed)


cdef inline void pack_rows(
    float* out, const float* rows, Py_ssize_t n_rows, Py_ssize_t width, Py_ssize_t stride
) noexcept nogil:
    """Each row with the next, and an odd last one with zeros. `out` has the same stride."""
    cdef Py_ssize_t row, k
    cdef vec below
    for row in range(0, n_rows, 2):
        for k from 0 <= k < width by LANES:
            below = load(rows + (row + 1) * stride + k) if row + 1 < n_rows else splat(0)
            store(out + row // 2 * stride + k, pack(load(rows + row * stride + k), below))


cdef inline void pack_columns(float* rows, Py_ssize_t n_rows, Py_ssize_t width, Py_ssize_t stride) noexcept nogil:
    """Each column with the next, in place."""
    cdef Py_ssize_t row, k
    for row in range(n_rows):
        for k from 0 <= k < width by LANES:  # a store's spare half falls on what has been read
            store(rows + row * stride + k // 2, narrow(load(rows + row * stride + k)))
