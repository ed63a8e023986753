"""gensim 4's Word2Vec interface on csg. What it cannot honour raises NotImplementedError."""

from csg.compat.gensim.keyed_vectors import KeyedVectors
from csg.compat.gensim.sentences import LineSentence, Text8Corpus
from csg.compat.gensim.word2vec import CallbackAny2Vec, Word2Vec

__all__ = ["CallbackAny2Vec", "KeyedVectors", "LineSentence", "Text8Corpus", "Word2Vec"]
