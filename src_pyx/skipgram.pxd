"""Skip-Gram, a block of tokens at a time."""

from libc.stdint cimport int32_t
from libc.string cimport memmove

from bands cimport band_step, set_tokens, split_step, weigh_band
from block cimport BLOCK, Block, block_step, expect_row
from draws cimport Chunk, Text, draw_windows
from noise cimport MOST_NOISE, MOST_TARGETS, count_noise, set_noise
from paths cimport find_path, predict_path, predict_top_nodes
from simd cimport LANES, load, splat, store
from worker cimport Job, Worker, gather_window, set_rates, window_sinks


cdef inline void tell_from_noise(
    const Job* job, Worker* worker, const float* pairs, const int32_t* targets, float** target_rows,
    const float* weights, Py_ssize_t n_targets, const int32_t* starts, const int32_t* stops,
    Py_ssize_t n_passes,
) noexcept nogil:
    """Negative sampling for the block's inputs. Input i's targets are among starts[i]:stops[i]; see `set_noise`.

    Each of `n_passes` has as many noise words as a whole step, so that their rows too take smaller steps.
    """
    cdef Block* block = &worker.block
    cdef Py_ssize_t i, j, n, step, n_noise, n_steps, n_live = 0
    cdef float total = 0
    for i in range(block.n_inputs):
        total += pairs[i]
        n_live += pairs[i] > 0
    if n_live == 0:
        return
    n_noise = count_noise(job, n_passes * total / n_live)
    n_steps = (n_noise + MOST_NOISE - 1) // MOST_NOISE
    n = (n_noise // 2 + n_steps - 1) // n_steps * 2
    for step in range(n_steps):
        set_noise(job, worker, n, <float>job.negative / (n * n_steps), pairs, targets, weights, n_targets)
        block.n_outputs = n + n_targets * (step == 0)
        for i in range(block.n_inputs):
            block.starts[i], block.stops[i] = n + starts[i] * (step == 0), n + stops[i] * (step == 0)
        for j in range(block.n_outputs - n):
            block.outputs[n + j] = block.output_sinks[n + j] = target_rows[j]
            for i from 0 <= i < BLOCK by LANES:
                store(block.yes + (n + j) * BLOCK + i, load(weights + j * BLOCK + i))
                store(block.no + (n + j) * BLOCK + i, splat(0))
        block_step(block)


cdef inline void train_block(const Job* job, Worker* worker, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    cdef float weights[MOST_TARGETS * BLOCK]
    cdef float contexts[BLOCK]
    cdef int32_t starts[BLOCK]
    cdef int32_t stops[BLOCK]
    cdef const int32_t* words = worker.chunk.rows
    cdef Py_ssize_t _, i, size, n_passes, high
    cdef Py_ssize_t low = worker.widest_lows[first], stop = worker.widest_highs[first + n - 1]
    set_tokens(job, worker, first, n)
    while low < stop:
        high = min(low + band_step(job), stop)
        weigh_band(job, worker, first, low, high, weights, contexts)
        n_passes = split_step(job, worker, weights, contexts, high - low)
        set_rates(job, worker, words + first, contexts)
        for i in range(n):
            worker.n_pairs += n_passes * contexts[i]
            starts[i] = min(max(worker.widest_lows[first + i], low), high) - low
            stops[i] = min(max(worker.widest_highs[first + i], low), high) - low
        for _ in range(n_passes):
            if job.links != NULL:
                predict_top_nodes(job, worker, words + low, weights, high - low)
            if job.negative:
                tell_from_noise(
                    job, worker, contexts, words + low, worker.output_rows + low, weights, high - low, starts, stops,
                    n_passes,
                )
        low = high
    for i in range(first, first + n if job.links != NULL else 0):
        size = gather_window(job, worker, i, worker.inputs)
        predict_path(job, worker, i, worker.inputs, window_sinks(job, worker, i, worker.inputs), size)


cdef inline void keep_paired_tokens(const Job* job, Worker* worker, Py_ssize_t start) noexcept nogil:
    """Find the widest windows, and close up the chunk over the sentences' ends and any tokens that stand alone.

    Among short sentences those would waste a third of each block.
    """
    cdef Text whole_windows = job.text
    cdef Chunk* chunk = &worker.chunk
    cdef Py_ssize_t i, n = chunk.first
    whole_windows.shrink = False
    draw_windows(&whole_windows, chunk, start, worker.widest_lows, worker.widest_highs)
    for i in range(chunk.first, chunk.last):
        chunk.rows[n] = chunk.rows[i]
        worker.widest_lows[n], worker.widest_highs[n] = worker.widest_lows[i] + n - i, worker.widest_highs[i] + n - i
        if job.links != NULL:
            worker.lows[n], worker.highs[n] = worker.lows[i] + n - i, worker.highs[i] + n - i
        n += worker.widest_highs[n] - worker.widest_lows[n] > 1
    memmove(chunk.rows + n, chunk.rows + chunk.last, (chunk.length - chunk.last) * sizeof(int32_t))
    chunk.length, chunk.last = chunk.length - chunk.last + n, n


cdef inline void train_skipgram(const Job* job, Worker* worker) noexcept nogil:
    cdef Py_ssize_t i, first, ahead, last = worker.chunk.length - 1
    if job.links != NULL:
        find_path(job, worker, worker.chunk.rows[worker.chunk.first], &worker.paths[worker.chunk.first & 1])
    for first from worker.chunk.first <= first < worker.chunk.last by BLOCK:
        # The rows that the next block is the first to use.
        worker.block.n_upcoming = 0
        for i in range(first + BLOCK, first + 2 * BLOCK):
            ahead = min(i + job.text.window, last)
            expect_row(&worker.block, worker.input_rows[ahead if job.links != NULL else min(i, last)])
            if job.negative:
                expect_row(&worker.block, worker.output_rows[ahead])
        train_block(job, worker, first, min(<Py_ssize_t>BLOCK, worker.chunk.last - first))
