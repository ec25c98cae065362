"""AdamW and LAMB as Google's ALBERT defines them, and their schedule, for any Keras strategy.

Google's own LAMB replaces `apply_gradients`, so under `MirroredStrategy` its gradients are never
summed. These define only the update of one variable, and leave it to Keras to sum across
replicas and then clip.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from core_tf.runtime import keras, tf

# These variables are told by name and not by rank, since the query, key and value biases are
# matrices.
NORMS_AND_BIASES = ("layer_norm", "bias")


class AdamW(keras.optimizers.Optimizer):
    """Adam with decoupled weight decay and, by default, no bias correction.

    Args:
        exempt: Patterns for the names of variables that get no decay (nor LAMB's scaling).
        rate_factors: Multiply the rate of the variables whose names start with their keys.
        **kwargs: Keras's own, such as `global_clipnorm`.
    """

    def __init__(
        self,
        learning_rate: Any = 1e-3,
        weight_decay_rate: float = 0.01,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-6,
        bias_correction: bool = False,
        exempt: Sequence[str] = NORMS_AND_BIASES,
        name: str | None = None,
        rate_factors: Mapping[str, float] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name or type(self).__name__, **kwargs)
        self._learning_rate = self._build_learning_rate(learning_rate)
        self.weight_decay_rate = weight_decay_rate
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.bias_correction = bias_correction
        self.exempt = tuple(exempt)
        self.rate_factors = dict(rate_factors or {})

    def build(self, var_list: Sequence[Any]) -> None:
        super().build(var_list)
        if getattr(self, "_built", False):
            return
        self._built = True
        self._means = [self.add_variable_from_reference(variable, "m") for variable in var_list]
        self._squares = [self.add_variable_from_reference(variable, "v") for variable in var_list]
        self._is_exempt = [
            any(re.search(pattern, variable.name) for pattern in self.exempt)
            for variable in var_list
        ]

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Any]], **kwargs: Any) -> Any:
        # Keras takes a sparse gradient's norm before merging repeated ids, and so clips too little.
        dense = [
            (None if gradient is None else tf.convert_to_tensor(gradient), variable)
            for gradient, variable in grads_and_vars
        ]
        return super().apply_gradients(dense, **kwargs)

    def update_step(self, gradient: Any, variable: Any) -> None:
        """Updates a variable by Adam's kernel, which traces and runs faster than the formula."""
        index = self._index_dict[self._var_key(variable)]
        rate = self._rate_for(variable)
        if self.weight_decay_rate and not self._is_exempt[index]:
            variable.assign(variable * (1 - rate * self.weight_decay_rate))
        mean_power, square_power = self._powers(variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._means[index].handle,
            v=self._squares[index].handle,
            beta1_power=mean_power,
            beta2_power=square_power,
            lr=rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon * (1 - square_power) ** 0.5,  # The kernel adds it uncorrected.
            grad=gradient,
        )

    def _rate_for(self, variable: Any) -> Any:
        factors = (f for start, f in self.rate_factors.items() if variable.name.startswith(start))
        return tf.cast(self.learning_rate, variable.dtype) * next(factors, 1.0)

    def _powers(self, dtype: Any) -> tuple[Any, Any]:
        """Returns both betas to the power of the step, or zeros without bias correction."""
        if not self.bias_correction:
            return 0.0, 0.0
        step = tf.cast(self.iterations + 1, dtype)
        return self.beta_1**step, self.beta_2**step

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "learning_rate": self._serialize_hyperparameter(self._learning_rate),
            "weight_decay_rate": self.weight_decay_rate,
            "beta_1": self.beta_1,
            "beta_2": self.beta_2,
            "epsilon": self.epsilon,
            "bias_correction": self.bias_correction,
            "exempt": list(self.exempt),
            "rate_factors": dict(self.rate_factors),
        }


class LAMB(AdamW):
    """AdamW with each variable's step scaled by ‖weights‖ / ‖update‖ (You et al. 2020).

    With `bias_correction=True` it equals the LAMB of TensorFlow Addons and of the Model Garden.
    """

    def update_step(self, gradient: Any, variable: Any) -> None:
        index = self._index_dict[self._var_key(variable)]
        mean_slot, square_slot = self._means[index], self._squares[index]
        mean = self.beta_1 * mean_slot + (1 - self.beta_1) * gradient
        square = self.beta_2 * square_slot + (1 - self.beta_2) * tf.square(gradient)
        mean_slot.assign(mean)
        square_slot.assign(square)
        if self.bias_correction:
            mean_power, square_power = self._powers(variable.dtype)
            mean, square = mean / (1 - mean_power), square / (1 - square_power)

        update = mean / (tf.sqrt(square) + self.epsilon)
        rate = self._rate_for(variable)
        if not self._is_exempt[index]:
            update = update + self.weight_decay_rate * variable
            rate = rate * _trust_ratio(variable, update)
        variable.assign_sub(rate * update)


def _trust_ratio(variable: Any, update: Any) -> Any:
    weight_norm, update_norm = tf.norm(variable), tf.norm(update)
    return tf.where((weight_norm > 0) & (update_norm > 0), weight_norm / update_norm, 1.0)


class WarmupLinearDecay(keras.optimizers.schedules.LearningRateSchedule):
    """Rises from 0, then joins a line that falls from `peak` at step 0 to 0 at `total_steps`.

    Because the decay is measured from step 0, the rate drops a little when the warm-up ends.
    """

    def __init__(self, peak: float, total_steps: int, warmup_steps: int) -> None:
        self.peak = peak
        self.total_steps = total_steps
        self.warmup_steps = warmup_steps

    def __call__(self, step: Any) -> Any:
        step = tf.cast(step, tf.float32)
        rising = step / max(self.warmup_steps, 1)
        falling = tf.maximum(1.0 - step / self.total_steps, 0.0)
        return self.peak * tf.where(step < self.warmup_steps, rising, falling)

    def get_config(self) -> dict[str, Any]:
        return {
            "peak": self.peak,
            "total_steps": self.total_steps,
            "warmup_steps": self.warmup_steps,
        }
