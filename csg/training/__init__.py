"""Training: a Python loop over rounds, each one short call of a kernel."""

from csg.training.api import train

__all__ = ["train"]
