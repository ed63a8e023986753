"""Hierarchical softmax for Skip-Gram: the top of the tree in a block, and the rest of each path in tiles."""

from libc.stdint cimport int32_t
from libc.string cimport memset

from block cimport BLOCK, Block, block_step
from intrinsics cimport prefetch, prefetch_row
from replica cimport make_copies, place_row
from simd cimport LANES, PACK, load, store
from tile cimport MAX_INPUTS, MAX_OUTPUTS, logistic_step, set_output
from worker cimport RARE_LINK, Job, Path, Worker

cdef enum:
    TOP_NODES = 8 * PACK  # each deeper node lies on too few of a block's paths to be worth its share of the products
    LOOKAHEAD = 3  # centres between a link's prefetch and its use


cdef inline void predict_top_nodes(
    const Job* job, Worker* worker, const int32_t* targets, const float* weights, Py_ssize_t n_targets
) noexcept nogil:
    """Each of the tree's first nodes is scored once for an input, however many of its targets lie below."""
    cdef Block* block = &worker.block
    cdef Py_ssize_t i, j, node, n = min(<Py_ssize_t>TOP_NODES, job.n_words & ~1)
    cdef int32_t link
    cdef float* side
    memset(block.yes, 0, n * BLOCK * sizeof(float))
    memset(block.no, 0, n * BLOCK * sizeof(float))
    for j in range(n_targets):
        link = job.top_links[targets[j]]
        side = (block.no if link & 1 else block.yes) + (link >> 1) * BLOCK
        for i from 0 <= i < BLOCK by LANES:
            store(side + i, load(side + i) + load(weights + j * BLOCK + i))
    for node in range(min(n, job.n_words - 1) - 1, 0, -1):
        link = job.links[job.n_words + node]
        side = (block.no if link & 1 else block.yes) + (link >> 1) * BLOCK
        for i from 0 <= i < BLOCK by LANES:
            store(side + i, load(side + i) + load(block.yes + node * BLOCK + i) + load(block.no + node * BLOCK + i))
    for node in range(n):
        block.outputs[node] = block.output_sinks[node] = place_row(&worker.replica, job.first_node + node)
    make_copies(&worker.replica, 0)
    for i in range(block.n_inputs):
        block.starts[i] = block.stops[i] = n
    block.n_shared = block.n_outputs = n
    block_step(block)


cdef inline void find_path(const Job* job, Worker* worker, int32_t word, Path* path) noexcept nogil:
    """The nodes from `word` up to the root or the top nodes, with the first few (the rarest) prefetched."""
    cdef Py_ssize_t n = 0
    cdef int32_t link = job.links[word]
    while link >= 2 * TOP_NODES:
        path.rows[n] = place_row(&worker.replica, job.first_node + (link >> 1))
        path.signs[n] = 1 - 2 * (link & 1)
        if link >= RARE_LINK:
            prefetch_row(path.rows[n], job.width)
        link = job.links[job.n_words + (link >> 1)]
        n += 1
    path.length = n


cdef inline void predict_path(
    const Job* job, Worker* worker, Py_ssize_t centre, float** inputs, float** sinks, Py_ssize_t n_inputs
) noexcept nogil:
    """Predict each turn on the path to the centre word. Centres must come in order, each once."""
    cdef Py_ssize_t first_input, first, j, m, n
    cdef const Path* path = &worker.paths[centre & 1]
    # Even tiles, since a small one takes nearly as long as a full one.
    cdef Py_ssize_t size = (path.length + 1) // 2 if MAX_OUTPUTS < path.length <= 2 * MAX_OUTPUTS else MAX_OUTPUTS
    make_copies(&worker.replica, 0)
    if centre + 1 < worker.chunk.last:
        prefetch(job.links + worker.chunk.rows[min(centre + LOOKAHEAD, worker.chunk.length - 1)])
        find_path(job, worker, worker.chunk.rows[centre + 1], &worker.paths[(centre + 1) & 1])
    for first_input from 0 <= first_input < n_inputs by MAX_INPUTS:
        m = min(<Py_ssize_t>MAX_INPUTS, n_inputs - first_input)
        for first from 0 <= first < path.length by size:
            n = min(size, path.length - first)
            for j in range(n):
                set_output(&worker.tile, j, path.rows[first + j], path.signs[first + j])
            logistic_step(&worker.tile, inputs + first_input, sinks + first_input, m, n, worker.rate)
