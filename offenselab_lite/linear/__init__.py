"""Scoring with a linear model: its features, their vectors and its weights."""
