"""Training: a Python loop over rounds, each one short call of a kernel.

source -> Corpus -> `vocabulary` -> `planning` -> `initialise` -> `state` -> `loop` over `solvers` -> `export` -> Model
"""

from csg.training.api import train, untrained

__all__ = ["train", "untrained"]
