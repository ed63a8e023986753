import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_changes, make_text, matrices_of, random_weights, text_for

from csg import Options, reference
from csg._kernels.sampling import alias_table, chunk_noise, chunk_tokens, chunk_windows
from csg._kernels.trees import huffman_tree
from csg.engine.logistic import BURST_LIMIT, STEP_LIMIT, STRAND_LIMIT, Logistic, draws_per_pair, noise_distribution

SEED = 7
OBJECTIVES = ["negative", "hierarchical", ("hierarchical", "negative")]


def pieces(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


class ReferenceChunk:
    """The reference's steps on the kernel's draws, cut into the kernel's steps."""

    def __init__(self, simd, matrices, text, options, counts, start, size, rate):
        self.shapes, self.matrices, self.options, self.rate = simd.logistic.SHAPES, matrices, options, rate
        self.links = huffman_tree(counts) if options.uses("hierarchical") else None
        self.noise = chunk_noise(alias_table(noise_distribution(counts, 0.75)), SEED, start, 9000)
        chunk = text.ids, text.lookup, SEED, options.window
        self.rows, self.first, last = chunk_tokens(*chunk, start, size)
        _, centres, lows, highs = chunk_windows(*chunk, options.shrink_window, start, size)
        self.contexts = {
            c: [*self.rows[low:c], *self.rows[c + 1 : high]] for c, low, high in zip(centres, lows, highs, strict=True)
        }
        self.loss = self.n_pairs = 0
        centres = np.arange(self.first, last)
        if options.cbow:
            self.cbow(centres)
        else:
            for places in pieces(np.array([c for c in centres if c in self.contexts], int), self.shapes["block"]):
                self.block(places)

    def block(self, places):
        options, rows, shapes = self.options, self.rows, self.shapes
        sentence = np.cumsum(rows < 0) * 2 - (rows < 0)  # an end is a sentence of its own
        distances = np.subtract.outer(places, np.arange(len(rows)))
        together = np.equal.outer(sentence[places], sentence)
        weights = reference.reach_chances(distances, options.window, options.shrink_window) * together
        band = np.flatnonzero((together & (np.abs(distances) <= options.window)).any(axis=0))
        is_narrow = (options.window + 1 if options.shrink_window else 2 * options.window) <= shapes["contexts"]
        for part in pieces(band, shapes["band" if is_narrow else "contexts"]):
            self.n_pairs += weights[:, part].sum()
            n_passes = min(1 + int(self.rate * weights[:, part].sum(axis=1).max() / STEP_LIMIT), shapes["passes"])
            share, sources = weights[:, part] / n_passes, rows[places]
            contexts, repeats = share.sum(axis=1), np.equal.outer(sources, sources).sum(axis=1)
            rates = np.minimum(self.rate, np.maximum(self.rate, BURST_LIMIT / np.maximum(contexts, 1e-9)) / repeats)
            for _ in range(n_passes):
                if self.links is not None:
                    self.top_nodes(sources, rows[part], share, rates)
                if options.uses("negative") and contexts.any():
                    self.shared_noise(sources, rows[part], share, rates, n_passes)
        for centre in places if self.links is not None else ():
            path = [pair for pair in self.path(rows[centre]) if pair[0] >= shapes["top_nodes"]]
            most = shapes["tile_outputs"]
            for sources in pieces(self.contexts[centre], shapes["tile_inputs"]):
                for tile in pieces(path, (len(path) + 1) // 2 if most < len(path) <= 2 * most else most):
                    nodes, labels = zip(*tile, strict=True)
                    self.loss += reference.logistic_step(
                        *self.matrices[:: len(self.matrices) - 1], sources, nodes, labels, self.rate
                    )

    def path(self, word):
        return list(zip(*reference.tree_path(self.links, word), strict=True))

    def top_nodes(self, sources, targets, weights, rates):
        sides = np.zeros((2, len(sources), min(self.shapes["top_nodes"], len(self.matrices[-1]))))
        for target, column in zip(targets, weights.T, strict=True):
            for node, label in self.path(target):
                if node < sides.shape[2]:
                    sides[1 - label, :, node] += column
        nodes = range(sides.shape[2])
        self.loss += reference.block_step(self.matrices[0], self.matrices[-1], sources, nodes, *sides, rates)

    def shared_noise(self, sources, targets, weights, rates, n_passes):
        mean_pairs = n_passes * weights.sum() / np.count_nonzero(weights.sum(axis=1))
        n_noise = 2 * max(1, int(draws_per_pair(self.options.negative) * mean_pairs / 2 + 0.501))
        n_steps = math.ceil(n_noise / self.shapes["noise"])
        n = 2 * math.ceil(n_noise / 2 / n_steps)
        for step in range(n_steps):
            noise, self.noise = self.noise[:n], self.noise[math.ceil(n / self.shapes["noise_uses"]) :]
            no = reference.shared_noise_weights(weights, targets, noise, self.options.negative / n_steps)
            sides = np.hstack([0 * no, weights * (step == 0)]), np.hstack([no, 0 * weights])
            self.loss += reference.block_step(*self.matrices[:2], sources, [*noise, *targets], *sides, rates)

    def cbow(self, centres):
        bags, most_runs = self.shapes["bags"], self.shapes["strand"] if self.links is None else 1
        self.wear, stride = 0, bags * max(1, math.ceil(len(centres) / (bags * most_runs)))
        for turn in range(0, stride, bags):
            step = centres[np.isin((centres - self.first) % stride, range(turn, turn + bags))]
            widest = max((len(self.contexts.get(centre, ())) for centre in step[::bags]), default=0)
            if most_runs > 1 and self.rate * (most_runs + self.repeats(step) * widest / 10) <= STRAND_LIMIT:
                self.bags(step)
                self.wear += most_runs if len(step) > bags else self.shapes["noise_steps"]
                continue
            for run in pieces(step, bags):
                for places in pieces(run, 1) if self.rate * self.repeats(run) > STEP_LIMIT else [run]:
                    self.bags(places)
                self.wear += self.shapes["noise_steps"]

    def repeats(self, places):
        return sum(math.comb(n, 2) for word, n in Counter(self.rows[places].tolist()).items() if word >= 0)

    def bags(self, places):
        """The means are all from before the step. The outputs move in between: the paths, and then each strand's."""
        negative, shapes, inputs = self.options.negative, self.shapes, self.matrices[0]
        centres = [place for place in places if place in self.contexts]
        self.means = {centre: inputs[self.contexts[centre]].mean(axis=0) for centre in centres}
        self.steps = dict.fromkeys(centres, 0)
        if self.links is not None:
            self.move_outputs(-1, [(centre, *pair) for centre in centres for pair in self.path(self.rows[centre])], [])
        for lead in range(shapes["bags"] if self.options.uses("negative") else 0):
            strand = [centre for centre in centres if (centre - self.first) % shapes["bags"] == lead]
            first_draw = (self.wear // (shapes["noise_steps"] * shapes["strand"]) * shapes["bags"] + lead) * negative
            parts = pieces(self.noise[first_draw : first_draw + negative], shapes["strand_noise"])
            for noise in parts:
                targets = [(c, self.rows[c], 1) for c in strand if noise is parts[-1]]
                self.move_outputs(1, targets, [(c, row, 0) for c in strand for row in noise if row != self.rows[c]])
        for centre in centres:
            np.add.at(inputs, self.contexts[centre], self.steps[centre])
        self.n_pairs += len(centres)

    def move_outputs(self, matrix, own, shared):
        """Each term is (centre, row, label). A step reads its `own` rows as they move, and the `shared` beforehand."""
        outputs, before = self.matrices[matrix], self.matrices[matrix].copy()
        for terms, source in (own, outputs), (shared, before):
            for centre, row, label in terms:
                score = before[row] @ self.means[centre] * (2 * label - 1)
                self.loss += np.logaddexp(0, -score)
                error = self.rate * (2 * label - 1) * np.exp(-np.logaddexp(0, score))
                self.steps[centre] = self.steps[centre] + error * source[row]
                outputs[row] += error * self.means[centre]


def check(simd, sentences, n_words, options, scale=1.0, rate=0.02):
    text, counts = text_for(sentences, n_words, options), np.arange(n_words, 0, -1) ** 2
    weights, before = random_weights(n_words, options, scale=scale)
    logistic = Logistic(text, options, counts, huffman_tree(counts) if options.uses("hierarchical") else None)
    starts = np.arange(0, len(text.ids), logistic.chunk_size)[::-1].copy()
    totals = logistic.kernel(weights, logistic.chunk_size).train(
        SEED, starts, np.full(len(starts), rate, np.float32), 1
    )
    after = [matrix.copy() for matrix in before]
    chunks = [ReferenceChunk(simd, after, text, options, counts, s, logistic.chunk_size, rate) for s in starts]
    # bfloat16 has 8 bits. The same source is held to float32's precision on every other instruction set.
    is_rounded = simd.logistic.ROUNDS_TO_BFLOAT16 and not options.cbow
    assert totals[0] == pytest.approx(sum(chunk.loss for chunk in chunks), rel=2**-7 if is_rounded else 2e-5)
    assert totals[1] == pytest.approx(sum(chunk.n_pairs for chunk in chunks), rel=1e-6)
    assert_same_changes(weights, before, after, 2**-6 if is_rounded else 1e-4)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
class TestAgainstReference:
    @given(
        sentences=st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=18), min_size=1, max_size=4),
        dim=st.sampled_from([1, 3, 8, 17, 31, 100, 129]),
        window=st.integers(1, 8),
        negative=st.integers(1, 14),
        shrink_window=st.booleans(),
        sample=st.sampled_from([0, 0.05]),
    )
    def test_any_text(self, simd, objective, architecture, sentences, **options):
        check(simd, sentences, 12, Options(objective, architecture, **options))

    @pytest.mark.parametrize(
        "more", [{"window": 15}, {"window": 30, "shrink_window": False}, {"negative": 99}], ids=str
    )
    def test_wide_windows_and_much_noise(self, simd, objective, architecture, more):
        sentence = np.random.default_rng(0).integers(99, size=90).tolist()
        check(simd, [sentence], 99, Options(objective, architecture, dim=40, sample=0, **more), rate=0.002)

    def test_a_high_rate(self, simd, objective, architecture):
        sentence = np.random.default_rng(0).integers(99, size=40).tolist()
        check(simd, [sentence], 99, Options(objective, architecture, dim=20, sample=0), scale=0.5, rate=0.13)

    def test_a_run_of_one_word(self, simd, objective, architecture):
        check(simd, [[0] * 40 + [1, 2]], 3, Options(objective, architecture, dim=20, sample=0))

    def test_several_chunks(self, simd, objective, architecture):
        sentence = np.random.default_rng(0).integers(300, size=2200).tolist()
        check(simd, [sentence], 300, Options(objective, architecture, dim=5, window=2, sample=2e-3))

    def test_logits_of_ten_thousand(self, simd, objective, architecture):
        check(simd, [[0, 1, 2, 1, 3]], 5, Options(objective, architecture, dim=9, sample=0), scale=100, rate=1e-3)


@pytest.mark.parametrize("shrink", [True, False])
def test_the_blocks_expected_gradient_is_word2vecs(simd, shrink):
    """word2vec's is summed exactly, over every radius and every noise word. The kernel's is a mean over its draws."""
    sentences, counts, n_seeds = [[0, 1, 2, 0, 3, 4, 5, 1] * 3, [2, 2, 5]], np.array([9, 5, 4, 3, 2, 1]), 4000
    options = Options(dim=6, window=3, negative=4, sample=0, shrink_window=shrink)
    weights, before = random_weights(6, options)
    expected, radii = np.zeros((2, 6, 6)), [1, 2, 3] if shrink else [3]
    for radius in radii:
        for centre, context in (pair for sentence in sentences for pair in reference.windows(sentence, radius)):
            for word, chance in enumerate(noise_distribution(counts, 0.75)):
                after = np.array(before)
                reference.negative_sampling_step(*after, context, centre, [word] * options.negative, 1.0)
                expected += (after - before) * chance / len(radii)
    kernel, rate = Logistic(text_for(sentences, 6, options), options, counts, None).kernel(weights, 64), 1e-4
    start, total = weights.rows.copy(), np.zeros(weights.rows.shape)
    for seed in range(n_seeds):
        kernel.train(seed, np.zeros(1, np.int64), np.full(1, rate, np.float32), 1)
        total += weights.rows - start
        weights.rows[:] = start
    found = total[:, :6].reshape(2, 6, 6) / n_seeds / rate
    np.testing.assert_allclose(found, expected, atol=0.02 * np.abs(expected).max())


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_held_rows_stay_while_the_rest_move(simd, architecture):
    options, counts = Options("negative", architecture, dim=7, sample=0), np.ones(6, np.int64)
    weights, before = random_weights(6, options)
    held = np.isin(np.arange(12), [1, 6 + 4])
    kernel = Logistic(make_text([[0, 1, 2, 3] * 9], 6), options, counts, None).kernel(weights, 64, held)
    kernel.train(0, np.zeros(1, np.int64), np.full(1, 0.1, np.float32), 1)
    assert (np.array(matrices_of(weights)) != before).any(axis=2).tolist() == [[1, 0, 1, 1, 0, 0], [1, 1, 1, 1, 0, 1]]
