"""The joint subword model, counts by language, and the masks that follow from them."""
