from . import logistic, merge, peak, scan, search, softmax, spectral, subwords

__all__ = ["logistic", "merge", "peak", "scan", "search", "softmax", "spectral", "subwords"]
