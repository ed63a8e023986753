"""Negative sampling and hierarchical softmax, for Skip-Gram and CBOW.

All four are logistic steps over "input rows" and "output rows with signs". Skip-Gram's inputs
are a window's context rows, and CBOW's is their mean. The outputs are the centre word and some
noise words, or the nodes on the centre word's path through the Huffman tree.
"""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from bag cimport mean_of_rows, spread_step
from draws cimport END, Choice, Chunk, Text, draw, draw_noise, draw_windows, make_text, noise_seed, read_chunk
from intrinsics cimport count_bits, fetch_and_add, has_bit, prefetch, prefetch_row
from replica cimport Replica, find_row
from simd cimport flush_denormals, restore_denormals, whole_vectors
from tile cimport MAX_INPUTS, MAX_OUTPUTS, Tile, logistic_step, set_output, settle_loss, start_tile

import numpy as np

cdef enum:
    # Noise words come from a pool of POOL_SETS sets that steps take in turn, and the pool is drawn
    # afresh once each set has served POOL_USES times. That keeps noise rows in this core's cache.
    POOL_SETS = 8
    POOL_USES = 8
    MAX_DEPTH = 128  # a Huffman tree of int64 counts has under 92 levels, and is grafted at most 32 deep
    LOOKAHEAD = 3  # centres between a row's prefetch and its use

LONGEST_PATH = MAX_DEPTH
TILE_SHAPE = (MAX_INPUTS, MAX_OUTPUTS)
POOL_SHAPE = (POOL_SETS, POOL_USES)


cdef struct Job:
    Text text
    Py_ssize_t chunk_size
    Py_ssize_t n_words
    Py_ssize_t width
    bint cbow
    Py_ssize_t negative  # 0 without negative sampling
    const Choice* alias
    const int32_t* links  # NULL without hierarchical softmax
    Py_ssize_t first_output  # the row of the first word's output vector
    Py_ssize_t first_node  # the row of the tree's root
    const uint64_t* held  # the rows that must not change; NULL for none


cdef struct Pool:
    int32_t* words
    float** rows
    float* stand_ins  # copies of the held rows among them


cdef struct Path:
    Py_ssize_t length
    float* rows[MAX_DEPTH]
    float signs[MAX_DEPTH]


cdef struct Worker:
    Tile tile
    Replica replica
    Pool pool
    Pool next_pool
    uint64_t noise_seed
    Py_ssize_t n_noise_draws
    Py_ssize_t n_pool_steps
    Path paths[2]  # of this centre and the next
    int32_t* buffer
    int32_t* lows
    int32_t* highs
    float** input_rows  # for each token of the chunk
    float** output_rows
    float** inputs  # for each context word of one window
    float** sinks
    float* mean
    float* mean_step
    float* discard  # the sink of held rows
    int64_t n_pairs


cdef inline void* carve(uint8_t** cursor, Py_ssize_t size) noexcept nogil:
    cdef void* piece = cursor[0]
    cursor[0] += (size + 63) // 64 * 64
    return piece


