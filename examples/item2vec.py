"""item2vec on a CSV file with one basket on each line: python item2vec.py BASKETS ITEM"""

import sys

import csg

path, item = sys.argv[1:]
# A basket has no order, so every item is in every other's window.
model = csg.train(path, separator=",", dim=32, window=100, shrink_window=False, sample=0, epochs=20)
for neighbour, cosine in model.vectors.most_similar(item, topn=5):
    print(f"{neighbour}\t{cosine:.3f}")
