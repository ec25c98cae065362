"""Builds the optimizer that a recipe names."""

import importlib.util
from collections.abc import Mapping, Sequence
from typing import Any

from albert_tf import LAMB, AdamW
from albert_tf.optimizers import NORMS_AND_BIASES
from core_tf.runtime import import_quietly, keras, tf
from offenselab_lite.errors import UserError

_CLIP_NORM = 1.0
_WEIGHT_DECAY = 0.01


def build_optimizer(
    name: str,
    rate: Any,
    variables: Sequence[Any],
    *,
    bias_correction: bool = False,
    rate_factors: Mapping[str, float] | None = None,
) -> Any:
    """Builds an optimizer with its state, for a checkpoint to restore. Use the strategy's scope."""
    if name == "tfa_lamb":
        return _addons_lamb(rate, variables)
    if name == "adadelta":  # These are Kim's settings. His max-norm replaces clipping.
        optimizer = keras.optimizers.Adadelta(rate, rho=0.95, epsilon=1e-6)
    elif name == "adam":  # These are the settings of Paddle's Adam, which trained ERNIE.
        optimizer = AdamW(rate, 0.0, epsilon=1e-8, bias_correction=True, global_clipnorm=_CLIP_NORM)
    else:
        kind = {"lamb": LAMB, "adamw": AdamW}[name]
        optimizer = kind(
            rate,
            _WEIGHT_DECAY,
            bias_correction=bias_correction,
            rate_factors=rate_factors,
            global_clipnorm=_CLIP_NORM,
        )
    optimizer.build(list(variables))
    return optimizer


def _addons_lamb(rate: Any, variables: Sequence[Any]) -> Any:
    if not tf.__version__.startswith("2.15.") or not importlib.util.find_spec("tensorflow_addons"):
        raise UserError(
            "--optimizer=tfa_lamb needs TensorFlow Addons, which ended with TensorFlow 2.15 "
            f"(Python 3.11 or older on x86-64 Linux); this is TensorFlow {tf.__version__}. "
            "--optimizer=lamb is the same but for bias correction."
        )
    optimizer = import_quietly("tensorflow_addons").optimizers.LAMB(
        rate,
        weight_decay=_WEIGHT_DECAY,
        exclude_from_weight_decay=list(NORMS_AND_BIASES),
        exclude_from_layer_adaptation=list(NORMS_AND_BIASES),
        global_clipnorm=_CLIP_NORM,
    )
    optimizer._create_all_weights(list(variables))  # Legacy optimizers have no public `build`.
    return optimizer
