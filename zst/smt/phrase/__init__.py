"""From aligned rows to a model that translates."""
