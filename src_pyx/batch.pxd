"""A batch of the softmax's examples, as `Softmax.train` describes them."""

from libc.stdint cimport int32_t, int64_t

from counts cimport Count


cdef struct Batch:
    Py_ssize_t size
    Py_ssize_t columns  # the size in whole vectors
    bint is_packed
    Py_ssize_t pitch  # the stride of arrays that have a column for each example
    const int64_t* input_starts
    const int32_t* inputs
    const int64_t* target_starts
    const int64_t* target_stops
    const Count* targets
    const float* weights


cdef inline int64_t first_target(const Batch* batch, Py_ssize_t example, Py_ssize_t word) noexcept nogil:
    """The place of the example's first target that is `word` or later."""
    cdef int64_t middle, low = batch.target_starts[example], high = batch.target_stops[example]
    while low < high:
        middle = (low + high) // 2
        if batch.targets[middle].word < word:
            low = middle + 1
        else:
            high = middle
    return low
