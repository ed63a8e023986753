"""Negative sampling and hierarchical softmax, for Skip-Gram and CBOW.

All four are logistic steps over input rows and output rows. Skip-Gram's inputs are tokens' own rows, and CBOW's are
the means of their windows. The outputs are target words and noise words, or the nodes on the targets' paths.
"""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from bands cimport MOST_CONTEXTS, MOST_PASSES, WIDEST_BAND
from block cimport BLOCK, carve_floats, start_block
from cbow cimport NOISE_STEPS, train_cbow
from draws cimport END, Choice, draw_windows, make_text, noise_seed, read_chunk
from intrinsics cimport count_bits, fetch_and_add
from noise cimport MOST_NOISE, NOISE_USES, count_noise
from paths cimport TOP_NODES
from replica cimport Replica, make_copies, place_row
from simd cimport PACK, flush_denormals, restore_denormals, whole_vectors
from skipgram cimport keep_paired_tokens, train_skipgram
from strand cimport STRAND, STRAND_NOISE
from tile cimport MAX_INPUTS, MAX_OUTPUTS, settle_loss, start_tile
from worker cimport BAGS, MAX_DEPTH, Job, Worker

import numpy as np

from csg._kernels.arrays import aligned_zeros

LONGEST_PATH = MAX_DEPTH
ROUNDS_TO_BFLOAT16 = PACK > 1
# How the work is cut into steps, for the tests to follow.
SHAPES = {
    "block": BLOCK, "band": WIDEST_BAND, "contexts": MOST_CONTEXTS, "noise": MOST_NOISE, "noise_uses": NOISE_USES,
    "top_nodes": TOP_NODES, "tile_inputs": MAX_INPUTS, "tile_outputs": MAX_OUTPUTS, "bags": BAGS,
    "strand": STRAND, "noise_steps": NOISE_STEPS, "strand_noise": STRAND_NOISE,
    "passes": MOST_PASSES,
}


cdef Py_ssize_t lay_out(const Job* job, Worker* worker, float* scratch) noexcept nogil:
    """Point the worker's arrays into `scratch`, and return the floats that they take."""
    cdef float* cursor = start_block(&worker.block, job.dim, job.width, scratch)
    cdef Py_ssize_t n_tokens = job.chunk_size + 2 * job.text.window, per_pointer = sizeof(void*) // 4
    start_tile(&worker.tile, job.width, carve_floats(&cursor, MAX_INPUTS * job.width))
    cdef Py_ssize_t n_outputs = BAGS * MAX_DEPTH + 16
    worker.strand.width = job.width
    worker.means = worker.mean_steps = carve_floats(&cursor, STRAND * BAGS * job.width)
    if job.negative > STRAND_NOISE or job.negative and job.links != NULL:  # else a mean is done with after one use
        worker.mean_steps = carve_floats(&cursor, STRAND * BAGS * job.width)
    worker.outputs = <float**>carve_floats(&cursor, n_outputs * per_pointer)
    worker.signs, worker.scores = carve_floats(&cursor, n_outputs), carve_floats(&cursor, n_outputs)
    worker.noise.words = <int32_t*>carve_floats(&cursor, job.ring_mask + 1)
    worker.noise.rows = <float**>carve_floats(&cursor, (job.ring_mask + 1) * per_pointer)
    worker.inputs = <float**>carve_floats(&cursor, 2 * job.text.window * per_pointer)
    worker.sinks = <float**>carve_floats(&cursor, 2 * job.text.window * per_pointer)
    worker.buffer = <int32_t*>carve_floats(&cursor, n_tokens)
    worker.lows = <int32_t*>carve_floats(&cursor, n_tokens)
    worker.highs = <int32_t*>carve_floats(&cursor, n_tokens)
    worker.widest_lows = <int32_t*>carve_floats(&cursor, n_tokens)
    worker.widest_highs = <int32_t*>carve_floats(&cursor, n_tokens)
    worker.input_rows = <float**>carve_floats(&cursor, n_tokens * per_pointer)
    worker.output_rows = <float**>carve_floats(&cursor, n_tokens * per_pointer)
    return cursor - scratch


# Compiled apart, so that each has the registers to itself.
cdef void skipgram_chunk(const Job* job, Worker* worker) noexcept nogil:
    train_skipgram(job, worker)


cdef void cbow_chunk(const Job* job, Worker* worker) noexcept nogil:
    train_cbow(job, worker)


