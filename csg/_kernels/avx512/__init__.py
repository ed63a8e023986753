"""The SIMD kernels, compiled for avx512."""
