"""The exact softmax, for batches of examples whose targets come from text or from counts.

An example has input rows, whose mean is h, and targets o with weights n_o that sum to m:

    u = W' h        y = softmax(u)        loss = m logsumexp(u) - sum_o n_o u_o        e = m y - n

W' moves against e h^T, and each input row against W'^T e. One forward pass serves all of an
example's targets. Each worker owns a run of W' and goes through it in tiles that stay in cache;
every sum has a fixed order, so the result does not depend on timing.

u, y, e and the loss are always float32. The two products of the gradient may take their factors as bfloat16.
"""

from cython.parallel cimport prange
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from batch cimport Batch, first_target
from counts cimport Count
from intrinsics cimport prefetch
from matmul cimport Product, multiply, pack_columns, pack_rows, spread_stride
from optimiser cimport Optimiser, make_optimiser, update_row
from simd cimport (
    LANES, PACK, add_scaled, flush_denormals, load, restore_denormals, splat, store, vec, vexp, vmax, whole_vectors,
)

import numpy as np

from csg._kernels.arrays import aligned_zeros

cdef enum:
    TILE_ROWS = 96
    LEAST_PACKED = 32  # examples, from which the gradient's products repay their packing into bfloat16
    FEW_TILES = 32  # below which the short stages take less time than waking the other threads


def most_workers(n_words):
    """One for each tile of W'."""
    return (n_words + TILE_ROWS - 1) // TILE_ROWS


cdef void tile_product(Product product, Py_ssize_t n_rows, Py_ssize_t n_columns) noexcept nogil:
    """The one compiled copy of the unrolled product."""
    multiply(product, n_rows, n_columns, False)


cdef void packed_product(Product product, Py_ssize_t n_rows, Py_ssize_t n_columns) noexcept nogil:
    multiply(product, n_rows, n_columns, True)


