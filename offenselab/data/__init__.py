"""Loads the corpora and their examples. Importing this package loads no heavy library."""

from offenselab.data.corpora.hatecheck import load_hatecheck, load_multilingual_hatecheck
from offenselab.data.loading import load_task

__all__ = ["load_hatecheck", "load_multilingual_hatecheck", "load_task"]
