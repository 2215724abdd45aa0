"""Off-target rates, BLEU and chrF."""
