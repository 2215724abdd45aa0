"""The numba kernels of alignment."""
