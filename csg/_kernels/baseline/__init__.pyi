from . import logistic, merge, peak, search, softmax, spectral, subwords

__all__ = ["logistic", "merge", "peak", "search", "softmax", "spectral", "subwords"]