cdef Py_ssize_t lay_out(const Job* job, Worker* worker, uint8_t* scratch) noexcept nogil:
    """Point the worker's arrays into `scratch`, and return the bytes that they take."""
    cdef uint8_t* cursor = <uint8_t*>((<size_t>scratch + 63) // 64 * 64)
    cdef Py_ssize_t n_tokens = job.chunk_size + 2 * job.text.window, n_pool = POOL_SETS * job.negative
    cdef Py_ssize_t row_size = job.width * sizeof(float)
    start_tile(&worker.tile, job.width, <float*>carve(&cursor, MAX_INPUTS * row_size))
    worker.mean = <float*>carve(&cursor, row_size)
    worker.mean_step = <float*>carve(&cursor, row_size)
    worker.discard = <float*>carve(&cursor, row_size)
    worker.pool.words = <int32_t*>carve(&cursor, n_pool * sizeof(int32_t))
    worker.pool.rows = <float**>carve(&cursor, n_pool * sizeof(float*))
    worker.next_pool.words = <int32_t*>carve(&cursor, n_pool * sizeof(int32_t))
    worker.next_pool.rows = <float**>carve(&cursor, n_pool * sizeof(float*))
    worker.pool.stand_ins = <float*>carve(&cursor, (job.held != NULL) * n_pool * row_size)
    worker.next_pool.stand_ins = <float*>carve(&cursor, (job.held != NULL) * n_pool * row_size)
    worker.inputs = <float**>carve(&cursor, 2 * job.text.window * sizeof(float*))
    worker.sinks = <float**>carve(&cursor, 2 * job.text.window * sizeof(float*))
    worker.buffer = <int32_t*>carve(&cursor, n_tokens * sizeof(int32_t))
    worker.lows = <int32_t*>carve(&cursor, n_tokens * sizeof(int32_t))
    worker.highs = <int32_t*>carve(&cursor, n_tokens * sizeof(int32_t))
    worker.input_rows = <float**>carve(&cursor, n_tokens * sizeof(float*))
    worker.output_rows = <float**>carve(&cursor, n_tokens * sizeof(float*))
    return cursor - scratch + 64


cdef void step(Worker* worker, float** inputs, float** sinks, Py_ssize_t m, Py_ssize_t n, float rate) noexcept nogil:
    """The one compiled copy of the unrolled tile."""
    logistic_step(&worker.tile, inputs, sinks, m, n, rate)


cdef void turn_pool(const Job* job, Worker* worker) noexcept nogil:
    """Put the next pool to use, and draw the one after it."""
    cdef Py_ssize_t i
    worker.pool, worker.next_pool = worker.next_pool, worker.pool
    for i in range(POOL_SETS * job.negative):
        worker.next_pool.words[i] = draw_noise(job.alias, job.n_words, draw(worker.noise_seed, worker.n_noise_draws))
        worker.n_noise_draws += 1
    for i in range(POOL_SETS * job.negative):
        worker.next_pool.rows[i] = find_row(&worker.replica, job.first_output + worker.next_pool.words[i])
        if job.held != NULL and has_bit(job.held, job.first_output + worker.next_pool.words[i]):
            worker.next_pool.rows[i] = <float*>memcpy(
                worker.next_pool.stand_ins + i * job.width, worker.next_pool.rows[i], job.width * sizeof(float)
            )
    worker.n_pool_steps = 0


cdef inline void negative_step(
    const Job* job, Worker* worker, float** inputs, float** sinks, Py_ssize_t n_inputs,
    int32_t target, float* target_row, float rate,
) noexcept nogil:
    """Tell the target from one set of noise words, which all the inputs share."""
    if worker.n_pool_steps == POOL_SETS * POOL_USES:
        turn_pool(job, worker)
    cdef Py_ssize_t i, n = 1, first = (worker.n_pool_steps & (POOL_SETS - 1)) * job.negative
    cdef Py_ssize_t ahead = worker.n_pool_steps * job.negative // POOL_USES  # through the next pool at an even pace
    worker.n_pool_steps += 1
    worker.tile.upcoming[2] = worker.next_pool.rows[ahead]
    set_output(&worker.tile, 0, target_row, 1)
    for i in range(first, first + job.negative):
        if n == MAX_OUTPUTS:
            step(worker, inputs, sinks, n_inputs, n, rate)
            ahead = min(ahead + 1, POOL_SETS * job.negative - 1)
            worker.tile.upcoming[2] = worker.next_pool.rows[ahead]
            n = 0
        set_output(&worker.tile, n, worker.pool.rows[i], 0 if worker.pool.words[i] == target else -1)
        n += 1
    step(worker, inputs, sinks, n_inputs, n, rate)


cdef inline void find_path(const Job* job, Worker* worker, int32_t word, Path* path) noexcept nogil:
    """The nodes from `word` up to the root, with the first few (the rarest) prefetched."""
    cdef Py_ssize_t n = 0
    cdef int32_t link = -1 if word == END else job.links[word]
    while link >= 0:
        path.rows[n] = find_row(&worker.replica, job.first_node + (link >> 1))
        path.signs[n] = 1 - 2 * (link & 1)
        if link >= 512:
            prefetch_row(path.rows[n], job.width)
        link = job.links[job.n_words + (link >> 1)]
        n += 1
    path.length = n


cdef inline void hierarchical_step(
    Worker* worker, float** inputs, float** sinks, Py_ssize_t n_inputs, const Path* path, float rate
) noexcept nogil:
    """Predict each turn on the path to the target."""
    cdef Py_ssize_t first, j, n
    for first from 0 <= first < path.length by MAX_OUTPUTS:
        n = min(<Py_ssize_t>MAX_OUTPUTS, path.length - first)
        for j in range(n):
            set_output(&worker.tile, j, path.rows[first + j], path.signs[first + j])
        step(worker, inputs, sinks, n_inputs, n, rate)


cdef inline void predict_centre(
    const Job* job, Worker* worker, float** inputs, float** sinks, Py_ssize_t n_inputs,
    const Chunk* chunk, Py_ssize_t centre, float rate,
) noexcept nogil:
    cdef Py_ssize_t first, n
    worker.n_pairs += n_inputs
    for first from 0 <= first < n_inputs by MAX_INPUTS:
        n = min(<Py_ssize_t>MAX_INPUTS, n_inputs - first)
        if job.links != NULL:
            hierarchical_step(worker, inputs + first, sinks + first, n, &worker.paths[centre & 1], rate)
        if job.negative:
            negative_step(
                job, worker, inputs + first, sinks + first, n, chunk.rows[centre], worker.output_rows[centre], rate
            )


cdef inline void train_window(
    const Job* job, Worker* worker, const Chunk* chunk, Py_ssize_t centre, float rate
) noexcept nogil:
    cdef Py_ssize_t i, position, low = worker.lows[centre], n = worker.highs[centre] - low - 1
    cdef float** sinks = worker.inputs
    if n == 0:
        return
    for i in range(n):
        position = low + i
        worker.inputs[i] = worker.input_rows[position + (position >= centre)]
    if job.held != NULL:
        sinks = worker.sinks
        for i in range(n):
            position = low + i + (low + i >= centre)
            sinks[i] = worker.discard if has_bit(job.held, chunk.rows[position]) else worker.inputs[i]
    if not job.cbow:
        predict_centre(job, worker, worker.inputs, sinks, n, chunk, centre, rate)
        return
    mean_of_rows(worker.mean, worker.inputs, n, job.width)
    predict_centre(job, worker, &worker.mean, &worker.mean_step, 1, chunk, centre, rate)
    if rate != 0:
        spread_step(worker.mean_step, sinks, n, job.width)


cdef void train_chunk(const Job* job, Worker* worker, Py_ssize_t start, float rate) noexcept nogil:
    cdef Chunk chunk = read_chunk(&job.text, start, start + job.chunk_size, worker.buffer)
    cdef Py_ssize_t i, row
    if chunk.length == 0:
        return
    draw_windows(&job.text, &chunk, start, worker.lows, worker.highs)
    for i in range(chunk.length):
        row = max(chunk.rows[i], 0)
        worker.input_rows[i] = find_row(&worker.replica, row)
        worker.output_rows[i] = find_row(&worker.replica, job.first_output + row) if job.negative else NULL
    if job.negative:
        worker.noise_seed = noise_seed(job.text.seed, start)
        worker.n_noise_draws = 0
        turn_pool(job, worker)
        turn_pool(job, worker)
    if job.links != NULL:
        find_path(job, worker, chunk.rows[chunk.first], &worker.paths[chunk.first & 1])
    for i in range(chunk.first, chunk.last):
        worker.tile.upcoming[0] = worker.input_rows[min(i + job.text.window + LOOKAHEAD, chunk.length - 1)]
        if job.negative:
            worker.tile.upcoming[1] = worker.output_rows[min(i + LOOKAHEAD, chunk.length - 1)]
        if job.links != NULL and i + 1 < chunk.last:
            prefetch(job.links + max(chunk.rows[min(i + LOOKAHEAD, chunk.length - 1)], 0))
            find_path(job, worker, chunk.rows[i + 1], &worker.paths[(i + 1) & 1])
        train_window(job, worker, &chunk, i, rate)


cdef class Trainer:
    """Trains `weights` in place, a round at a time.

    weights: (rows, stride) float32, zero past `dim`, with a stride that is a multiple of 16. The input vectors
    come first. The output vectors start at row `first_output`, and the tree's nodes at row `first_node`.
    alias: from `sampling`, or None. links: a valid tree from `trees`, or None.
    held: a bit for each row, or None. A held output row must not be that of a word in the text.
    """

    cdef Job job
    cdef float[:, ::1] weights
    cdef object keep_alive

    def __init__(
        self, float[:, ::1] weights, Py_ssize_t dim, const int32_t[::1] ids, const Choice[::1] lookup, *,
        Py_ssize_t window, bint shrink, bint cbow, Py_ssize_t chunk_size, Py_ssize_t n_words,
        Py_ssize_t negative, const Choice[::1] alias, Py_ssize_t first_output,
        const int32_t[::1] links, Py_ssize_t first_node, const uint64_t[::1] held,
    ):
        if (
            weights.shape[1] % 16 or not 0 < dim <= weights.shape[1]
            or max(first_output, first_node) + n_words > weights.shape[0]
            or alias is not None and (alias.shape[0] != n_words or negative < 1)
            or links is not None and links.shape[0] != 2 * n_words - 1
            or held is not None and 64 * held.shape[0] < weights.shape[0]
        ):
            raise ValueError("the weights and tables do not fit together")
        self.weights = weights
        self.keep_alive = ids, lookup, alias, links, held
        self.job.text = make_text(ids, lookup, 0, window, shrink)
        self.job.chunk_size = chunk_size
        self.job.n_words = n_words
        self.job.width = whole_vectors(dim)
        self.job.cbow = cbow
        self.job.first_output, self.job.first_node = first_output, first_node
        if alias is not None:
            self.job.negative = negative
            self.job.alias = &alias[0]
        if links is not None:
            self.job.links = &links[0]
        if held is not None:
            self.job.held = &held[0]

    def rows_per_chunk(self):
        """The most rows that one chunk can ask for."""
        cdef Py_ssize_t size = self.job.chunk_size, window = self.job.text.window
        cdef Py_ssize_t n_steps = size * (1 if self.job.cbow else (2 * window + MAX_INPUTS - 1) // MAX_INPUTS)
        cdef Py_ssize_t n_noise = (n_steps // (POOL_SETS * POOL_USES) + 3) * POOL_SETS * self.job.negative
        return 2 * (size + 2 * window) + n_noise + (0 if self.job.links == NULL else size * MAX_DEPTH)

    def train(
        self, uint64_t seed, const int64_t[::1] starts, const float[::1] rates, int n_workers,
        replicas=None, bint in_turn=True,
    ):
        """Train on the chunk at each of `starts` at its rate; return the summed loss and the pairs seen.

        Workers take the chunks `in_turn`, or else as they come free. At a rate of 0 nothing is written.
        replicas: the (private, touched, slots, copies) arrays that `merge.merge_replicas` takes.
        """
        cdef const uint64_t[::1] private
        cdef uint64_t[:, ::1] touched
        cdef int32_t[:, ::1] slots
        cdef float[:, :, ::1] copies
        cdef Worker sizing
        cdef uint8_t[:, ::1] scratch = np.zeros((n_workers, lay_out(&self.job, &sizing, NULL)), np.uint8)
        cdef double[:, ::1] totals = np.zeros((n_workers, 2))
        cdef Replica shared = Replica(&self.weights[0, 0], self.weights.shape[1], NULL, NULL, NULL, NULL, 0)
        cdef bint copying = replicas is not None
        cdef int64_t next_chunk = n_workers
        cdef Py_ssize_t block, n_private = 0
        cdef int w
        if rates.shape[0] != starts.shape[0]:
            raise ValueError("each chunk needs a rate")
        if copying:
            private, touched, slots, copies = replicas
            n_chunks = -(-len(starts) // <object>n_workers) if in_turn else len(starts)
            for block in range(private.shape[0]):
                n_private += count_bits(private[block])
            room = min(n_chunks * self.rows_per_chunk(), n_private)
            if copies.shape[0] != n_workers or copies.shape[1] < room or slots.shape[1] != self.weights.shape[0]:
                raise ValueError("the replicas are too small")
        self.job.text.seed = seed
        for w in prange(n_workers, nogil=True, num_threads=n_workers, schedule="static", chunksize=1):
            run_worker(
                &self.job, &scratch[w, 0], starts, rates, w, n_workers, NULL if in_turn else &next_chunk, &totals[w, 0],
                own_copies(shared, &private[0], &touched[w, 0], &slots[w, 0], &copies[w, 0, 0]) if copying else shared,
            )
        loss, n_pairs = np.sum(totals, axis=0)
        return float(loss), float(n_pairs)


cdef inline Replica own_copies(
    Replica base, const uint64_t* private, uint64_t* touched, int32_t* slots, float* copies
) noexcept nogil:
    return Replica(base.shared, base.stride, private, touched, slots, copies, 0)


cdef void run_worker(
    const Job* job, uint8_t* scratch, const int64_t[::1] starts, const float[::1] rates,
    Py_ssize_t chunk, Py_ssize_t n_workers, int64_t* next_chunk, double* totals, Replica replica,
) noexcept nogil:
    cdef Worker worker
    cdef unsigned flags = flush_denormals()
    lay_out(job, &worker, scratch)
    worker.replica = replica
    worker.n_pairs = 0
    while chunk < starts.shape[0]:
        train_chunk(job, &worker, starts[chunk], rates[chunk])
        chunk = chunk + n_workers if next_chunk == NULL else fetch_and_add(next_chunk, 1)
    settle_loss(&worker.tile)
    totals[0] = worker.tile.loss
    totals[1] = worker.n_pairs
    restore_denormals(flags)
