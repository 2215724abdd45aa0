"""The reasons to drop a corpus row, and their counts."""
