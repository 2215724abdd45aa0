"""The numba kernels of language models, phrase extraction and decoding."""
