"""The logistic loss and its gradient, for a score s that is a target with weight `yes`, and is not with weight `no`:

    loss = yes * log(1 + exp(-s)) + no * log(1 + exp(s))        g = rate * (yes * sigmoid(-s) - no * sigmoid(s))
"""

from simd cimport LANES, if_positive, load, quick_exp, quick_log1p, splat, store, sum_lanes, vabs, vec, vmax


cdef inline vec logistic_gradient(vec score, vec yes, vec no, vec rate, vec* loss) noexcept nogil:
    """Returns g, and adds to `loss`."""
    cdef vec size = vabs(score), decay = quick_exp(-size)
    cdef vec wrong = if_positive(score, no, yes), right = if_positive(score, yes, no)
    loss[0] = loss[0] + ((yes + no) * quick_log1p(decay) + wrong * size)
    return if_positive(score, rate, -rate) * (right * decay - wrong) / (splat(1) + decay)


cdef inline float signed_gradients(float* scores, float* signs, Py_ssize_t n, float rate) noexcept nogil:
    """Turn `n` scores into g, and return their loss. A sign is 1 for a target, -1 for none, and 0 to skip.

    A vector's worth after the end of each array is overwritten.
    """
    cdef vec sign, loss = splat(0)
    cdef Py_ssize_t j
    store(signs + n, splat(0))
    store(scores + n, splat(0))
    for j from 0 <= j < n by LANES:
        sign = load(signs + j)
        store(
            scores + j,
            logistic_gradient(load(scores + j), vmax(sign, splat(0)), vmax(-sign, splat(0)), splat(rate), &loss),
        )
    return sum_lanes(loss)
