"""The analyses of the paper, as tables and as pictures."""
