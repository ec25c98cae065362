"""Packs short sequences side by side into rows, so that next to nothing is padding."""

import heapq
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

EMPTY = -1

# Attention's cost grows with a row's width, and rows of one or two posts cannot be filled well.
_NARROWEST_ROW = 64

Ids = Sequence[int] | np.ndarray


class PackedBatch(NamedTuple):
    """Int32 arrays or tensors. A row's posts are its slots, and rows may leave slots empty."""

    token_ids: Any  # [rows, width]; 0 on padding.
    positions: Any  # [rows, width]; restarts with each post.
    slots: Any  # [rows, width]; the slot that a token belongs to, or EMPTY.
    starts: Any  # [rows, slots]; the column of each post's first token.
    examples: Any  # [rows, slots]; each post's index among the sequences, or EMPTY.


def pack(sequences: Sequence[Ids], chosen: Sequence[int] | None = None) -> PackedBatch:
    """Packs the `chosen` sequences (all by default), none of which may be empty.

    Choosing none gives one row of padding, because a replica cannot sit a pass out.
    """
    indices = range(len(sequences)) if chosen is None else chosen
    lengths = {index: len(sequences[index]) for index in indices}
    rows = _arrange(lengths) if lengths else [[]]
    width = max(1, *(sum(lengths[index] for index in row) for row in rows))
    batch = _blank(len(rows), width, max(1, *map(len, rows)))
    for row, members in enumerate(rows):
        start = 0
        for slot, index in enumerate(members):
            end = start + lengths[index]
            batch.token_ids[row, start:end] = sequences[index]
            batch.positions[row, start:end] = np.arange(lengths[index])
            batch.slots[row, start:end] = slot
            batch.starts[row, slot] = start
            batch.examples[row, slot] = index
            start = end
    return batch


def stack(batches: Sequence[PackedBatch]) -> PackedBatch:
    """Pads the replicas' batches to a common shape, and stacks them along a new first axis."""
    rows, width = np.max([batch.token_ids.shape for batch in batches], axis=0)
    slots = max(batch.starts.shape[1] for batch in batches)
    padded = [_blank(rows, width, slots) for _ in batches]
    for blank, batch in zip(padded, batches, strict=True):
        for target, part in zip(blank, batch, strict=True):
            target[: part.shape[0], : part.shape[1]] = part
    return PackedBatch(*map(np.stack, zip(*padded, strict=True)))


def divide(lengths: Sequence[int], tokens_per_share: int, multiple_of: int = 1) -> list[list[int]]:
    """Deals indices into the fewest even shares of about `tokens_per_share` tokens at most."""
    count = multiple_of * max(1, math.ceil(sum(lengths) / (tokens_per_share * multiple_of)))
    shares: list[list[int]] = [[] for _ in range(count)]
    loads = [(0, share) for share in range(count)]
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        load, share = loads[0]
        shares[share].append(index)
        heapq.heapreplace(loads, (load + lengths[index], share))
    return shares


def _blank(rows: int, width: int, slots: int) -> PackedBatch:
    return PackedBatch(
        token_ids=np.zeros((rows, width), np.int32),
        positions=np.zeros((rows, width), np.int32),
        slots=np.full((rows, width), EMPTY, np.int32),
        starts=np.zeros((rows, slots), np.int32),
        examples=np.full((rows, slots), EMPTY, np.int32),
    )


def _arrange(lengths: dict[int, int]) -> list[list[int]]:
    """Settles the number of rows first, then widens them until everything fits."""
    total = sum(lengths.values())
    count = max(1, total // max(_NARROWEST_ROW, *lengths.values()))
    width = math.ceil(total / count)
    while len(rows := _fill_rows(lengths, width)) > count:
        width += 1
    return rows


def _fill_rows(lengths: dict[int, int], width: int) -> list[list[int]]:
    """Each row takes the longest post left, and the posts that best fill the room beside it."""
    waiting = sorted(lengths, key=lambda index: -lengths[index])
    rows = []
    while waiting:
        first, *others = waiting
        picks = _best_fill([lengths[index] for index in others], width - lengths[first])
        rows.append([first, *(others[pick] for pick in picks)])
        waiting = [index for place, index in enumerate(others) if place not in picks]
    return rows


def _best_fill(lengths: list[int], room: int) -> list[int]:
    """Returns the indices with the largest sum within `room`, and prefers early items."""
    reachable = [1]  # Bit s of entry n is set if some of the first n lengths add up to s.
    for length in lengths:
        if reachable[-1] >> room:
            break
        reachable.append((reachable[-1] | reachable[-1] << length) & ((2 << room) - 1))
    remaining = reachable[-1].bit_length() - 1
    picks = []
    for place in reversed(range(len(reachable) - 1)):
        if not reachable[place] >> remaining & 1:
            picks.append(place)
            remaining -= lengths[place]
    return picks
