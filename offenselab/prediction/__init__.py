"""Scores users' files and texts with a saved model."""
