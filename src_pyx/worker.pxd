"""What the logistic objectives share: the job, each worker's view of a chunk, and its windows."""

from libc.stdint cimport int32_t, uint64_t

from block cimport BLOCK, Block
from draws cimport RADIUS_RUN, Choice, Chunk, Text
from intrinsics cimport has_bit
from replica cimport Replica
from strand cimport Strand
from tile cimport Tile

cdef enum:
    MAX_DEPTH = 128  # a Huffman tree of int64 counts has under 92 levels, and is grafted at most 32 deep
    RARE_LINK = 512  # the nodes from here on are seldom in the cache
    BAGS = RADIUS_RUN  # CBOW's windows that have one radius, and the strands of a step


cdef struct Job:
    Text text
    Py_ssize_t window_size  # the mean number of context words
    Py_ssize_t chunk_size
    Py_ssize_t n_words
    Py_ssize_t dim
    Py_ssize_t width
    bint cbow
    Py_ssize_t negative  # 0 without negative sampling
    float draws_per_pair  # the noise words that a block shares, for each pair that its average input has
    Py_ssize_t ring_mask
    float step_limit  # see `split_step` and `train_cbow`
    float strand_limit  # see `may_share`
    float burst_limit  # see `set_rates`
    const Choice* alias
    const int32_t* links  # NULL without hierarchical softmax
    const int32_t* top_links  # for each word, the link by which its path enters the top nodes
    const float* reaches  # the chance that a window reaches each distance, with BLOCK zeros on either side
    Py_ssize_t first_output  # the row of the first word's output vector
    Py_ssize_t first_node  # the row of the tree's root
    const uint64_t* held  # the rows that must not change; NULL for none


cdef struct Noise:
    uint64_t seed
    Py_ssize_t n_drawn
    Py_ssize_t first  # the draw with which the next step starts
    int32_t* words  # a ring of the latest draws
    float** rows
    unsigned char marks[1024]  # by their last bits, the words that may be among a step's targets


cdef struct Path:
    Py_ssize_t length
    float* rows[MAX_DEPTH]
    float signs[MAX_DEPTH]


cdef struct Worker:
    Block block
    Tile tile
    Strand strand
    Replica replica
    Noise noise
    Path paths[2]  # of this centre and the next
    Chunk chunk
    float rate
    double n_pairs
    int32_t* buffer
    # For each token of the chunk: its window as drawn and at its widest, and its rows.
    int32_t* lows
    int32_t* highs
    int32_t* widest_lows
    int32_t* widest_highs
    float** input_rows
    float** output_rows
    # For each context word of one window.
    float** inputs
    float** sinks
    # For each of a step's bags.
    float* means
    float* mean_steps
    # For each node on their paths.
    float** outputs
    float* signs
    float* scores


cdef inline float* sink_for(const Job* job, Worker* worker, Py_ssize_t row, float* place) noexcept nogil:
    """Where the change to a row goes."""
    return worker.block.discard if job.held != NULL and has_bit(job.held, row) else place


cdef inline Py_ssize_t gather_window(const Job* job, Worker* worker, Py_ssize_t centre, float** rows) noexcept nogil:
    """List the input rows of a centre's context words, and return their number."""
    cdef Py_ssize_t i, low = worker.lows[centre], n = worker.highs[centre] - low - 1
    for i in range(n):
        rows[i] = worker.input_rows[low + i + (low + i >= centre)]
    return n


cdef inline float** window_sinks(const Job* job, Worker* worker, Py_ssize_t centre, float** rows) noexcept nogil:
    """Where the changes to those `rows` go."""
    cdef Py_ssize_t i, low = worker.lows[centre]
    if job.held == NULL:
        return rows
    for i in range(worker.highs[centre] - low - 1):
        worker.sinks[i] = sink_for(job, worker, worker.chunk.rows[low + i + (low + i >= centre)], rows[i])
    return worker.sinks


cdef inline void set_rates(const Job* job, Worker* worker, const int32_t* words, const float* contexts) noexcept nogil:
    """Each input's rate. `words` and `contexts` give each input's word, and its number of context words.

    A word that fills much of a block would take all its steps from the same place, and overshoot. So the rate times
    its context words over all its places is held to the burst limit, or to that of one place if that is more.
    """
    cdef Py_ssize_t i, j, n = worker.block.n_inputs
    cdef int32_t places
    cdef int32_t lanes[BLOCK]
    for i in range(BLOCK):
        lanes[i] = words[i] if i < n else -2
    for i in range(n):
        places = 0
        for j in range(BLOCK):
            places += lanes[j] == lanes[i]
        worker.block.rates[i] = worker.rate
        if worker.rate * places * contexts[i] > job.burst_limit:
            worker.block.rates[i] = max(worker.rate, job.burst_limit / contexts[i]) / places
