"""One logistic step over a window's input rows x_i and a few nodes o_j of a path, computed in registers.

With s_j = +1 where o_j is a target and -1 where it is not:

    loss = sum_ij log(1 + exp(-s_j x_i.o_j))        g_ij = rate * s_j * sigmoid(-s_j x_i.o_j)
    x_i += sum_j g_ij o_j                           o_j += sum_i g_ij x_i

Both updates use the rows as they were before the step, even when a row appears twice.
Loops over a constant argument unroll, which leaves the small `vec` arrays in registers.
"""

from libc.math cimport log

from bag cimport store_dots
from simd cimport (
    LANES, held, if_positive, load, quick_exp, splat, store, sum_lanes, vabs, vec, vmax,
)

cdef enum:
    MAX_INPUTS = 10
    MAX_OUTPUTS = 6 + 2 * (LANES // 16)  # 2 * 6 running sums and their operands fill 16 registers; AVX-512 has more
    SLOTS = 8  # scores kept for each input, so that every vector of them lines up with the signs


cdef struct Tile:
    Py_ssize_t width  # floats in a row, in whole vectors
    float* saved  # scratch of MAX_INPUTS * width: the inputs before the step
    float* outputs[SLOTS]
    float signs[3 * SLOTS]  # s_j twice over, then zeros; 0 skips an output
    float scores[MAX_INPUTS * SLOTS]  # x_i.o_j, then g_ij
    # Each term of the loss is max(-s x.o, 0) + log(1 + exp(-|x.o|)). The logs are taken late,
    # of a running product, whose factors are at most 2.
    float margins[16]
    float products[16]
    Py_ssize_t n_factors
    double loss


cdef inline void start_tile(Tile* tile, Py_ssize_t width, float* saved) noexcept nogil:
    cdef Py_ssize_t i
    tile.width = width
    tile.saved = saved
    tile.n_factors = 0
    tile.loss = 0
    for i in range(MAX_INPUTS * SLOTS):
        tile.scores[i] = 0
    for i in range(3 * SLOTS):
        tile.signs[i] = 0
    store(tile.margins, splat(0))
    store(tile.products, splat(1))


cdef inline void set_output(Tile* tile, Py_ssize_t j, float* row, float sign) noexcept nogil:
    tile.outputs[j] = row
    tile.signs[j] = sign
    if LANES > SLOTS:
        tile.signs[SLOTS + j] = sign


cdef inline void settle_loss(Tile* tile) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(0, LANES, 4):
        tile.loss += log(
            <double>tile.products[lane] * tile.products[lane + 1] * tile.products[lane + 2] * tile.products[lane + 3]
        )
    tile.loss += sum_lanes(load(tile.margins))
    store(tile.margins, splat(0))
    store(tile.products, splat(1))
    tile.n_factors = 0


cdef inline void score(Tile* tile, float** inputs, Py_ssize_t first, int n_inputs, int n_outputs) noexcept nogil:
    """scores[i, j] = x_i.o_j for one or two inputs, which are saved on the way."""
    cdef vec sums[2][SLOTS]
    cdef vec x[2]
    cdef const float* rows[2]
    cdef const float* outputs[SLOTS]
    cdef vec o
    cdef Py_ssize_t i, j, k, width = tile.width
    cdef float* saved = tile.saved + first * LANES
    for i in range(n_inputs):
        rows[i] = inputs[first + i]
        for j in range(SLOTS):
            sums[i][j] = splat(0)
    for j in range(n_outputs):
        outputs[j] = tile.outputs[j]
    for k from 0 <= k < width by LANES:
        for i in range(n_inputs):
            x[i] = load(rows[i] + k)
            store(saved + k * MAX_INPUTS + i * LANES, x[i])
        for j in range(n_outputs):
            o = held(load(outputs[j] + k))
            for i in range(n_inputs):
                sums[i][j] = sums[i][j] + x[i] * o
    for i in range(n_inputs):
        store_dots(tile.scores + (first + i) * SLOTS, sums[i], n_outputs)


cdef inline void logistic_gradient(Tile* tile, Py_ssize_t n_inputs, float rate) noexcept nogil:
    """Turn the scores into g_ij, and add their loss to the running total.

    With no weights the logs can wait, which makes hierarchical softmax 4% faster than `sigmoid`'s general form does.
    """
    cdef vec sign, wrong, decay, factor
    cdef vec margins = load(tile.margins), products = load(tile.products)
    cdef Py_ssize_t k, n = n_inputs * SLOTS
    for k from 0 <= k < n by LANES:
        sign = load(tile.signs + (k & (SLOTS - 1)))
        if LANES > SLOTS and k + LANES > n:
            sign = load(tile.signs + SLOTS)  # the vector's upper half lies past the last input
        wrong = -sign * load(tile.scores + k)
        decay = quick_exp(-vabs(load(tile.scores + k)))
        factor = splat(1) + decay * vabs(sign)
        store(tile.scores + k, splat(rate) * sign * if_positive(wrong, splat(1), decay) / factor)
        margins = margins + vmax(splat(0), wrong)
        products = products * factor
    store(tile.margins, margins)
    store(tile.products, products)
    tile.n_factors += (n + LANES - 1) // LANES
    if tile.n_factors > 100:
        settle_loss(tile)


cdef inline void update(Tile* tile, float** sinks, Py_ssize_t n_inputs, int n_outputs) noexcept nogil:
    """sinks[i] += sum_j g_ij o_j and o_j += sum_i g_ij x_i, in one pass over the rows."""
    cdef vec o[SLOTS]
    cdef vec o_step[SLOTS]
    cdef vec x, moved, other, g
    cdef Py_ssize_t i, j, k
    cdef const float* saved
    cdef float* sink
    cdef float* outputs[SLOTS]
    for j in range(n_outputs):
        outputs[j] = tile.outputs[j]
    for k from 0 <= k < tile.width by LANES:
        saved = tile.saved + k * MAX_INPUTS
        for j in range(n_outputs):
            o[j] = load(outputs[j] + k)
            o_step[j] = splat(0)
        for i in range(n_inputs):
            x = load(saved + i * LANES)
            sink = sinks[i] + k
            for j in range(n_outputs):
                g = splat(tile.scores[i * SLOTS + j])
                if j & 1:
                    other = other + g * o[j] if j > 1 else g * o[j]
                else:
                    moved = (moved if j else load(sink)) + g * o[j]
                o_step[j] = o_step[j] + g * x
            store(sink, moved + other if n_outputs > 1 else moved)
        for j in range(n_outputs):
            store(outputs[j] + k, load(outputs[j] + k) + o_step[j])


cdef inline void unrolled_step(
    Tile* tile, float** inputs, float** sinks, Py_ssize_t n_inputs, int n_outputs, float rate
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n_outputs, MAX_OUTPUTS):
        set_output(tile, i, NULL, 0)
    for i in range(0, n_inputs - 1, 2):
        score(tile, inputs, i, 2, n_outputs)
    if n_inputs & 1:
        score(tile, inputs, n_inputs - 1, 1, n_outputs)
    logistic_gradient(tile, n_inputs, rate)
    if rate == 0:
        return
    update(tile, sinks, n_inputs, n_outputs)


cdef inline void logistic_step(
    Tile* tile, float** inputs, float** sinks, Py_ssize_t n_inputs, Py_ssize_t n_outputs, float rate
) noexcept nogil:
    """The whole step. The change to inputs[i] is added to sinks[i], which is usually the same row."""
    if MAX_OUTPUTS > 6 and n_outputs == 8:
        unrolled_step(tile, inputs, sinks, n_inputs, 8, rate)
    elif MAX_OUTPUTS > 6 and n_outputs == 7:
        unrolled_step(tile, inputs, sinks, n_inputs, 7, rate)
    elif n_outputs == 6:
        unrolled_step(tile, inputs, sinks, n_inputs, 6, rate)
    elif n_outputs == 5:
        unrolled_step(tile, inputs, sinks, n_inputs, 5, rate)
    elif n_outputs == 4:
        unrolled_step(tile, inputs, sinks, n_inputs, 4, rate)
    elif n_outputs == 3:
        unrolled_step(tile, inputs, sinks, n_inputs, 3, rate)
    elif n_outputs == 2:
        unrolled_step(tile, inputs, sinks, n_inputs, 2, rate)
    else:
        unrolled_step(tile, inputs, sinks, n_inputs, 1, rate)
