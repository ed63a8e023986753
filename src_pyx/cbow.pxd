"""CBOW, a step at a time: the means of some windows, the outputs' steps for those, and the move of the context rows.

A chunk is cut into STRAND stretches, and a step takes the next run of BAGS windows from each. The windows at one
place in the runs are a strand, and share their noise words. Neighbouring windows must not, or quality falls.
"""

from libc.stdint cimport int32_t

from bag cimport Bag, dot_rows, update_bag
from draws cimport END
from intrinsics cimport prefetch, prefetch_row
from noise cimport draw_up_to
from replica cimport make_copies, place_row
from sigmoid cimport signed_gradients
from sliding cimport Run, slide
from strand cimport PLACES, STRAND, STRAND_NOISE, Strand, strand_step
from worker cimport BAGS, RARE_LINK, Job, Worker, sink_for

cdef enum:
    # The steps that a set of noise words serves, or STRAND steps of one run. With 1, analogies fall by a point on 17
    # million tokens; with 8, by two on 5 million.
    NOISE_STEPS = 3


cdef struct Step:
    # Its centres are in runs of `length`, which start at `first` and every `stride` after it.
    Py_ssize_t first
    Py_ssize_t stride
    Py_ssize_t n_runs
    Py_ssize_t length
    Py_ssize_t first_draw  # of the first strand's noise words


cdef inline Py_ssize_t run_length(const Worker* worker, Step step, Py_ssize_t run) noexcept nogil:
    """The chunk may end in the last run."""
    return min(step.length, worker.chunk.last - step.first - run * step.stride)


cdef inline Run run_of(const Job* job, const Worker* worker, Step step, Py_ssize_t run, float* rows) noexcept nogil:
    """`rows` are in the order of the strands."""
    cdef Py_ssize_t first = step.first + run * step.stride
    return Run(first, run_length(worker, step, run), rows + run * job.width, step.n_runs * job.width)


cdef inline bint has_context(const Worker* worker, Py_ssize_t centre) noexcept nogil:
    return worker.highs[centre] - worker.lows[centre] > 1


cdef inline Py_ssize_t list_path(const Job* job, Worker* worker, Py_ssize_t centre, Py_ssize_t n) noexcept nogil:
    """Add the nodes on a centre's path to the `n` in the worker's list, and return their new number."""
    cdef int32_t link = job.links[worker.chunk.rows[centre]]
    while link >= 0:
        worker.outputs[n] = place_row(&worker.replica, job.first_node + (link >> 1))
        worker.signs[n] = 1 - 2 * (link & 1)
        if link >= RARE_LINK:
            prefetch_row(worker.outputs[n], job.width)
        link = job.links[job.n_words + (link >> 1)]
        n += 1
    return n


cdef inline void train_paths(const Job* job, Worker* worker, Py_ssize_t first, Py_ssize_t n_bags) noexcept nogil:
    """Hierarchical softmax for up to BAGS windows, all from the same weights."""
    cdef Py_ssize_t bounds[BAGS + 1]
    cdef Py_ssize_t i, j, ahead, last = worker.chunk.length - 1, width = job.width
    cdef Bag bag
    bounds[0] = 0
    for i in range(n_bags):
        bounds[i + 1] = list_path(job, worker, first + i, bounds[i]) if has_context(worker, first + i) else bounds[i]
    make_copies(&worker.replica, 0)
    for i in range(n_bags):
        j, ahead = bounds[i], min(first + i + BAGS, last)
        dot_rows(worker.scores + j, worker.means + i * width, worker.outputs + j, bounds[i + 1] - j, width)
        prefetch_row(worker.input_rows[min(ahead + job.text.window, last)], width)
        prefetch(job.links + max(worker.chunk.rows[ahead], 0))
    worker.block.loss += signed_gradients(worker.scores, worker.signs, bounds[n_bags], worker.rate)
    for i in range(n_bags if worker.rate != 0 else 0):
        j = bounds[i]
        bag = Bag(worker.outputs + j, worker.scores + j, bounds[i + 1] - j)
        update_bag(bag, worker.means + i * width, worker.mean_steps + i * width, width)


