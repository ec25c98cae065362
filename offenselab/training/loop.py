"""The one training loop of all networks."""

import contextlib
import dataclasses
import math
import signal
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from core_tf import weights
from core_tf.runtime import tf
from offenselab.console import log, progress
from offenselab.settings.request import Resources
from offenselab.training.batches import Batches
from offenselab.training.checkpoints import Checkpoints, Progress
from offenselab.training.job import CHECKPOINT_FILE
from offenselab.training.step import BaseStepper, StepResult
from offenselab_lite.errors import UserError

_POINTS_ON_LOSS_CURVE = 200
_SECONDS_TO_JUDGE_PACE = 8


@dataclasses.dataclass(frozen=True)
class EarlyStopping:
    score_dev: Callable[[], float]
    every_steps: int
    # Training ends after this many scores in a row without a new best. With None the scores are
    # only recorded, and the last weights are kept.
    patience: int | None


@dataclasses.dataclass
class Loop:
    stepper: BaseStepper
    batches: Batches
    total_steps: int
    folder: Path  # It gets the checkpoint and the logs.
    resources: Resources
    early_stopping: EarlyStopping | None = None
    # This is called once, with the seconds a step and the steps left.
    on_pace: Callable[[float, int], None] | None = None

    def __post_init__(self) -> None:
        every = self.resources.save_checkpoints_steps, self.resources.save_checkpoints_secs
        self.checkpoints = Checkpoints(self.folder / CHECKPOINT_FILE, self.stepper, *every)

    def run(self) -> Progress:
        """Trains from the last checkpoint on, and leaves the network with its final weights.

        Raises:
            KeyboardInterrupt: After Ctrl-C or SIGTERM, once a checkpoint is saved.
        """
        state = self.checkpoints.restore()
        if state.step:
            log.info(f"Resuming at step {state.step:,} of {self.total_steps:,}.")
        try:
            with _stop_requests() as stop, self._summaries():
                self._train(state, stop)
        except tf.errors.ResourceExhaustedError as error:
            raise UserError(
                "The device ran out of memory or disk. For memory, pass a --tokens_per_pass below "
                f"{self.stepper.tokens_per_pass}: the batch stays the same. Then the run goes on."
            ) from error
        if state.best_weights:
            weights.assign(
                self.stepper.network.named_variables, state.best_weights, "the best weights"
            )
        return state

    def _train(self, state: Progress, stop: threading.Event) -> None:
        batches = self.batches.starting_at(state.step)
        losses: list[float] = []
        step_times: list[float] = []
        with progress("Training", self.total_steps, "step", state.step) as bar:
            while not self._is_over(state):
                started = time.monotonic()
                result = self.stepper.step(next(batches), state.step, wants_to_stop=stop.is_set())
                state.step += 1
                state.skipped_steps += result.skipped
                _require_sound(result, state.step)
                self._judge_pace(step_times, time.monotonic() - started, state)
                losses.append(result.loss)
                epoch = math.ceil(state.step / self.batches.steps_per_epoch)
                bar.set_postfix_str(f"epoch {epoch}, loss {statistics.fmean(losses):.3f}", False)
                bar.update()
                if state.step % math.ceil(self.total_steps / _POINTS_ON_LOSS_CURVE) == 0:
                    self._note(state.losses, "loss", state.step, statistics.fmean(losses))
                    losses.clear()
                self._score_dev_if_due(state)
                state.seconds += time.monotonic() - started
                if result.stop or self._is_over(state) or self.checkpoints.is_due(state.step):
                    self.checkpoints.save(state)
                if result.stop:
                    raise KeyboardInterrupt

    def _is_over(self, state: Progress) -> bool:
        patience = self.early_stopping.patience if self.early_stopping else None
        stalled = patience and state.scores_since_best >= patience
        return bool(stalled) or state.step >= self.total_steps

    def _judge_pace(self, step_times: list[float], seconds: float, state: Progress) -> None:
        if self.on_pace is None:
            return
        step_times.append(seconds)
        settled = step_times[1:]  # The first step traces the graph.
        if len(settled) >= 2 and sum(settled) >= _SECONDS_TO_JUDGE_PACE:
            self.on_pace(statistics.fmean(settled), self.total_steps - state.step)
            self.on_pace = None

    def _score_dev_if_due(self, state: Progress) -> None:
        stopping, cluster = self.early_stopping, self.stepper.cluster
        if not stopping or (state.step % stopping.every_steps and state.step < self.total_steps):
            return
        score = cluster.broadcast(stopping.score_dev() if cluster.is_chief else 0.0)
        self._note(state.dev_scores, "dev_macro_f1", state.step, score)
        is_best = state.scores_since_best == 0
        if is_best and stopping.patience:
            state.best_weights = weights.snapshot(self.stepper.network.named_variables)
        log.info(f"Step {state.step:,}: dev macro-F1 {score:.3f}{', the best so far' * is_best}.")

    def _note(self, curve: list[tuple[int, float]], name: str, step: int, value: float) -> None:
        curve.append((step, value))
        tf.summary.scalar(name, value, step)

    @contextlib.contextmanager
    def _summaries(self) -> Iterator[None]:
        if not self.stepper.cluster.is_chief:
            yield
            return
        writer = tf.summary.create_file_writer(str(self.folder / "logs"))
        with contextlib.closing(writer), writer.as_default():
            yield


def _require_sound(result: StepResult, step: int) -> None:
    if not math.isfinite(result.loss) or result.broken:
        fault = (
            "A gradient is not finite"
            if math.isfinite(result.loss)
            else f"The loss became {result.loss}"
        )
        raise UserError(
            f"{fault} at step {step:,}, so training stopped; any checkpoint from before is kept. "
            "Try a lower --learning_rate, and leave out --mixed_precision or --bfloat16."
        )


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Holds back the first Ctrl-C or SIGTERM until a step is complete. A second acts at once."""
    requested = threading.Event()

    def request(number: int, frame: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()
        log.info("Stopping at the next checkpoint. Press Ctrl-C again to stop at once.")

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, request) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
