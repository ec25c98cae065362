"""Splits dev and test sets off a file. Neither a seed nor the order of the rows plays any part."""

import numpy as np

HELD_OUT_SHARE = 0.15
MOST_HELD_OUT = 20_000  # More posts would slow the scoring, and hardly narrow its interval.
TRAIN = 0

_LONE_VOICE = 5  # A repeat's label is ignored if it is outnumbered by more than this to one.


def split_off(repeat_keys: np.ndarray, labels: np.ndarray, parts: int) -> np.ndarray:
    """Returns for each post `TRAIN`, or the number from 1 to `parts` of the part that has it.

    Posts with one key stay together. Each part takes its share of every label in the order of the
    keys, which are hashes, and part 1 is the same whatever the number of parts.
    """
    _, groups, sizes = np.unique(repeat_keys, return_inverse=True, return_counts=True)
    # Repeats that disagree count under their rarest label, which can least spare them,
    # unless that is a lone voice among many.
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    strata = np.full(len(sizes), len(rarity))
    _, pairs, agreeing = np.unique(
        groups * len(rarity) + labels, return_inverse=True, return_counts=True
    )
    most = np.zeros(len(sizes), int)
    np.maximum.at(most, groups, agreeing[pairs])
    counts = _LONE_VOICE * agreeing[pairs] >= most[groups]
    np.minimum.at(strata, groups[counts], rarity[labels][counts])

    share = min(HELD_OUT_SHARE, MOST_HELD_OUT / len(labels))
    part_of = np.full(len(sizes), TRAIN, np.uint8)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        quota = share * sizes[members].sum()
        # A flood of one post is never held out, and must not push all the others out of training.
        others = sizes[members][sizes[members] <= max(_LONE_VOICE, quota)].sum()
        quota = max(1, round(min(quota, 2 * share * others)))
        for part in range(1, parts + 1):
            free = members[part_of[members] == TRAIN]
            part_of[free[_fill(sizes[free], quota)]] = part
    for label in np.unique(labels):  # A label that only ever disagrees has no stratum.
        if (part_of[having := groups[labels == label]] != TRAIN).all():
            part_of[having.min()] = TRAIN
    return part_of[groups]


def _fill(sizes: np.ndarray, quota: int) -> list[int]:
    """Chooses the first groups of repeats that fit the quota, and always leaves one to train on."""
    chosen: list[int] = []
    for place, size in enumerate(sizes):
        if not quota or len(chosen) == len(sizes) - 1:
            break
        if size <= quota:
            chosen.append(place)
            quota -= size
    return chosen or ([int(sizes.argmin())] if len(sizes) > 1 else [])
