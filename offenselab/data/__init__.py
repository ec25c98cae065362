"""Loads the corpora and their examples. Importing this package loads no heavy library."""

from offenselab.data.conversions import load_as_source
from offenselab.data.corpora.hatecheck import HateCheck, load_hatecheck, load_multilingual_hatecheck
from offenselab.data.corpus import Corpus
from offenselab.data.examples import SPLITS, Example, TaskData
from offenselab.data.loading import load, load_task
from offenselab.data.sampling import sample
from offenselab.data.summary import DataSummary, summarize
from offenselab.data.tasks import TASKS, find_task
from offenselab_lite.labels import LabelScheme

__all__ = [
    "SPLITS",
    "TASKS",
    "Corpus",
    "DataSummary",
    "Example",
    "HateCheck",
    "LabelScheme",
    "TaskData",
    "find_task",
    "load",
    "load_as_source",
    "load_hatecheck",
    "load_multilingual_hatecheck",
    "load_task",
    "sample",
    "summarize",
]
