"""For the stable_abi suite: prints the best time of each call, with whichever csg is first on the path."""

import json
import sys
import timeit
from functools import partial

import csg

path, threads = sys.argv[1], int(sys.argv[2])
with open(path, encoding="utf-8") as lines:
    lists = [line.split() for line in lines]
train = partial(csg.train, epochs=5, sample=1e-3, threads=threads, progress=False)
vectors = train(path).vectors
with_subwords, unseen = vectors.with_subwords(), [f"{word}x" for word in vectors.words if len(str(word)) > 3]
calls = {
    "train from a file": (partial(train, path), 3),
    "train from lists": (partial(train, lists), 3),
    "train on 1,000 tokens": (partial(train, [[word for row in lists for word in row][:1000]], min_count=1), 100),
    "read lists": (partial(csg.Corpus, lists, threads=threads), 20),
    "embed": (partial(vectors.embed, lists), 20),
    "most_similar": (partial(vectors.most_similar, vectors.words[99]), 1000),
    "suggest": (partial(vectors.suggest, "kingdmo"), 100),
    "unseen words": (partial(with_subwords.__getitem__, unseen), 20),
}
print(json.dumps({name: min(timeit.repeat(call, number=1, repeat=n)) for name, (call, n) in calls.items()}))
