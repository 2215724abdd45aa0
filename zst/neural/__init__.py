"""The Transformer, its training and its search. Only this package imports torch."""
