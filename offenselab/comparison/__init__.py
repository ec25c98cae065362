"""Compares finished runs."""

from offenselab.comparison.comparing import compare
from offenselab.comparison.findings import (
    Comparison,
    GroupResult,
    Matrix,
    PairedBootstrap,
    Score,
    TTest,
)
from offenselab.runs.saved import SavedRun, find_runs

__all__ = [
    "Comparison",
    "GroupResult",
    "Matrix",
    "PairedBootstrap",
    "SavedRun",
    "Score",
    "TTest",
    "compare",
    "find_runs",
]
