"""The SIMD kernels, compiled for baseline."""
