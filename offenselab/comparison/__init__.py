"""Compares finished runs."""

from offenselab.comparison.comparing import compare
from offenselab.comparison.findings import Comparison, Matrix, PairedBootstrap, Row, Score, TTest
from offenselab.runs.saved import SavedRun, find_runs

__all__ = [
    "Comparison",
    "Matrix",
    "PairedBootstrap",
    "Row",
    "SavedRun",
    "Score",
    "TTest",
    "compare",
    "find_runs",
]
