"""The kernels for AVX-512 with bfloat16 dot products."""
