"""Scores posts with a model that offenselab trained, without TensorFlow."""

__version__ = "0.1.0"