cdef inline void train_strand(const Job* job, Worker* worker, Step step, Py_ssize_t lead) noexcept nogil:
    """Negative sampling for the window `lead` of each run."""
    cdef Strand* strand = &worker.strand
    cdef int32_t words[STRAND]
    cdef int32_t noise[PLACES]
    cdef Py_ssize_t i, j, at, centre, n_noise, last = worker.chunk.last - 1
    cdef Py_ssize_t draw = step.first_draw + lead * job.negative, stop = draw + job.negative
    cdef Py_ssize_t n = step.n_runs - (lead >= run_length(worker, step, step.n_runs - 1))
    draw_up_to(job, worker, stop + job.negative)
    strand.n_windows, strand.has_steps = n, job.links != NULL
    strand.means = worker.means + lead * step.n_runs * job.width
    strand.steps = worker.mean_steps + lead * step.n_runs * job.width
    for i in range(n + (n & 1)):
        centre = min(step.first + i * step.stride + lead, last)
        strand.targets[i] = worker.output_rows[centre]
        words[i] = worker.chunk.rows[centre] if has_context(worker, centre) else END
        strand.next_targets[i] = worker.output_rows[min(centre + 1, last)]
        strand.next_inputs[i] = worker.input_rows[min(centre + BAGS + job.text.window, last)]
    while draw < stop:
        n_noise = min(stop - draw, <Py_ssize_t>STRAND_NOISE)
        for j in range(PLACES):
            noise[j] = END
        for j in range(n_noise):
            at = (draw + j) & job.ring_mask
            noise[j], strand.noise[j] = worker.noise.words[at], worker.noise.rows[at]
            strand.noise_sinks[j] = sink_for(job, worker, job.first_output + noise[j], strand.noise[j])
            strand.next_noise[j] = worker.noise.rows[(at + n_noise) & job.ring_mask]
        draw += n_noise
        for i in range(n):
            for j in range(PLACES):
                strand.signs[i * PLACES + j] = -((noise[j] != END) & (noise[j] != words[i]) & (words[i] != END))
            strand.signs[i * PLACES + n_noise] = draw == stop and words[i] != END
        worker.block.loss += strand_step(strand, n_noise, draw == stop, worker.rate)
        strand.has_steps = True


cdef inline void train_step(const Job* job, Worker* worker, Step step) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(step.n_runs):
        slide(job, worker, run_of(job, worker, step, i, worker.means), False)
    if job.links != NULL:
        train_paths(job, worker, step.first, run_length(worker, step, 0))
    for i in range(run_length(worker, step, 0) if job.negative else 0):
        train_strand(job, worker, step, i)
    for i in range(step.n_runs if worker.rate != 0 else 0):
        slide(job, worker, run_of(job, worker, step, i, worker.mean_steps), True)


cdef inline int32_t count_repeats(const Worker* worker, Step step, int most_runs) noexcept nogil:
    """The pairs of the step's centres that are the same word."""
    cdef int32_t words[STRAND * BAGS]
    cdef Py_ssize_t run, i, j
    cdef int32_t word, n_same = -most_runs * BAGS
    for run in range(most_runs):
        for i in range(BAGS):
            word = worker.chunk.rows[step.first + run * step.stride + i] if i < run_length(worker, step, run) else END
            words[run * BAGS + i] = word if word != END else -1 - run * BAGS - i
    for i in range(most_runs * BAGS):
        for j in range(most_runs * BAGS):
            n_same += words[i] == words[j]
    return n_same // 2


cdef inline bint may_share(const Job* job, const Worker* worker, Step step) noexcept nogil:
    """Whether a step of all its runs is stable. Its windows' steps pile up on the rows that they have in common.

    Those are the noise rows, and the more context rows, the more the words repeat and the wider the windows are.
    """
    cdef Py_ssize_t run, centre, widest = 0
    for run in range(step.n_runs):
        centre = step.first + run * step.stride
        widest = max(widest, worker.highs[centre] - worker.lows[centre] - 1)
    return worker.rate * (STRAND + count_repeats(worker, step, STRAND) * widest / <float>10) <= job.strand_limit


cdef inline void train_cbow(const Job* job, Worker* worker) noexcept nogil:
    """Take the longest steps that are stable: of a run from each stretch, of one run, or of one window."""
    cdef Py_ssize_t first = worker.chunk.first, n = worker.chunk.last - first
    cdef Py_ssize_t most_runs = STRAND if job.links == NULL else 1, turn, done, place, wear = 0
    cdef Py_ssize_t stride = (n + most_runs * BAGS - 1) // (most_runs * BAGS) * BAGS
    cdef Step step
    for place in range(first, first + n):
        worker.n_pairs += has_context(worker, place)
    for turn from 0 <= turn < stride by BAGS:
        done, place = 0, turn
        while place < n:
            step = Step(first + place, stride, (n - turn + stride - 1) // stride, BAGS, 0)
            step.first_draw = (wear // (NOISE_STEPS * STRAND) * BAGS + done % BAGS) * job.negative
            if done or most_runs == 1 or not may_share(job, worker, step):
                step.n_runs = 1
                if done % BAGS or worker.rate * count_repeats(worker, step, 1) > job.step_limit:
                    step.length = 1
            train_step(job, worker, step)
            done += step.n_runs * step.length
            place = turn + done // BAGS * stride + done % BAGS
            if done % BAGS == 0:
                wear += STRAND if step.n_runs > 1 else NOISE_STEPS
