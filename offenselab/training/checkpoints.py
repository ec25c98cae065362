"""Saves and restores all that a run needs to resume, in one file that is replaced whole."""

import dataclasses
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from core_tf import weights
from offenselab.training.step import BaseStepper, LossScale
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import staged

FORMAT_VERSION = 1


@dataclasses.dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    skipped_steps: int = 0  # A step is skipped when its float16 gradients overflow.
    # Both curves hold pairs of a step and its value.
    losses: list[tuple[int, float]] = dataclasses.field(default_factory=list)
    dev_scores: list[tuple[int, float]] = dataclasses.field(default_factory=list)
    best_weights: weights.Arrays = dataclasses.field(default_factory=dict)

    @property
    def scores_since_best(self) -> int:
        scores = [score for _, score in self.dev_scores]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0


class Checkpoints:
    def __init__(
        self, path: Path, stepper: BaseStepper, every_steps: int, every_seconds: float
    ) -> None:
        self._path = path
        self._stepper = stepper
        self._every_steps = every_steps
        self._every_seconds = every_seconds
        self._saved_at = time.monotonic()
        self._variables = {
            **{f"network/{name}": value for name, value in stepper.network.named_variables.items()},
            **{f"optimizer/{n}": value for n, value in enumerate(stepper.optimizer.variables())},
        }

    def is_due(self, step: int) -> bool:
        overdue = time.monotonic() - self._saved_at >= self._every_seconds
        return overdue or step % self._every_steps == 0

    def save(self, progress: Progress) -> None:
        self._saved_at = time.monotonic()
        if not self._stepper.cluster.is_chief:
            return
        arrays = dict(self._variables)
        if not all(np.isfinite(variable.numpy()).all() for variable in arrays.values()):
            return  # Broken weights never replace a good checkpoint; the next loss ends the run.
        arrays |= {f"best/{name}": array for name, array in progress.best_weights.items()}
        state = {
            "format_version": FORMAT_VERSION,
            "progress": vars(progress) | {"best_weights": {}},
            "loss_scale": vars(self._stepper.loss_scale),
        }
        arrays["state"] = np.frombuffer(json.dumps(state).encode(), np.uint8)
        with staged(self._path) as scratch:
            write_arrays(scratch, arrays)

    def restore(self) -> Progress:
        """Sets the weights and the optimizer to the last checkpoint's, if there is one."""
        if not self._path.exists():
            return Progress()
        try:
            arrays = read_arrays(self._path)
            state: dict[str, Any] = json.loads(arrays.pop("state").tobytes())
            if state["format_version"] != FORMAT_VERSION:
                raise UserError(f"{self._path} was written by a newer offenselab.")
            best = [name for name in arrays if name.startswith("best/")]
            progress = Progress(**state["progress"])
            progress.best_weights = {name.removeprefix("best/"): arrays.pop(name) for name in best}
            weights.assign(self._variables, arrays, self._path)
        except UserError as error:
            raise UserError(f"{error} Pass --overwrite to start the run again.") from error
        self._stepper.loss_scale = LossScale(**state["loss_scale"])
        return progress
