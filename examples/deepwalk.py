"""DeepWalk on an undirected graph, given as a pair of integer nodes on each line: python deepwalk.py EDGES NODE"""

import sys

import numpy as np

import csg

edges = np.loadtxt(sys.argv[1], np.int64, ndmin=2)
edges = np.unique(np.concatenate([edges, edges[:, ::-1]]), axis=0)  # both ways, sorted by source
nodes, first_edge, degree = np.unique(edges[:, 0], return_index=True, return_counts=True)

generator = np.random.default_rng(0)
steps = [np.tile(nodes, 10)]  # ten walks from each node
for _ in range(79):
    here = np.searchsorted(nodes, steps[-1])
    steps.append(edges[first_edge[here] + generator.integers(degree[here]), 1])

model = csg.train(np.column_stack(steps), dim=128, window=10, min_count=1, sample=0)
for node, cosine in model.vectors.most_similar(int(sys.argv[2]), topn=5):
    print(f"{node}\t{cosine:.3f}")
