"""Whom a corpus or a pretrained model is owed to."""

from typing import NamedTuple


class Credit(NamedTuple):
    name: str
    by: str
    terms: str
