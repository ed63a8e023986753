"""Vector arithmetic. Cython takes `vec` for a float, so `a + x * y` compiles to a vector FMA.

Loops that step by LANES are written `for k from 0 <= k < n by LANES`: Cython compiles `range`
to C only when its step is a literal.
"""

cdef extern from "simd.h" nogil:
    ctypedef float vec
    enum: LANES "CSG_LANES"
    enum: PACK "CSG_PACK"
    vec load(const float* p)
    void store(float* p, vec v)
    vec splat(float x)
    vec held(vec v)
    float* opaque(const float* p)
    vec if_positive(vec x, vec a, vec b)
    vec vabs(vec x)
    vec vmax(vec a, vec b)
    vec fold(vec a, vec b)
    void store_quad_sums(float* p, vec a, vec b)
    void transpose(float* out, Py_ssize_t stride, const float* rows)
    vec dot(vec total, vec a, vec b)
    vec narrow(vec a)
    vec pack(vec a, vec b)
    vec vexp(vec x)
    vec quick_exp(vec x)
    vec quick_log1p(vec x)
    unsigned flush_denormals()
    void restore_denormals(unsigned flags)


cdef inline Py_ssize_t whole_vectors(Py_ssize_t n) noexcept nogil:
    """`n` floats, rounded up to a multiple of LANES."""
    return (n + LANES - 1) // LANES * LANES


cdef inline float sum_lanes(vec v) noexcept nogil:
    cdef float sums[8]
    v = fold(v, v)
    v = fold(v, v)
    store_quad_sums(sums, v, v)
    return sums[0]


cdef inline void add_scaled(float* row, const float* other, float scale, Py_ssize_t width) noexcept nogil:
    """row += scale * other"""
    cdef Py_ssize_t k
    for k from 0 <= k < width by LANES:
        store(row + k, load(row + k) + splat(scale) * load(other + k))


cdef inline void add_scaled_unpadded(float* row, const float* other, float scale, Py_ssize_t dim) noexcept nogil:
    """The same for rows that need not be whole vectors."""
    cdef Py_ssize_t k, whole = dim - dim % LANES
    add_scaled(row, other, scale, whole)
    for k in range(whole, dim):
        row[k] += scale * other[k]


cdef inline float dot_product(const float* a, const float* b, Py_ssize_t dim) noexcept nogil:
    """Of rows that need not be whole vectors."""
    cdef vec sums = splat(0)
    cdef Py_ssize_t k, whole = dim - dim % LANES
    for k from 0 <= k < whole by LANES:
        sums = sums + load(a + k) * load(b + k)
    cdef float total = sum_lanes(sums)
    for k in range(whole, dim):
        total += a[k] * b[k]
    return total
