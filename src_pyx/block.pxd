"""One logistic step over a block of input rows x_i and output rows o_j, as three small matrix products.

Each pair has the two weights that `sigmoid` describes, and its g_ij is for the score x_i.o_j and the rate of input i:

    x_i += sum_j g_ij o_j        o_j += sum_i g_ij x_i

Both updates use the rows as they were before the step, even when a row appears twice. The first outputs are shared by
all the inputs. The rest are a band, of which each input meets only a run, and whose empty corners are skipped.

The inputs are first copied into panels, [vector of the row][row][lane], and so are the outputs if they must be packed.
A lane of a panel holds PACK numbers, which are summed over together.
Loops over a constant argument unroll, which leaves the small `vec` arrays in registers.
"""

from libc.stdint cimport int32_t

from intrinsics cimport prefetch_row
from sigmoid cimport logistic_gradient
from simd cimport LANES, PACK, dot, load, narrow, opaque, pack, splat, store, sum_lanes, transpose, vec

cdef enum:
    BLOCK = 16  # inputs
    BLOCK_OUTPUTS = 96
    PANEL_ROWS = 102  # room for a last tile's overshoot, and no power of two, so that the vectors spread over the cache
    SCORE_ROWS = 6  # outputs in a tile of scores: with two vectors of inputs, their sums and operands fill 16 registers
    UPDATE_ROWS = 4  # rows in a tile of an update: more would take in more of the band's corners
    MOST_UPCOMING = 64


cdef struct Block:
    Py_ssize_t dim
    Py_ssize_t width  # floats in a row, in whole vectors
    # Set for each step. A row's change is added to its sink, which is usually the same row.
    Py_ssize_t n_inputs
    Py_ssize_t n_shared  # even
    Py_ssize_t n_outputs
    const float* inputs[BLOCK]
    float* input_sinks[BLOCK]
    const float* outputs[PANEL_ROWS]
    float* output_sinks[PANEL_ROWS]
    int32_t starts[BLOCK]  # input i's run of the band is starts[i]:stops[i], and neither falls as i rises
    int32_t stops[BLOCK]
    float rates[BLOCK]
    float* yes  # as [j][i]
    float* no
    # Rows to prefetch as the step goes, a few at a time.
    const float* upcoming[MOST_UPCOMING]
    Py_ssize_t n_upcoming
    double loss
    # Scratch.
    const float* zeros
    float* discard
    float* scores
    float* gradients_by_input  # g, with neighbouring outputs packed
    float* gradients_by_output  # g, with neighbouring inputs packed
    float* transposed  # the inputs, with one in each lane
    float* inputs_along  # a panel in which a row is packed with itself, for the scores
    float* outputs_along
    float* inputs_across  # a panel in which a row is packed with the next, for the updates
    float* outputs_across


cdef inline float* carve_floats(float** cursor, Py_ssize_t n) noexcept nogil:
    cdef float* piece = cursor[0]
    cursor[0] += (n + 15) // 16 * 16
    return piece


