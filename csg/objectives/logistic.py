"""Negative sampling and hierarchical softmax."""

import numpy as np

from csg import _kernels
from csg._kernels.sampling import alias_table, huffman_tree
from csg._types import Array
from csg.objectives.text import Text
from csg.objectives.weights import Weights
from csg.options import Options
from csg.reference import tree_path


def noise_distribution(counts: Array, exponent: float) -> Array:
    """Proportional to count ** exponent. Words never counted are drawn only if there are no others."""
    if not counts.any():
        return np.full(len(counts), 1 / len(counts))
    weights = np.maximum(counts, 1.0) ** exponent * (counts > 0)
    return np.asarray(weights / weights.sum())


def tree_log_probabilities(scores: Array, tree_counts: Array) -> Array:
    """log p of each word under hierarchical softmax, from each node's score."""
    n_words = len(tree_counts)
    links, _ = huffman_tree(tree_counts)
    total, link = np.zeros(n_words), links[:n_words]
    while (climbing := link >= 0).any():
        total -= climbing * np.logaddexp(0, scores[link >> 1] * (2 * (link & 1) - 1))
        link = np.where(climbing, links[n_words + (link >> 1)], -1)
    return total


class Logistic:
    """The kernel for a text and its weights, with what a schedule needs to know of its work."""

    def __init__(
        self,
        weights: Weights,
        text: Text,
        options: Options,
        counts: Array,
        tree_counts: Array | None,
        frozen: Array | None = None,
    ) -> None:
        shares = text.shares
        context = options.window + 1 if options.shrink_window else 2 * options.window
        heat, alias, links, n_outputs = [shares * 2], None, None, 0.0
        self.chance_loss = 0.0
        """The most that a pair loses when every score is 0."""
        if options.uses("negative"):
            noise = noise_distribution(counts, options.noise_exponent)
            alias = alias_table(noise)
            heat.append(shares + noise * options.negative / 4)
            n_outputs += 1 + options.negative
            self.chance_loss += (1 + options.negative) * np.log(2)
        if tree_counts is not None:
            links, node_counts = huffman_tree(tree_counts)
            heat.append(node_counts / tree_counts.sum())
            n_outputs += heat[-1].sum()
            self.chance_loss += len(tree_path(links, int(np.argmin(tree_counts)))[0]) * np.log(2)

        self.heat = np.concatenate(heat).astype(np.float32)
        """For each row, about how often it is used."""
        self.token_cost = (context + (1 if options.cbow else context) * n_outputs) * (options.dim + 32)
        """Roughly the multiply-adds for one token."""
        self.chunk_size = int(np.clip(2e8 / self.token_cost, 16, 2048))
        self.kernel = _kernels.simd.logistic.Trainer(
            weights.rows,
            options.dim,
            text.ids,
            text.lookup,
            window=options.window,
            shrink=options.shrink_window,
            cbow=options.cbow,
            chunk_size=self.chunk_size,
            negative=options.negative,
            alias=alias,
            links=links,
            frozen=frozen,
        )
