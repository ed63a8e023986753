from . import logistic, merge, peak, search, softmax, spectral

__all__ = ["logistic", "merge", "peak", "search", "softmax", "spectral"]
