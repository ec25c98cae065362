"""The measured runs, and what makes docs/results.md from them."""
