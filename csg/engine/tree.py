"""Hierarchical softmax's tree, as the links that `trees.pyx` describes."""

import numpy as np
from numpy.typing import ArrayLike

from csg import _kernels
from csg._kernels.trees import huffman_tree, path_lengths
from csg._types import Array


def grow_tree(counts: Array, old: Array | None = None, seen: Array | None = None) -> Array:
    """The Huffman tree of `counts`; or `old`, the tree of the first words, with the others grafted on.

    The graft is a Huffman tree of the new words, beside one old word. Every old node keeps its number, and only that
    word's path changes. `seen` says which words the coming text has.
    """
    counts = np.maximum(counts, 1)
    if old is None:
        return huffman_tree(counts)
    n_old = (len(old) + 1) // 2
    if len(counts) == n_old:
        return old
    # The host is no deeper than in a balanced tree, so that grafts do not pile up. It is in the text, or the new words
    # alone would train its path. And it is about as common as they are, since the joint starts at even odds.
    hosts = np.flatnonzero(path_lengths(old) <= n_old.bit_length())
    if seen is not None and seen[hosts].any():
        hosts = hosts[seen[hosts] > 0]
    host = hosts[np.argmin(np.abs(np.log(counts[hosts] / counts[n_old:].sum())))]
    joint, n_new = n_old - 1, len(counts) - n_old
    graft = huffman_tree(counts[n_old:])
    graft = np.where(graft < 0, 2 * joint + 1, graft + 2 * (joint + 1))
    links = np.concatenate([old[:n_old], graft[:n_new], old[n_old:], old[[host]], graft[n_new:]]).astype(np.int32)
    links[host] = 2 * joint
    return links


def check_tree(links: Array) -> None:
    if path_lengths(links).max() > _kernels.simd.logistic.LONGEST_PATH:
        raise ValueError("the tree is too deep")


def log_probabilities(scores: Array, links: Array) -> Array:
    """log p of each word, from each node's score."""
    n_words = (len(links) + 1) // 2
    total, link = np.zeros(n_words), links[:n_words]
    while (climbing := link >= 0).any():
        total -= climbing * np.logaddexp(0, scores[link >> 1] * (2 * (link & 1) - 1))
        link = np.where(climbing, links[n_words + (link >> 1)], -1)
    return total


def with_words_in_order(tree: Array, order: ArrayLike) -> Array:
    """The same tree, for a vocabulary whose word i was word order[i]."""
    return np.concatenate([tree[np.asarray(order)], tree[(len(tree) + 1) // 2 :]])
