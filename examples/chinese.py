"""Vectors from unsegmented Chinese, with the extra csg[chinese]: python chinese.py TEXT WORD"""

import sys

import csg

path, word = sys.argv[1:]
model = csg.train(path, tokenizer="chinese")
for neighbour, cosine in model.vectors.most_similar(word, topn=5):
    print(f"{neighbour}\t{cosine:.3f}")
