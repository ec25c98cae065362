"""Finds the variables that `--freeze` holds still."""

import re
from collections.abc import Collection

from offenselab_lite.errors import UserError

_HEAD = ("head/", "output/")  # These start the names of a transformer's head and the CNN's.


def is_head(name: str) -> bool:
    return name.startswith(_HEAD)


def frozen_names(freeze: str | None, names: Collection[str]) -> set[str]:
    """Returns the names of the variables that belong to the parts listed in `freeze`."""
    parts = _parts(names)
    frozen: set[str] = set()
    for wanted in filter(None, map(str.strip, (freeze or "").split(","))):
        chosen = [wanted]
        if wanted == "0":
            continue
        if wanted.isdecimal() and f"layer_{int(wanted)}" in parts:
            chosen = ["embeddings", *(f"layer_{n}" for n in range(1, int(wanted) + 1))]
        elif wanted not in parts:
            raise UserError(f"--freeze cannot freeze {wanted!r} in this model. {_advice(parts)}")
        frozen.update(*(parts[part] for part in chosen))
    return frozen


def _parts(names: Collection[str]) -> dict[str, set[str]]:
    parts: dict[str, set[str]] = {"none": set()}
    for name in names:
        if is_head(name):
            continue
        if name.startswith(("transformer", "filters")):
            layer = re.match(r"transformer/layer_(\d+)/", name)
            own = ["layers", f"layer_{int(layer[1]) + 1}"] if layer else ["layers"]
        else:
            own = ["pooler" if name.startswith("pooler") else "embeddings"]
        for part in ("all", *own):
            parts.setdefault(part, set()).add(name)
    return parts


def _advice(parts: Collection[str]) -> str:
    named = ", ".join(part for part in parts if not part.startswith("layer_"))
    if layers := sum(part.startswith("layer_") for part in parts):
        return (
            f"Choose from {named}, layer_1 to layer_{layers}, "
            "or a number K for the embeddings and the first K layers."
        )
    shared = " ALBERT's layers share their weights, so they freeze together or not at all."
    return f"Choose from {named}.{shared if 'pooler' in parts else ''}"
