"""The SIMD kernels, compiled for avx2."""
