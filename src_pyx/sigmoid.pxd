"""The logistic loss and its gradient, for a score s that is a target with weight `yes`, and is not with weight `no`:

    loss = yes * log(1 + exp(-s)) + no * log(1 + exp(s))        g = rate * (yes * sigmoid(-s) - no * sigmoid(s))
"""

from simd cimport if_positive, quick_exp, quick_log1p, splat, vabs, vec


cdef inline vec logistic_gradient(vec score, vec yes, vec no, vec rate, vec* loss) noexcept nogil:
    """Returns g, and adds to `loss`."""
    cdef vec size = vabs(score), decay = quick_exp(-size)
    cdef vec wrong = if_positive(score, no, yes), right = if_positive(score, yes, no)
    loss[0] = loss[0] + ((yes + no) * quick_log1p(decay) + wrong * size)
    return if_positive(score, rate, -rate) * (right * decay - wrong) / (splat(1) + decay)
