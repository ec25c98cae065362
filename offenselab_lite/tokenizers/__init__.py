"""From clean text to ids. A tokenizer's library loads only when a model has that tokenizer."""
