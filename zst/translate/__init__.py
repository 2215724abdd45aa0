"""A model folder in, translations out."""
