"""Scores users' files and texts with a saved model."""

from offenselab.prediction.job import PredictionJob, check_job, default_destination
from offenselab.prediction.running import predict_file
from offenselab.prediction.texts import predict_texts

__all__ = [
    "PredictionJob",
    "check_job",
    "default_destination",
    "predict_file",
    "predict_texts",
]
