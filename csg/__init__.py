"""Skip-Gram (word2vec) embeddings, trained on Cython kernels."""

from csg import reference
from csg.corpus import Corpus
from csg.model import Epoch, Model, load
from csg.options import Options
from csg.plan import Plan
from csg.training import train, untrained
from csg.vectors import Vectors, plot

__version__ = "0.2.0"
__all__ = ["Corpus", "Epoch", "Model", "Options", "Plan", "Vectors", "load", "plot", "reference", "train", "untrained"]
