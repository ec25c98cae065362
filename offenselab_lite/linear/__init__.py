"""Scores posts with a linear model, from its features, their vectors and its weights."""
