"""A target is a share from 0 to 1 for each label, or unknown. Unknown never counts as 0."""

import functools
import itertools
import math
from collections.abc import Sequence

Target = tuple[float, ...]

# Always this one object, since tuples that hold it are then equal, though NaN equals nothing.
UNKNOWN = math.nan
MAJORITY = 0.5  # A post has a label from this share of the votes on.


@functools.lru_cache(1 << 10)
def stratum(target: Target) -> tuple[bool | None, ...]:
    """For each label: whether the post has it, or None if nobody knows."""
    return tuple(None if math.isnan(share) else share >= MAJORITY for share in target)


def labels_given(target: Target, names: Sequence[str]) -> list[str]:
    """Those of `names` that the post is known to have."""
    return list(itertools.compress(names, stratum(target)))
