"""gensim 4's word vectors on csg, under gensim's module paths. What csg cannot honour raises NotImplementedError."""

from csg.compat.gensim import models, utils
from csg.compat.gensim.models.callbacks import CallbackAny2Vec
from csg.compat.gensim.models.keyedvectors import KeyedVectors
from csg.compat.gensim.models.word2vec import LineSentence, Text8Corpus, Word2Vec

__version__ = "4.4.0"  # of gensim, for the libraries that choose their arguments by it
__all__ = ["CallbackAny2Vec", "KeyedVectors", "LineSentence", "Text8Corpus", "Word2Vec", "models", "utils"]
