"""Hugging Face translation models as model folders. The only code that imports transformers."""
