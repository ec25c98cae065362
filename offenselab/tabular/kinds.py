"""The narrowest type that holds all the cells of a column, for files that declare none.

A kind is None while no cell has a value, a Python type, `[kind]` for lists, or `{key: kind}` for
objects. Where the cells disagree, or have keys without end, it is `str`, which spells them all.
"""

from typing import Any

from offenselab.tabular.cells import cell_text, is_missing
from offenselab_lite.limits import MAX_JSON_KEYS


class Long:
    """The kind of the whole numbers that a float would round."""


def widened(kind: Any, cell: Any) -> Any:
    if kind is str or is_missing(cell):
        return kind
    if isinstance(cell, list) and (kind is None or isinstance(kind, list)):
        inner = kind[0] if kind else None
        for item in cell:
            inner = widened(inner, item)
        return [inner]
    if isinstance(cell, dict) and (kind is None or isinstance(kind, dict)):
        known = kind or {}
        known = known | {key: widened(known.get(key), value) for key, value in cell.items()}
        return known if len(known) <= MAX_JSON_KEYS else str
    own = _own_kind(cell)
    if kind is None or kind is own:
        return own
    if kind is int and own in (float, Long):
        return own
    return kind if own is int and kind in (float, Long) else str


def conformed(kind: Any, cell: Any) -> Any:
    """The cell as a value of a kind that it has widened."""
    if is_missing(cell):
        return None
    if kind in (str, {}):
        return cell_text(cell)
    if isinstance(kind, list):
        return [conformed(kind[0], item) for item in cell]
    if isinstance(kind, dict):
        return {cell_text(key): conformed(kind[key], value) for key, value in cell.items()}
    return cell


def _own_kind(cell: Any) -> type:
    if type(cell) is int and abs(cell) > 2**53:
        return Long if -(2**63) <= cell < 2**63 else str
    return float if isinstance(cell, float) else type(cell)
