"""A model's encoder as a folder that the Auto classes of `transformers` load."""
