"""Unix-style commands, and the library behind them, for zero-shot translation."""

__version__ = "0.1.0"
