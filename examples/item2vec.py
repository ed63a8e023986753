"""Recommend from a CSV file with one basket on each line: python item2vec.py BASKETS ITEM...

Prints how often a hidden item of an unseen basket is among the first ten guesses, and then what goes with the items.
"""

import random
import sys

import csg

path, *items = sys.argv[1:]
baskets = list(csg.Corpus(path, separator=",").sentences())
shuffler = random.Random(0)
shuffler.shuffle(baskets)
held_out, training = baskets[: len(baskets) // 5], baskets[len(baskets) // 5 :]

model = csg.train(training, window="all", seed=0)  # a basket has no order

known = [[item for item in dict.fromkeys(basket) if item in model.vectors] for basket in held_out]
tests = [shuffler.sample(basket, len(basket)) for basket in known if len(basket) > 1]  # the first item is hidden
guesses = {
    "recommend": [dict(ranking) for ranking in model.recommend([given for _, *given in tests], topn=10)],
    "most popular": [
        [item for item in model.words[: 10 + len(given)] if item not in given][:10] for _, *given in tests
    ],
}
for name, guessed in guesses.items():
    hits = sum(hidden in ten for (hidden, *_), ten in zip(tests, guessed, strict=True))
    print(f"recall@10, {name}\t{hits / len(tests):.3f}")
for item, chance in model.recommend(items, topn=5):
    print(f"{item}\t{chance:.3f}")
