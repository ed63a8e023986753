"""gensim.models, as far as word vectors and phrases go."""

from csg.compat.gensim.models import callbacks, fasttext, keyedvectors, phrases, word2vec
from csg.compat.gensim.models.fasttext import FastText
from csg.compat.gensim.models.keyedvectors import KeyedVectors
from csg.compat.gensim.models.phrases import Phrases
from csg.compat.gensim.models.word2vec import Word2Vec

__all__ = [
    "FastText", "KeyedVectors", "Phrases", "Word2Vec", "callbacks", "fasttext", "keyedvectors", "phrases", "word2vec",
]  # fmt: skip
