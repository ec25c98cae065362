"""Audits datasets and models. Each audit returns plain data that can be written as JSON."""

from offenselab.evaluation.audits.probe import probe_datasets
from offenselab.evaluation.audits.repeats import find_repeats
from offenselab.evaluation.audits.vocabulary import class_words, count_terms
from offenselab.evaluation.audits.weak_spots import score_hatecheck, score_implicit

__all__ = [
    "class_words",
    "count_terms",
    "find_repeats",
    "probe_datasets",
    "score_hatecheck",
    "score_implicit",
]