cdef inline float* start_block(Block* block, Py_ssize_t dim, Py_ssize_t width, float* scratch) noexcept nogil:
    """Point the block's arrays into `scratch`, which is aligned and starts as zeros. Returns where they end."""
    cdef Py_ssize_t along = (width // LANES + PACK - 1) // PACK * LANES
    block.dim, block.width, block.n_upcoming, block.loss = dim, width, 0, 0
    block.zeros, block.discard = carve_floats(&scratch, width), carve_floats(&scratch, width)
    block.yes, block.no = carve_floats(&scratch, PANEL_ROWS * BLOCK), carve_floats(&scratch, PANEL_ROWS * BLOCK)
    block.scores = carve_floats(&scratch, PANEL_ROWS * BLOCK)
    block.gradients_by_input = block.gradients_by_output = carve_floats(&scratch, PANEL_ROWS * BLOCK)
    block.transposed = carve_floats(&scratch, along * BLOCK)
    block.inputs_along = block.inputs_across = carve_floats(&scratch, along * BLOCK)
    block.outputs_along = block.outputs_across = scratch
    if PACK > 1:
        block.outputs_along = carve_floats(&scratch, along * PANEL_ROWS)
        block.gradients_by_input = carve_floats(&scratch, PANEL_ROWS * BLOCK)
        block.inputs_across = carve_floats(&scratch, width * BLOCK // PACK)
        block.outputs_across = carve_floats(&scratch, width * PANEL_ROWS // PACK)
    return scratch


cdef inline void expect_row(Block* block, const float* row) noexcept nogil:
    if block.n_upcoming < MOST_UPCOMING:
        block.upcoming[block.n_upcoming] = row
        block.n_upcoming += 1


cdef inline void prefetch_next(Block* block) noexcept nogil:
    if block.n_upcoming:
        block.n_upcoming -= 1
        prefetch_row(block.upcoming[block.n_upcoming], block.width)


cdef inline void fill_panels(
    const float** rows, Py_ssize_t n_rows, Py_ssize_t width, float* along, float* across, int capacity
) noexcept nogil:
    """`n_rows` is even. With one number in a lane, the two panels are the same."""
    cdef Py_ssize_t j, k
    cdef const float* first
    cdef const float* second
    cdef vec a, b, next_a, next_b
    for j in range(0, n_rows, 2):
        first, second = rows[j], rows[j + 1]
        for k from 0 <= k < width by PACK * LANES:
            a, b = load(first + k), load(second + k)
            if PACK > 1:
                store(across + (k * capacity + j * LANES) // 2, pack(a, b))
                next_a = next_b = splat(0)
                if k + LANES < width:
                    next_a, next_b = load(first + k + LANES), load(second + k + LANES)
                    store(across + ((k + LANES) * capacity + j * LANES) // 2, pack(next_a, next_b))
                a, b = pack(a, next_a), pack(b, next_b)
            store(along + k // PACK * capacity + j * LANES, a)
            store(along + k // PACK * capacity + (j + 1) * LANES, b)


cdef inline Py_ssize_t packed_depth(const Block* block) noexcept nogil:
    """The lanes of a row packed with itself that are not padding."""
    return block.dim // (PACK * LANES) * LANES + min(block.dim % (PACK * LANES), <Py_ssize_t>LANES)


cdef inline void transpose_inputs(Block* block) noexcept nogil:
    cdef Py_ssize_t i, k
    for k from 0 <= k < packed_depth(block) by LANES:
        for i from 0 <= i < BLOCK by LANES:
            transpose(block.transposed + k * BLOCK + i, BLOCK, block.inputs_along + k * BLOCK + i * LANES)


cdef inline (Py_ssize_t, Py_ssize_t) inputs_meeting(const Block* block, int32_t first, int32_t stop) noexcept nogil:
    """The run of inputs that meet any of the outputs first:stop."""
    cdef Py_ssize_t i
    cdef int32_t counts = 0
    if first < block.n_shared:
        return 0, block.n_inputs
    for i in range(BLOCK):  # both in one sum, which the compiler makes a few vector instructions
        counts += (block.stops[i] <= first) + 256 * (block.starts[i] < stop)
    return counts & 255, counts >> 8


cdef inline void score_tile(Block* block, Py_ssize_t j, Py_ssize_t i, int n_rows, int n_vectors) noexcept nogil:
    cdef vec sums[2 * SCORE_ROWS][2]
    cdef vec x[2]
    cdef vec o
    cdef Py_ssize_t first, k, row, v, depth = packed_depth(block), span = LANES if PACK > 1 else 64
    cdef const float* inputs = block.transposed + i
    cdef const float* outputs
    cdef const float* rows[2 * SCORE_ROWS]
    for row in range(n_rows):
        rows[row] = block.outputs[j + row]
        for v in range(n_vectors):
            sums[row][v] = splat(0)
    for first from 0 <= first < depth by span:
        outputs = block.outputs_along + first * (PANEL_ROWS - 1) + j * LANES
        prefetch_next(block)
        for k in range(first, min(first + span, depth)):
            for v in range(n_vectors):
                x[v] = load(inputs + v * LANES)
            for row in range(n_rows):
                o = splat(outputs[row * LANES + k] if PACK > 1 else rows[row][k])
                for v in range(n_vectors):
                    sums[row][v] = dot(sums[row][v], x[v], o)
            inputs += BLOCK
    for row in range(n_rows):
        for v in range(n_vectors):
            store(block.scores + (j + row) * BLOCK + i + v * LANES, sums[row][v])


cdef inline void block_scores(Block* block) noexcept nogil:
    """x_i.o_j, wherever it has a weight."""
    cdef Py_ssize_t i, high, j = 0
    while LANES == BLOCK and j + SCORE_ROWS < block.n_outputs:
        score_tile(block, j, 0, 2 * SCORE_ROWS, 1)
        j += 2 * SCORE_ROWS
    while j < block.n_outputs:
        i, high = inputs_meeting(block, j, j + SCORE_ROWS)
        i -= i % LANES
        while LANES < BLOCK and i + LANES < high:
            score_tile(block, j, i, SCORE_ROWS, 2)
            i += 2 * LANES
        if i < high:
            score_tile(block, j, i, SCORE_ROWS, 1)
        j += SCORE_ROWS


cdef inline vec pair_gradient(const Block* block, Py_ssize_t at, vec rate, vec* loss) noexcept nogil:
    return logistic_gradient(load(block.scores + at), load(block.yes + at), load(block.no + at), rate, loss)


cdef inline void block_gradients(Block* block, Py_ssize_t n_rows) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef vec first, second, rate, loss = splat(0)
    for i from 0 <= i < BLOCK by LANES:
        rate = load(block.rates + i)
        for j in range(0, n_rows, 2):
            first = second = splat(0)
            if LANES == BLOCK or j < block.n_shared or block.starts[i] <= j + 1 and j < block.stops[i + LANES - 1]:
                first = pair_gradient(block, j * BLOCK + i, rate, &loss)
                second = pair_gradient(block, (j + 1) * BLOCK + i, rate, &loss)
            store(block.gradients_by_output + j * BLOCK + i, narrow(first))
            store(block.gradients_by_output + (j + 1) * BLOCK + i, narrow(second))
            if PACK > 1:
                store(block.gradients_by_input + j // 2 * BLOCK + i, pack(first, second))
    block.loss += sum_lanes(loss)


cdef struct Update:
    # sinks[r] += sum over t of gradients[r, t] * panel[t], for t in 0:n_shared and first:stop.
    float** sinks
    const float* gradients
    const float* panel
    const float** rows  # in its place, where the outputs need no packing
    Py_ssize_t n_shared
    Py_ssize_t first
    Py_ssize_t stop


cdef inline void update_tile(Update update, Py_ssize_t k, int n_vectors, bint of_inputs) noexcept nogil:
    cdef vec sums[UPDATE_ROWS][4]
    cdef vec other[4]
    cdef vec g
    cdef Py_ssize_t row, v, t, capacity = (PANEL_ROWS if of_inputs else BLOCK) // PACK
    cdef const float* panel = update.panel + k * capacity
    cdef float* sink
    for row in range(UPDATE_ROWS):
        for v in range(n_vectors):
            sums[row][v] = splat(0)
    t = 0 if of_inputs and update.n_shared else update.first
    while t < update.stop:
        for v in range(n_vectors):
            if of_inputs and PACK == 1:
                other[v] = load(opaque(update.rows[t] + k) + v * LANES)
            else:
                other[v] = load(panel + (v * capacity + t) * LANES)
        for row in range(UPDATE_ROWS):
            g = splat(update.gradients[t * BLOCK + row if of_inputs else row * BLOCK + t])
            for v in range(n_vectors):
                sums[row][v] = dot(sums[row][v], other[v], g)
        t += 1
        if of_inputs and t == update.n_shared:
            t = update.first
    for row in range(UPDATE_ROWS):
        sink = opaque(update.sinks[row] + k)
        for v in range(n_vectors):
            store(sink + v * LANES, load(sink + v * LANES) + sums[row][v])


cdef inline void update_rows(Block* block, Update update, bint of_inputs) noexcept nogil:
    """In tiles as wide as the registers allow, but never so as to leave one vector on its own."""
    cdef Py_ssize_t left, k = 0, widest = 4 if LANES == 16 else 3
    while k < block.width:
        left = (block.width - k) // LANES
        prefetch_next(block)
        if widest == 4 and left >= 4 and left != 5:
            update_tile(update, k, 4, of_inputs)
            k += 4 * LANES
        elif left >= 3 and (widest == 4 or left != 4):
            update_tile(update, k, 3, of_inputs)
            k += 3 * LANES
        elif left >= 2:
            update_tile(update, k, 2, of_inputs)
            k += 2 * LANES
        else:
            update_tile(update, k, 1, of_inputs)
            k += LANES


cdef inline void block_step(Block* block) noexcept nogil:
    """The whole step. Weights must be 0 for the lanes past the inputs. At rates of 0 nothing is written."""
    cdef Py_ssize_t i, j, low, high, n = block.n_inputs, n_rows = block.n_outputs + (block.n_outputs & 1)
    for i in range(n, BLOCK):
        block.inputs[i], block.input_sinks[i], block.rates[i] = block.zeros, block.discard, 0
        block.starts[i], block.stops[i] = block.n_outputs, block.n_outputs
    for j in range(block.n_outputs, block.n_outputs + SCORE_ROWS):
        block.outputs[j], block.output_sinks[j] = block.zeros, block.discard
    for i from 0 <= i < BLOCK by LANES:
        store(block.yes + block.n_outputs * BLOCK + i, splat(0))
        store(block.no + block.n_outputs * BLOCK + i, splat(0))
    fill_panels(block.inputs, BLOCK, block.width, block.inputs_along, block.inputs_across, BLOCK)
    if PACK > 1:
        fill_panels(block.outputs, n_rows, block.width, block.outputs_along, block.outputs_across, PANEL_ROWS)
    transpose_inputs(block)
    block_scores(block)
    block_gradients(block, n_rows)
    if block.rates[0] == 0:
        return
    for i from 0 <= i < n by UPDATE_ROWS:
        low, high = block.starts[i], block.stops[min(i + UPDATE_ROWS, n) - 1]
        update_rows(
            block,
            Update(
                &block.input_sinks[i], block.gradients_by_input + i, block.outputs_across, &block.outputs[0],
                block.n_shared // PACK, low // PACK, (high + PACK - 1) // PACK,
            ),
            True,
        )
    for j from 0 <= j < block.n_outputs by UPDATE_ROWS:
        low, high = inputs_meeting(block, j, j + UPDATE_ROWS)
        update_rows(
            block,
            Update(
                &block.output_sinks[j], block.gradients_by_output + j * BLOCK, block.inputs_across, NULL,
                0, low // PACK, (min(high, n) + PACK - 1) // PACK,
            ),
            False,
        )
