"""The binary trees of hierarchical softmax.

A tree of n words is 2n - 1 links: one for each word, and then one for each inner node. A link is
2 * parent + branch, and the root's is -1. The root is node 0, and every node comes after its parent.
"""

from libc.stdint cimport int32_t, int64_t

import numpy as np


def huffman_tree(const int64_t[::1] counts):
    """The Huffman tree of positive `counts`, with its nodes in falling count."""
    cdef Py_ssize_t n = counts.shape[0], leaf = 0, oldest = n - 2, node, branch
    cdef const int64_t[::1] rising = np.argsort(counts, kind="stable").astype(np.int64)
    cdef int32_t[::1] links = np.full(2 * n - 1, -1, np.int32)
    cdef int64_t[::1] totals = np.zeros(n, np.int64)
    for node in range(n - 2, -1, -1):
        for branch in range(2):
            if leaf < n and (oldest == node or counts[rising[leaf]] <= totals[oldest]):
                links[rising[leaf]] = 2 * node + branch
                totals[node] += counts[rising[leaf]]
                leaf += 1
            else:
                links[n + oldest] = 2 * node + branch
                totals[node] += totals[oldest]
                oldest -= 1
    return np.asarray(links)


def path_lengths(const int32_t[::1] links):
    """The number of nodes above each word. Links that are no tree are an error."""
    cdef Py_ssize_t i, n = (links.shape[0] + 1) // 2
    array = np.asarray(links)
    if (
        n < 2 or links.shape[0] % 2 == 0 or not np.array_equal(np.sort(array), np.arange(-1, 2 * n - 2))
        or np.any(array[n:] // 2 >= np.arange(n - 1))
    ):
        raise ValueError("the links are no tree")
    cdef int32_t[::1] lengths = np.ones(n - 1, np.int32)
    for i in range(1, n - 1):
        lengths[i] = lengths[links[n + i] >> 1] + 1
    return np.asarray(lengths)[array[:n] >> 1]


def node_totals(const int32_t[::1] links, weights):
    """For each node of a valid tree, the sum of the weights of the words below it; and then a 0."""
    cdef Py_ssize_t node, n = (links.shape[0] + 1) // 2
    cdef double[::1] totals = np.bincount(np.asarray(links)[:n] >> 1, weights, n)
    for node in range(n - 2, 0, -1):
        totals[links[n + node] >> 1] += totals[node]
    return np.asarray(totals)
