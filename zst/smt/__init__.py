"""Statistical translation: alignment, language models, phrase tables, the decoder and its tuning."""
