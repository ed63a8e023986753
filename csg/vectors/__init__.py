"""Word vectors without their trainer: queries, files, evaluation and pictures."""

from csg.vectors.vectors import Vectors

__all__ = ["Vectors"]
