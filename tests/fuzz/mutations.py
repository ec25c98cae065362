"""Mutations that keep JSON, XML and arrays well formed, and so get past their parsers."""

import contextlib
import copy
import json
import random
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import safetensors.numpy

from tests.fuzz.targets import bundled, unbundled

Blind = Callable[[bytes], bytes]

_VALUES = [None, True, 0, 1, 2, -1, 0.5, 1e308, -1e308, 10**30, float("nan"), float("inf"), "", "a"]
_VALUES += ["\ud83d", "\0", "..", [], {}, [[]], [None], [1, "a"], {"a": {}}, "x" * 300]
_WORDS = (
    b"|0|-1|1|14|46|2958466|1e400|-1e9|nan|99999999999999999999|A0|A1|B2|XFD1|ZZZ2|A1048577|A1:B2"
    b"|s|b|d|e|n|str|inlineStr|shared|array|dataTable|hidden|_xD83D_|2020-01-01T25:00|PT1H|P9999999D"
    b"|\xff|['a', 1]|[1,[2]]|0,5|50%|ok#rude|\"|\t|\r|\xef\xbb\xbf|text|label|id"
    b"|__label__ok|\xc2\xb2"
).split(b"|")
_XML_PART = re.compile(rb'(?<==")[^"]*|(?<=>)[^<]+|<(\w+)[^>]*/>|<(\w+)\b[^>]*>.*?</\2>')
_CELL = re.compile(rb"[^,;\t\n]+")


def mutated(target: str, data: bytes, draw: random.Random, blind: Blind) -> bytes:
    if target in ("model", "xlsx") and not data.startswith(b"PK"):
        parts = unbundled(data)
        weights = [4 if re.search(r"(model|export)\.json|sheet1", name) else 1 for name in parts]
        [name] = draw.choices(list(parts), weights)
        parts[name] = mutated(name.rpartition(".")[2], parts[name], draw, blind)
        return bundled(parts)
    if draw.random() < 0.7:
        with contextlib.suppress(Exception):  # An earlier mutation has broken the form.
            return _BY_FORM[target](data, draw)
    return blind(data)


def _json(data: bytes, draw: random.Random) -> bytes:
    is_lines = data.count(b"}\n{") > 0
    tree = list(map(json.loads, data.splitlines())) if is_lines else json.loads(data)
    places = list(_places(tree))
    (owner, key), (other, other_key) = draw.choices(places, k=2)
    if draw.random() < 0.2:
        del owner[key]
    else:
        owner[key] = copy.deepcopy(
            other[other_key] if draw.random() < 0.3 else draw.choice(_VALUES)
        )
    return "\n".join(map(json.dumps, tree if is_lines else [tree])).encode()


def _places(tree: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from _places(tree[key])


def _arrays(data: bytes, draw: random.Random) -> bytes:
    arrays = safetensors.numpy.load(data)
    name = draw.choice(list(arrays))
    array, axis = arrays[name], draw.choice([0, -1])
    changed = [array[::-1], array.T, array[None], np.delete(array, 0, axis), array[:0], array * 0]
    changed += [-array, array * 1e9, array.astype(draw.choice("?bedqQ")), array.sum()]
    arrays[name] = np.array(draw.choice(changed), order="C")
    return safetensors.numpy.save(arrays)


def _replacing(pattern: re.Pattern[bytes]) -> Callable[[bytes, random.Random], bytes]:
    def replace(data: bytes, draw: random.Random) -> bytes:
        old, other = (pattern.search(data, draw.randrange(len(data))) for _ in range(2))
        new = draw.choice([b"", old[0] * 2, other[0], *draw.choices(_WORDS, k=4)])
        return data[: old.start()] + new + data[old.end() :]

    return replace


_BY_FORM = {
    "json": _json,
    "safetensors": _arrays,
    **dict.fromkeys(("xml", "rels"), _replacing(_XML_PART)),
    **dict.fromkeys(("csv", "tsv", "lines", "gzip", "corpus"), _replacing(_CELL)),
}
