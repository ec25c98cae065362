"""Turns clean text into ids. A tokenizer's library loads only when a model has that tokenizer."""
