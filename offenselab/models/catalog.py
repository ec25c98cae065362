"""Every family of models, and so every value of `--model`."""

import dataclasses
from typing import cast

import albert_tf
import baselines
import bert_tf
import ernie_tf
from core_tf.family import Family, NetworkFamily, Preset
from offenselab_lite.errors import choose

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        *albert_tf.FAMILIES,
        *ernie_tf.FAMILIES,
        *bert_tf.FAMILIES,
        baselines.LINEAR_FAMILY,
        baselines.CNN_FAMILY,
    )
}


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    name: str
    family: str
    description: str

    @property
    def parts(self) -> Family:
        """Returns what the model's family declares."""
        return FAMILIES[self.family]

    @property
    def preset(self) -> Preset:
        return self.parts.presets.get(self.name, Preset(self.description))

    @property
    def is_network(self) -> bool:
        return isinstance(self.parts, NetworkFamily)


MODELS = {
    name: ModelSpec(name, family.name, preset.description)
    for family in FAMILIES.values()
    for name, preset in family.presets.items()
}


def find_model(name: str) -> ModelSpec:
    return choose("model", name, MODELS)


def network_family(name: str) -> NetworkFamily:
    """Returns the family that a saved network names."""
    return cast(NetworkFamily, FAMILIES[name])
