"""From any source of text or tokens to an array of ids."""

from csg.corpus.corpus import Corpus
from csg.corpus.spool import MEMORY, Spool
from csg.corpus.tokenizers import Reading

__all__ = ["MEMORY", "Corpus", "Reading", "Spool"]
