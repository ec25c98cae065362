"""Names the authors and the terms of use of a corpus or a pretrained model."""

from typing import NamedTuple


class Credit(NamedTuple):
    name: str
    by: str
    terms: str
