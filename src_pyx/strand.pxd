"""CBOW's negative sampling for a strand: a few windows, far enough apart to share noise words.

Each window's mean x_i has its own target row t_i, and all have the noise rows o_j. With g from `logistic_gradient`:

    step_i += g_i t_i + sum_j g_ij o_j        t_i += g_i x_i        o_j += sum_i g_ij x_i

Loops over a constant argument unroll, which leaves the small `vec` arrays in registers.
"""

from bag cimport store_dots
from intrinsics cimport prefetch
from sigmoid cimport signed_gradients
from simd cimport LANES, held, load, splat, store, vec

cdef enum:
    STRAND = 8  # windows
    STRAND_NOISE = 5  # noise rows at once: they and their changes fill most of AVX2's 16 registers
    PLACES = 8  # scores kept for each window: the noise rows', and then the target's


cdef struct Strand:
    Py_ssize_t width
    Py_ssize_t n_windows
    float* means  # STRAND rows, of which the windows have the first
    float* steps  # may be the means
    bint has_steps  # whether `steps` holds sums to add to
    float* targets[STRAND]
    float* noise[STRAND_NOISE]
    float* noise_sinks[STRAND_NOISE]
    # Rows to prefetch on the way.
    const float* next_targets[STRAND]
    const float* next_inputs[STRAND]
    const float* next_noise[STRAND_NOISE]
    float signs[(STRAND + 2) * PLACES]
    float scores[(STRAND + 2) * PLACES]


cdef inline void score_two(Strand* strand, Py_ssize_t first, int n_noise, bint has_targets) noexcept nogil:
    cdef vec sums[2][PLACES]
    cdef vec x[2]
    cdef vec o
    cdef Py_ssize_t i, j, k
    for i in range(2):
        for j in range(PLACES):
            sums[i][j] = splat(0)
    for k from 0 <= k < strand.width by LANES:
        for i in range(2):
            x[i] = load(strand.means + (first + i) * strand.width + k)
            if has_targets:
                sums[i][n_noise] = sums[i][n_noise] + x[i] * load(strand.targets[first + i] + k)
                prefetch(strand.next_targets[first + i] + k)
        for j in range(n_noise):
            o = held(load(strand.noise[j] + k))
            for i in range(2):
                sums[i][j] = sums[i][j] + x[i] * o
    for i in range(2):
        store_dots(strand.scores + (first + i) * PLACES, sums[i], n_noise + has_targets)


cdef inline void update_strand(Strand* strand, int n_noise, bint has_targets) noexcept nogil:
    cdef vec o[STRAND_NOISE]
    cdef vec o_step[STRAND_NOISE]
    cdef vec x, step, g, target
    cdef float* row
    cdef float* steps = strand.steps
    cdef const float* means = strand.means
    cdef bint has_steps = strand.has_steps
    cdef Py_ssize_t i, j, k, n = strand.n_windows, width = strand.width
    for k from 0 <= k < width by LANES:
        for j in range(n_noise):
            o[j], o_step[j] = load(strand.noise[j] + k), splat(0)
            prefetch(strand.next_noise[j] + k)
        for i in range(n):
            x = load(means + i * width + k)
            step = load(steps + i * width + k) if has_steps else splat(0)
            if has_targets:
                prefetch(strand.next_inputs[i] + k)
                row, g = strand.targets[i] + k, splat(strand.scores[i * PLACES + n_noise])
                target = load(row)
                step = step + g * target
                store(row, target + g * x)
            for j in range(n_noise):
                g = splat(strand.scores[i * PLACES + j])
                step = step + g * o[j]
                o_step[j] = o_step[j] + g * x
            store(steps + i * width + k, step)
        for j in range(n_noise):
            store(strand.noise_sinks[j] + k, load(strand.noise_sinks[j] + k) + o_step[j])


cdef inline float unrolled_strand(Strand* strand, int n_noise, bint has_targets, float rate) noexcept nogil:
    cdef Py_ssize_t i, n = strand.n_windows
    for i in range(0, n, 2):
        score_two(strand, i, n_noise, has_targets)
    cdef float loss = signed_gradients(strand.scores, strand.signs, n * PLACES, rate)
    if rate != 0:
        update_strand(strand, n_noise, has_targets)
    return loss


cdef inline float strand_step(Strand* strand, Py_ssize_t n_noise, bint has_targets, float rate) noexcept nogil:
    """The whole step, which returns its loss. Without targets it has STRAND_NOISE noise rows."""
    if not has_targets:
        return unrolled_strand(strand, STRAND_NOISE, False, rate)
    if n_noise == 5:
        return unrolled_strand(strand, 5, True, rate)
    if n_noise == 4:
        return unrolled_strand(strand, 4, True, rate)
    if n_noise == 3:
        return unrolled_strand(strand, 3, True, rate)
    if n_noise == 2:
        return unrolled_strand(strand, 2, True, rate)
    return unrolled_strand(strand, 1, True, rate)
