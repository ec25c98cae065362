"""Holds the version of both distributions. Their setup scripts read it from this file."""

__version__ = "0.1.0"
