"""The values that a setting may take, whether it comes as a flag or from Python."""

import dataclasses
import math
import sys
from collections.abc import Mapping
from typing import Any

from core_tf.config import HEADS
from offenselab.training.recipes import (
    BALANCES,
    LONG_POSTS,
    OPTIMIZERS,
    CnnRecipe,
    TransformerRecipe,
)
from offenselab_lite.errors import UserError, choose
from offenselab_lite.linear.features import FEATURES
from offenselab_lite.text import PROFILES


@dataclasses.dataclass(frozen=True)
class Range:
    kind: type[int] | type[float]
    lowest: float
    highest: float = math.inf

    def __contains__(self, value: object) -> bool:
        is_of_kind = isinstance(value, int) or (self.kind is float and isinstance(value, float))
        return is_of_kind and self.lowest <= value <= self.highest  # type: ignore[operator]

    def __str__(self) -> str:
        if self == _ABOVE_ZERO:
            return "above 0"
        up_to = f" to {self.highest:g}" * math.isfinite(self.highest)
        return f"a {'whole ' * (self.kind is int)}number from {self.lowest:g}{up_to}"


_ABOVE_ZERO = Range(float, sys.float_info.min, sys.float_info.max)
_NAMES_BY_RANGE = {
    _ABOVE_ZERO: "learning_rate source_learning_rate num_train_epochs",
    Range(int, 0): "seed source_seed min_epoch_steps warmup_step",
    Range(int, 1): """train_batch_size train_step patience eval_step num_hidden_layers
        num_attention_heads max_train_examples max_eval_examples max_source_examples
        max_source_dev_examples tokens_per_pass save_checkpoints_steps""",
    Range(int, 2): "folds",
    Range(int, 3): "max_seq_length",
    Range(int, 0, 16): "extra_dense_layers",
    Range(float, 0): "save_checkpoints_secs",
    Range(float, 0, 0.9): "encoder_dropout head_dropout",
    Range(float, 0, 1): "warmup_proportion",
    Range(float, 0, 1000): "replay",
    Range(float, 0, 1e30): "ewc",
}
RANGES = {name: values for values, names in _NAMES_BY_RANGE.items() for name in names.split()}
CHOICES = {
    "balance": BALANCES,
    "optimizer": OPTIMIZERS,
    "schedule": ("linear", "constant"),
    "long_posts": LONG_POSTS,
    "head": HEADS,
    "preprocessing": tuple(PROFILES),
    "features": tuple(FEATURES),
    "adaptation": ("standard", "labels"),
}
SWITCHES = frozenset(
    field.name
    for kind in (TransformerRecipe, CnnRecipe)
    for field in dataclasses.fields(kind)
    if field.type is bool
) | {"individuals_hateful"}


def as_parsed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Checks settings that have not come through the flags' parser, and gives them its types."""
    return {name: _as_parsed(name, value) for name, value in settings.items()}


def _as_parsed(name: str, value: Any) -> Any:
    if name in CHOICES:
        choose(f"--{name}", str(value), dict.fromkeys(CHOICES[name]))
    if name in SWITCHES:
        if value not in (True, False):
            raise UserError(f"--{name} is {value!r}, and must be true or false.")
        return bool(value)
    if name in RANGES:
        if value not in RANGES[name]:
            raise UserError(f"--{name} is {value!r}, and must be {RANGES[name]}.")
        return RANGES[name].kind(value)
    return value
