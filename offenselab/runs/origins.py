"""Says which model and which changes of recipe a model, or each of its members, came from."""

from collections.abc import Mapping
from typing import Any, TypedDict

from offenselab.runs.record import AFTER_TRAINING


class Origin(TypedDict):
    model: str
    changes: dict[str, Any]  # To its recipe.


def origins(manifest: Mapping[str, Any]) -> list[Origin]:
    """An ensemble that was stored without them names only its members' models."""
    if "origins" in manifest:
        return manifest["origins"]
    changes = {k: v for k, v in manifest.get("changes", {}).items() if k not in AFTER_TRAINING}
    models = manifest.get("members", [manifest.get("model", "")])
    return [Origin(model=model, changes=changes) for model in models]


def shared_changes(members: list[Origin]) -> dict[str, Any]:
    return {
        name: value
        for name, value in members[0]["changes"].items()
        if all((name, value) in member["changes"].items() for member in members)
    }