cdef void train_chunk(const Job* job, Worker* worker, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t i, row
    worker.chunk = read_chunk(&job.text, start, start + job.chunk_size, worker.buffer)
    if job.cbow or job.links != NULL:
        draw_windows(&job.text, &worker.chunk, start, worker.lows, worker.highs)
    if not job.cbow:
        keep_paired_tokens(job, worker, start)
    if worker.chunk.first == worker.chunk.last:
        return
    for i in range(worker.chunk.length):
        # A sentence's end has no weight, but CBOW still adds zeros to its rows.
        row = worker.chunk.rows[i]
        worker.input_rows[i] = worker.output_rows[i] = <float*>worker.block.zeros
        if row != END:
            worker.input_rows[i] = place_row(&worker.replica, row)
            if job.negative:
                worker.output_rows[i] = place_row(&worker.replica, job.first_output + row)
    make_copies(&worker.replica, 0)
    worker.noise.seed, worker.noise.n_drawn, worker.noise.first = noise_seed(job.text.seed, start), 0, 0
    if job.cbow:
        cbow_chunk(job, worker)
    else:
        skipgram_chunk(job, worker)


cdef links_to_the_top(const int32_t[::1] links):
    """For each word, the link by which its path enters the top nodes."""
    cdef Py_ssize_t i, n = (links.shape[0] + 1) // 2
    cdef int32_t[::1] entries = np.array(links)
    for i in range(n, 2 * n - 1):
        if entries[i] >= 2 * TOP_NODES:
            entries[i] = entries[n + (entries[i] >> 1)]
    for i in range(n):
        if entries[i] >= 2 * TOP_NODES:
            entries[i] = entries[n + (entries[i] >> 1)]
    return entries[:n].copy()


cdef class Trainer:
    """Trains `weights` in place, a round at a time.

    weights: (rows, stride) float32, zero past `dim`, with a stride that is a multiple of 16. The input vectors
    come first. The output vectors start at row `first_output`, and the tree's nodes at row `first_node`.
    alias: from `sampling`, or None. links: a valid tree from `trees`, or None.
    draws_per_pair and the limits: see `Job`.
    held: a bit for each row, or None. A held output row must not be that of a word in the text.
    """

    cdef Job job
    cdef float[:, ::1] weights
    cdef object keep_alive

    def __init__(
        self, float[:, ::1] weights, Py_ssize_t dim, const int32_t[::1] ids, const Choice[::1] lookup, *,
        Py_ssize_t window, bint shrink, bint cbow, Py_ssize_t chunk_size, Py_ssize_t n_words,
        Py_ssize_t negative, const Choice[::1] alias, Py_ssize_t first_output,
        float draws_per_pair, float step_limit, float burst_limit, float strand_limit,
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
        distances = np.abs(np.arange(-window - BLOCK, window + BLOCK + 1))
        chances = (window + 1 - distances) / window if shrink else 1
        cdef const float[::1] reaches = (chances * (distances > 0) * (distances <= window)).astype(np.float32)
        cdef const int32_t[::1] top_links = None if links is None or cbow else links_to_the_top(links)
        self.keep_alive = ids, lookup, alias, links, held, reaches, top_links
        self.job.window_size = round(float(np.sum(reaches)))
        self.job.reaches = &reaches[window + BLOCK]
        if top_links is not None:
            self.job.top_links = &top_links[0]
        self.job.text = make_text(ids, lookup, 0, window, shrink)
        self.job.chunk_size = chunk_size
        self.job.n_words = n_words
        self.job.dim, self.job.width = dim, whole_vectors(dim)
        self.job.draws_per_pair, self.job.burst_limit = draws_per_pair, burst_limit
        self.job.step_limit, self.job.strand_limit, self.job.cbow = step_limit, strand_limit, cbow
        self.job.ring_mask = (1 << int(2 * negative * BAGS * cbow + 3 * MOST_NOISE).bit_length()) - 1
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
        cdef Py_ssize_t n_blocks = size // BLOCK + 1, band = BLOCK + 2 * window
        # Each step rounds its noise words up, and draws ahead.
        cdef Py_ssize_t n_noise = MOST_PASSES * n_blocks * (count_noise(&self.job, band) + band) // 2
        n_noise += self.job.ring_mask
        if self.job.cbow:
            n_noise = size * self.job.negative // STRAND + 2 * self.job.ring_mask
        return 2 * (size + 2 * window) + n_noise + (0 if self.job.links == NULL else TOP_NODES + size * MAX_DEPTH)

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
        cdef float[:, ::1] scratch = aligned_zeros(n_workers, lay_out(&self.job, &sizing, NULL))
        cdef double[:, ::1] totals = np.zeros((n_workers, 2))
        cdef Replica shared
        cdef bint copying = replicas is not None
        cdef int64_t next_chunk = n_workers
        cdef Py_ssize_t block, n_private = 0
        cdef int w
        memset(&shared, 0, sizeof(shared))
        shared.shared, shared.stride = &self.weights[0, 0], self.weights.shape[1]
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
    base.private, base.touched, base.slots, base.copies = private, touched, slots, copies
    return base


cdef void run_worker(
    const Job* job, float* scratch, const int64_t[::1] starts, const float[::1] rates,
    Py_ssize_t chunk, Py_ssize_t n_workers, int64_t* next_chunk, double* totals, Replica replica,
) noexcept nogil:
    cdef Worker worker
    cdef unsigned flags = flush_denormals()
    lay_out(job, &worker, scratch)
    worker.replica = replica
    worker.n_pairs = 0
    memset(worker.noise.marks, 0, sizeof(worker.noise.marks))
    while chunk < starts.shape[0]:
        worker.rate = rates[chunk]
        train_chunk(job, &worker, starts[chunk])
        chunk = chunk + n_workers if next_chunk == NULL else fetch_and_add(next_chunk, 1)
    settle_loss(&worker.tile)
    totals[0] = worker.tile.loss + worker.block.loss
    totals[1] = worker.n_pairs
    restore_denormals(flags)
