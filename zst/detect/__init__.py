"""Language identification, and the verdicts that follow from it."""
