"""Turns a model's probabilities into scores, intervals, thresholds and audits."""
