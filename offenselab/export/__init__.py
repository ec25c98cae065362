"""A trained model as a folder that runs without offenselab."""

from offenselab.export.destination import check_export
from offenselab.export.writing import FORMATS, export_model

__all__ = ["FORMATS", "check_export", "export_model"]
