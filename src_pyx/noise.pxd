"""Noise words: a chunk's draws, and a block's shared set of them.

word2vec tells each pair from `negative` noise words of its own, and skips any that is the pair's target. In a block,
each of K shared words counts `negative` / K times for every pair whose target it is not, so the expected gradient is
the same.
"""

from libc.stdint cimport int32_t

from block cimport BLOCK, Block, expect_row
from draws cimport draw, draw_noise
from replica cimport make_copies, place_row
from simd cimport LANES, load, splat, store, vmax
from worker cimport Job, Noise, Worker, sink_for

cdef enum:
    MOST_NOISE = 48  # in one step
    MOST_TARGETS = 48
    NOISE_USES = 4  # the blocks that a word serves while its row is in the cache; fewer gain no quality
    DRAWN_TOGETHER = 32  # so that their reads of the alias table overlap


cdef inline void draw_up_to(const Job* job, Worker* worker, Py_ssize_t stop) noexcept nogil:
    """Put the chunk's draws before `stop` into the ring."""
    cdef Noise* noise = &worker.noise
    cdef Py_ssize_t i, at
    while noise.n_drawn < stop:
        for i in range(noise.n_drawn, noise.n_drawn + DRAWN_TOGETHER):
            noise.words[i & job.ring_mask] = draw_noise(job.alias, job.n_words, draw(noise.seed, i))
        for i in range(noise.n_drawn, noise.n_drawn + DRAWN_TOGETHER):
            at = i & job.ring_mask
            noise.rows[at] = place_row(&worker.replica, job.first_output + noise.words[at])
        make_copies(&worker.replica, 0)
        noise.n_drawn += DRAWN_TOGETHER


cdef inline Py_ssize_t count_noise(const Job* job, float mean_pairs) noexcept nogil:
    """K: an even number, and at least 2. A tie rounds up, whatever the last bit of the sums."""
    return 2 * max(1, <Py_ssize_t>(job.draws_per_pair * mean_pairs / 2 + <float>0.501))


cdef inline void set_noise(
    const Job* job, Worker* worker, Py_ssize_t n, float weight, const float* pairs,
    const int32_t* targets, const float* target_weights, Py_ssize_t n_targets,
) noexcept nogil:
    """Make the next `n` noise words the block's shared outputs, each with `weight` for every pair of an input.

    Input i has pairs[i] pairs, of which target_weights[t][i] have the word targets[t] as their target.
    Each step moves on by a share of its words, so that each serves NOISE_USES steps.
    """
    cdef Noise* noise = &worker.noise
    cdef Block* block = &worker.block
    cdef Py_ssize_t i, j, t, at, advance = (n + NOISE_USES - 1) // NOISE_USES
    cdef int32_t word
    cdef float* no
    cdef unsigned char* marks = noise.marks
    draw_up_to(job, worker, noise.first + n + advance)
    for j in range(noise.first + n, noise.first + n + advance):
        expect_row(block, noise.rows[j & job.ring_mask])
    for t in range(n_targets):
        marks[targets[t] & 1023] = 1
    for j in range(n):
        at, no = (noise.first + j) & job.ring_mask, block.no + j * BLOCK
        word, block.outputs[j] = noise.words[at], noise.rows[at]
        block.output_sinks[j] = sink_for(job, worker, job.first_output + word, noise.rows[at])
        for i from 0 <= i < BLOCK by LANES:
            store(block.yes + j * BLOCK + i, splat(0))
            store(no + i, splat(weight) * load(pairs + i))
        for t in range(n_targets if marks[word & 1023] else 0):
            for i from 0 <= i < BLOCK * (targets[t] == word) by LANES:
                store(no + i, vmax(splat(0), load(no + i) - splat(weight) * load(target_weights + t * BLOCK + i)))
    for t in range(n_targets):
        marks[targets[t] & 1023] = 0
    noise.first += advance
    block.n_shared = n
