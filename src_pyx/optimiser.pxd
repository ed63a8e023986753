"""The step that a row takes, given its gradient."""

from libc.math cimport sqrtf

from simd cimport LANES, add_scaled, load, splat, store, sum_lanes, vec


cdef struct Optimiser:
    float rate
    const float* paces  # for each row, a factor on the rate; NULL for all ones
    # Adam's state; NULL for plain SGD. A row's state is its mean gradient (`stride` floats)
    # and then, in a cache line of their own, its mean square and the weights of the two means.
    float* state
    Py_ssize_t stride
    float momentum
    float memory  # the mean square's counterpart to momentum
    float decay  # a step shrinks the row by this times the rate


cdef inline void sgd_update(float* row, const float* gradient, float rate, Py_ssize_t width) noexcept nogil:
    add_scaled(row, gradient, -rate, width)


cdef inline void adam_update(
    const Optimiser* adam, float* row, const float* gradient, float* mean, float rate, Py_ssize_t width
) noexcept nogil:
    """Adam with one second moment for the row, which makes the step's length about `rate`."""
    cdef float* tail = mean + adam.stride
    cdef vec g, squares = splat(0)
    cdef Py_ssize_t k
    for k from 0 <= k < width by LANES:
        g = load(gradient + k)
        squares = squares + g * g
        store(mean + k, g + splat(adam.momentum) * (load(mean + k) - g))
    tail[0] = adam.memory * tail[0] + (1 - adam.memory) * sum_lanes(squares)
    tail[1] = adam.memory * tail[1] + (1 - adam.memory)
    tail[2] = adam.momentum * tail[2] + (1 - adam.momentum)
    cdef vec step = splat(rate / (tail[2] * sqrtf(tail[0] / tail[1]) + <float>1e-20))
    cdef vec kept = splat(1 - rate * adam.decay)
    for k from 0 <= k < width by LANES:
        store(row + k, kept * load(row + k) - step * load(mean + k))


cdef inline void update_row(
    const Optimiser* optimiser, float* matrix, Py_ssize_t index, const float* gradient, Py_ssize_t width
) noexcept nogil:
    cdef float* row = matrix + index * optimiser.stride
    cdef float rate = optimiser.rate if optimiser.paces == NULL else optimiser.rate * optimiser.paces[index]
    if rate == 0:
        return
    if optimiser.state == NULL:
        sgd_update(row, gradient, rate, width)
    else:
        adam_update(optimiser, row, gradient, optimiser.state + index * (optimiser.stride + 16), rate, width)


cdef inline Optimiser make_optimiser(const float[:, ::1] matrix, steps) except *:
    cdef Optimiser optimiser = Optimiser(0, NULL, NULL, matrix.shape[1], steps.momentum, steps.memory, steps.decay)
    cdef const float[::1] paces = steps.paces
    cdef float[:, ::1] moments = steps.moments
    if paces is not None:
        if paces.shape[0] != matrix.shape[0]:
            raise ValueError("each row needs a pace")
        optimiser.paces = &paces[0]
    if moments is not None:
        if moments.shape[0] != matrix.shape[0] or moments.shape[1] != matrix.shape[1] + 16:
            raise ValueError("the moments do not fit the matrix")
        optimiser.state = &moments[0, 0]
    return optimiser