cdef class Softmax:
    """Trains W and W' in place: each is (rows, stride) float32, and zero past `dim`.

    input_steps, output_steps: how each matrix moves, as `engine.softmax.Steps`.
    """

    cdef Py_ssize_t n_words, dim, width, stride, capacity, n_tiles
    cdef int n_workers
    cdef float[:, ::1] input_vectors, output_vectors
    cdef Optimiser input_optimiser, output_optimiser
    cdef object keep_alive
    cdef float[::1] hidden, hidden_t, packed_hidden  # h for each example, as rows, as columns and as pairs of rows
    cdef float[::1] exps  # exp(u - the tile's greatest u), for each word and example
    cdef float[::1] peaks, sums  # for each tile and example: that greatest u, and the sum of the exps
    cdef double[::1] masses  # m
    cdef double[::1] losses
    # For each worker:
    cdef float[:, ::1] tiles, packed_tiles, tile_gradients, hidden_gradients_t
    cdef int64_t[:, ::1] cursors
    cdef double[:, ::1] target_logits, target_masses

    def __init__(
        self, float[:, ::1] input_vectors, float[:, ::1] output_vectors, Py_ssize_t dim, Py_ssize_t batch_size,
        int n_workers, input_steps, output_steps,
    ):
        self.n_words, self.stride = output_vectors.shape[0], output_vectors.shape[1]
        if self.stride % 16 or input_vectors.shape[1] != self.stride or not 0 < dim <= self.stride or batch_size < 1:
            raise ValueError("the matrices do not fit together")
        self.input_vectors, self.output_vectors = input_vectors, output_vectors
        self.dim, self.width, self.capacity = dim, whole_vectors(dim), batch_size
        self.n_tiles = most_workers(self.n_words)
        self.n_workers = n_workers = min(n_workers, self.n_tiles)
        self.keep_alive = input_steps, output_steps
        self.input_optimiser = make_optimiser(input_vectors, input_steps)
        self.output_optimiser = make_optimiser(output_vectors, output_steps)
        pitch = spread_stride(batch_size)
        self.hidden = aligned_zeros(1, batch_size * self.stride)[0]
        self.hidden_t = aligned_zeros(1, dim * pitch)[0]
        self.exps = aligned_zeros(1, self.n_words * pitch)[0]
        self.peaks, self.sums = aligned_zeros(2, self.n_tiles * pitch)
        self.masses, self.losses = np.zeros((2, pitch))
        self.tiles = aligned_zeros(n_workers, TILE_ROWS * pitch)
        self.packed_tiles = aligned_zeros(n_workers, TILE_ROWS // 2 * (pitch + self.stride))
        self.packed_hidden = aligned_zeros(1, (batch_size + 1) // 2 * self.stride)[0]
        self.tile_gradients = aligned_zeros(n_workers, TILE_ROWS * self.stride)
        self.hidden_gradients_t = aligned_zeros(n_workers, dim * pitch)
        self.cursors = np.zeros((n_workers, pitch), np.int64)
        self.target_logits, self.target_masses = np.zeros((2, n_workers, pitch))

    def train(
        self, const int64_t[::1] batch_starts, const int64_t[::1] input_starts, const int32_t[::1] inputs,
        const int64_t[::1] target_starts, const int64_t[::1] target_stops, const Count[::1] targets,
        const float[::1] weights, const float[::1] rates,
    ):
        """Take a step for each batch; return the summed loss and the summed target weight.

        Batch b is examples batch_starts[b]:batch_starts[b + 1], at rates[b].
        Example i has inputs[input_starts[i]:input_starts[i + 1]] and, in rising order of word,
        targets[target_starts[i]:target_stops[i]].
        weights[i] multiplies the example's loss. At a rate of 0 nothing is written.
        """
        cdef Py_ssize_t b, i, first, n_examples = weights.shape[0], n_batches = rates.shape[0]
        cdef double loss = 0, mass = 0
        cdef Batch batch
        if (
            batch_starts.shape[0] != n_batches + 1 or batch_starts[n_batches] != n_examples
            or input_starts.shape[0] != n_examples + 1
            or target_starts.shape[0] != n_examples or target_stops.shape[0] != n_examples
            or not np.all((np.diff(batch_starts) > 0) & (np.diff(batch_starts) <= self.capacity))
        ):
            raise ValueError("the batches are misshapen")
        with nogil:
            for b in range(n_batches):
                first = batch_starts[b]
                batch.size = batch_starts[b + 1] - first
                batch.columns, batch.pitch = whole_vectors(batch.size), spread_stride(batch.size)
                batch.is_packed = PACK > 1 and batch.size >= LEAST_PACKED
                batch.input_starts, batch.inputs = &input_starts[first], &inputs[0]
                batch.target_starts, batch.target_stops = &target_starts[first], &target_stops[first]
                batch.targets, batch.weights = &targets[0], &weights[first]
                self.input_optimiser.rate = self.output_optimiser.rate = rates[b]
                self.step(&batch)
                for i in range(batch.size):
                    loss += self.losses[i]
                    mass += self.masses[i]
        return loss, mass

    cdef void step(self, const Batch* batch) noexcept nogil:
        cdef int w, helpers = self.n_workers if self.n_tiles >= FEW_TILES else 1
        cdef Py_ssize_t column
        self.hidden_layer(batch)
        for w in prange(self.n_workers, num_threads=self.n_workers, schedule="static"):
            self.forward_pass(batch, w)
        for column in prange(0, batch.columns, LANES, num_threads=helpers, schedule="static"):
            self.stable_softmax(batch, column)
        if self.input_optimiser.rate == 0:
            return
        for w in prange(self.n_workers, num_threads=self.n_workers, schedule="static"):
            self.backward_pass(batch, w)
        for column in prange(0, batch.columns, LANES, num_threads=helpers, schedule="static"):
            self.gather_hidden_gradients(batch, column)
        self.update_inputs(batch)

    cdef void hidden_layer(self, const Batch* batch) noexcept nogil:
        """h = the mean of the example's input rows."""
        cdef Py_ssize_t example, i, k, first, stop
        cdef float* h
        memset(&self.hidden_t[0], 0, self.dim * batch.pitch * sizeof(float))
        for example in range(batch.size):
            h = &self.hidden[example * self.stride]
            memset(h, 0, self.width * sizeof(float))
            first, stop = batch.input_starts[example], batch.input_starts[example + 1]
            for i in range(first, stop):
                add_scaled(h, &self.input_vectors[batch.inputs[i], 0], 1.0 / (stop - first), self.width)
            for k in range(self.dim):
                self.hidden_t[k * batch.pitch + example] = h[k]
        if batch.is_packed:
            pack_rows(&self.packed_hidden[0], &self.hidden[0], batch.size, self.width, self.stride)

    cdef Py_ssize_t cost_before(self, const Batch* batch, Py_ssize_t tile) noexcept nogil:
        """About how many cycles the earlier tiles take for a few examples. Frequent words hold most of the targets."""
        cdef Py_ssize_t example, cycles = 0
        for example from 0 <= example < batch.size by batch.size // 8 + 1:
            cycles += tile * TILE_ROWS * (3 * self.dim // (2 * LANES) + 4)
            cycles += 10 * (first_target(batch, example, tile * TILE_ROWS) - batch.target_starts[example])
        return cycles

    cdef Py_ssize_t first_tile(self, const Batch* batch, int worker) noexcept nogil:
        """Where the worker's even share of the cost begins."""
        cdef Py_ssize_t middle, low = 0, high = self.n_tiles
        cdef Py_ssize_t goal = self.cost_before(batch, self.n_tiles) * worker // self.n_workers
        while low < high:
            middle = (low + high) // 2
            if self.cost_before(batch, middle) < goal:
                low = middle + 1
            else:
                high = middle
        return low

    cdef (Py_ssize_t, Py_ssize_t) own_tiles(self, const Batch* batch, int worker) noexcept nogil:
        """The worker's run of tiles, with its cursors set to the targets at the start."""
        cdef Py_ssize_t example, first = self.first_tile(batch, worker)
        for example in range(batch.size):
            self.cursors[worker, example] = first_target(batch, example, first * TILE_ROWS)
        return first, self.first_tile(batch, worker + 1)

    cdef void forward_pass(self, const Batch* batch, int worker) noexcept nogil:
        """u = W' h, a tile at a time, leaving each tile's exps and the sum of n_o u_o."""
        cdef unsigned flags = flush_denormals()
        cdef float* logits = &self.tiles[worker, 0]
        cdef Py_ssize_t first_tile, stop_tile, tile, first, n_rows
        memset(&self.target_logits[worker, 0], 0, batch.size * sizeof(double))
        memset(&self.target_masses[worker, 0], 0, batch.size * sizeof(double))
        first_tile, stop_tile = self.own_tiles(batch, worker)
        for tile in range(first_tile, stop_tile):
            first = tile * TILE_ROWS
            n_rows = min(<Py_ssize_t>TILE_ROWS, self.n_words - first)
            tile_product(
                Product(
                    &self.output_vectors[first, 0], self.stride, 1, &self.hidden_t[0], batch.pitch,
                    logits, batch.pitch, self.dim, False,
                ),
                n_rows, batch.columns,
            )
            self.read_targets(batch, worker, logits, first, first + n_rows)
            self.exponentiate(batch, logits, tile, n_rows)
        restore_denormals(flags)

    cdef void read_targets(
        self, const Batch* batch, int worker, const float* logits, Py_ssize_t first, Py_ssize_t stop
    ) noexcept nogil:
        cdef Py_ssize_t example
        cdef int64_t at
        cdef Count target
        cdef double total, mass
        for example in range(batch.size):
            at = self.cursors[worker, example]
            total = mass = 0
            while at < batch.target_stops[example] and batch.targets[at].word < stop:
                target = batch.targets[at]
                total += <double>target.weight * logits[(target.word - first) * batch.pitch + example]
                mass += target.weight
                at += 1
            prefetch(batch.targets + at + 8)
            self.cursors[worker, example] = at
            self.target_logits[worker, example] += total
            self.target_masses[worker, example] += mass

    cdef void exponentiate(
        self, const Batch* batch, const float* logits, Py_ssize_t tile, Py_ssize_t n_rows
    ) noexcept nogil:
        cdef Py_ssize_t row, column, pitch = batch.pitch, columns = batch.columns
        cdef float* peaks = &self.peaks[tile * pitch]
        cdef float* sums = &self.sums[tile * pitch]
        cdef float* exps = &self.exps[tile * TILE_ROWS * pitch]
        cdef vec value
        for column from 0 <= column < columns by LANES:
            store(peaks + column, splat(-INFINITY))
            store(sums + column, splat(0))
        for row in range(n_rows):
            for column from 0 <= column < columns by LANES:
                store(peaks + column, vmax(load(peaks + column), load(logits + row * pitch + column)))
        for row in range(n_rows):
            for column from 0 <= column < columns by LANES:
                value = vexp(load(logits + row * pitch + column) - load(peaks + column))
                store(exps + row * pitch + column, value)
                store(sums + column, load(sums + column) + value)

    cdef void stable_softmax(self, const Batch* batch, Py_ssize_t column) noexcept nogil:
        """For LANES examples: the loss and, in `sums`, the factor that turns each tile's exps into m y."""
        cdef float peaks[16]
        cdef float factors[16]
        cdef double totals[16]
        cdef vec peak = splat(-INFINITY)
        cdef Py_ssize_t tile, lane, at, example, worker
        cdef double mass, target_logit
        for tile in range(self.n_tiles):
            peak = vmax(peak, load(&self.peaks[tile * batch.pitch + column]))
        store(peaks, peak)
        memset(totals, 0, sizeof(totals))
        for tile in range(self.n_tiles):
            at = tile * batch.pitch + column
            store(factors, vexp(load(&self.peaks[at]) - peak))
            for lane in range(LANES):
                totals[lane] += <double>factors[lane] * self.sums[at + lane]
            store(&self.sums[at], load(factors))
        memset(factors, 0, sizeof(factors))
        for lane in range(min(<Py_ssize_t>LANES, batch.size - column)):
            example = column + lane
            mass = target_logit = 0
            for worker in range(self.n_workers):
                mass += self.target_masses[worker, example]
                target_logit += self.target_logits[worker, example]
            self.masses[example] = batch.weights[example] * mass
            self.losses[example] = batch.weights[example] * (mass * (peaks[lane] + log(totals[lane])) - target_logit)
            factors[lane] = self.masses[example] / totals[lane]
        for tile in range(self.n_tiles):
            at = tile * batch.pitch + column
            store(&self.sums[at], load(&self.sums[at]) * load(factors))

    cdef void cross_entropy_gradient(
        self, const Batch* batch, int worker, float* errors, Py_ssize_t tile, Py_ssize_t n_rows
    ) noexcept nogil:
        """e = m y - n, for one tile."""
        cdef Py_ssize_t row, column, example, pitch = batch.pitch, first = tile * TILE_ROWS
        cdef const float* exps = &self.exps[first * pitch]
        cdef const float* factors = &self.sums[tile * pitch]
        cdef int64_t at
        cdef Count target
        for row in range(n_rows):
            for column from 0 <= column < batch.columns by LANES:
                store(errors + row * pitch + column, load(exps + row * pitch + column) * load(factors + column))
        for example in range(batch.size):
            at = self.cursors[worker, example]
            while at < batch.target_stops[example] and batch.targets[at].word < first + n_rows:
                target = batch.targets[at]
                errors[(target.word - first) * pitch + example] -= batch.weights[example] * target.weight
                at += 1
            prefetch(batch.targets + at + 8)
            self.cursors[worker, example] = at

    cdef void gradient_products(
        self, const Batch* batch, int worker, float* errors, Py_ssize_t first, Py_ssize_t n_rows
    ) noexcept nogil:
        """For one tile: its share of W'^T e, and e h^T."""
        cdef float* packed_errors = &self.packed_tiles[worker, 0]
        cdef float* packed_outputs = packed_errors + TILE_ROWS // 2 * batch.pitch
        cdef Product to_inputs = Product(
            &self.output_vectors[first, 0], 1, self.stride, errors, batch.pitch,
            &self.hidden_gradients_t[worker, 0], batch.pitch, n_rows, True,
        )
        cdef Product to_outputs = Product(
            errors, batch.pitch, 1, &self.hidden[0], self.stride,
            &self.tile_gradients[worker, 0], self.stride, batch.size, False,
        )
        if PACK == 1 or not batch.is_packed:
            tile_product(to_inputs, self.dim, batch.columns)
            tile_product(to_outputs, n_rows, self.width)
            return
        pack_rows(packed_outputs, to_inputs.a, n_rows, self.width, self.stride)
        pack_rows(packed_errors, errors, n_rows, batch.columns, batch.pitch)
        pack_columns(errors, n_rows, batch.columns, batch.pitch)
        to_inputs.a, to_inputs.b, to_inputs.depth = packed_outputs, packed_errors, (n_rows + 1) // 2
        to_outputs.b, to_outputs.depth = &self.packed_hidden[0], (batch.size + 1) // 2
        packed_product(to_inputs, self.dim, batch.columns)
        packed_product(to_outputs, n_rows, self.width)

    cdef void backward_pass(self, const Batch* batch, int worker) noexcept nogil:
        """For each tile: add its share of W'^T e to the worker's sum, then step against e h^T."""
        cdef unsigned flags = flush_denormals()
        cdef float* errors = &self.tiles[worker, 0]
        cdef float* gradients = &self.tile_gradients[worker, 0]
        cdef Py_ssize_t first_tile, stop_tile, tile, first, row, n_rows
        memset(&self.hidden_gradients_t[worker, 0], 0, self.dim * batch.pitch * sizeof(float))
        first_tile, stop_tile = self.own_tiles(batch, worker)
        for tile in range(first_tile, stop_tile):
            first = tile * TILE_ROWS
            n_rows = min(<Py_ssize_t>TILE_ROWS, self.n_words - first)
            self.cross_entropy_gradient(batch, worker, errors, tile, n_rows)
            self.gradient_products(batch, worker, errors, first, n_rows)
            for row in range(n_rows):
                update_row(
                    &self.output_optimiser, &self.output_vectors[0, 0], first + row,
                    gradients + row * self.stride, self.width,
                )
        restore_denormals(flags)

    cdef void gather_hidden_gradients(self, const Batch* batch, Py_ssize_t column) noexcept nogil:
        """For LANES examples: sum the workers' shares of W'^T e, into `hidden`."""
        cdef float lanes[16]
        cdef Py_ssize_t k, worker, lane
        cdef vec total
        for k in range(self.dim):
            total = splat(0)
            for worker in range(self.n_workers):
                total = total + load(&self.hidden_gradients_t[worker, k * batch.pitch + column])
            store(lanes, total)
            for lane in range(LANES):
                if column + lane < batch.size:
                    self.hidden[(column + lane) * self.stride + k] = lanes[lane]

    cdef void update_inputs(self, const Batch* batch) noexcept nogil:
        cdef Py_ssize_t example, i
        for example in range(batch.size):
            for i in range(batch.input_starts[example], batch.input_starts[example + 1]):
                update_row(
                    &self.input_optimiser, &self.input_vectors[0, 0], batch.inputs[i],
                    &self.hidden[example * self.stride], self.width,
                )
