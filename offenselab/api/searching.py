"""A search over any settings, judged on dev. Each trial is a run, so a search resumes."""

import dataclasses
import itertools
import os
import random
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab.api.training import train
from offenselab.console import log
from offenselab.experiment.plan import DEFAULT_SEED
from offenselab.runs.folder import RunFolder
from offenselab.runs.identity import short_hash
from offenselab_lite.errors import UserError

_TAKEN = ("seed", "output_dir", "eval_tasks", "overwrite")


@dataclasses.dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]  # Those that vary.
    scores: list[float]  # Dev macro-F1, by seed.
    folder: Path

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)


def search(
    grid: Mapping[str, Sequence[Any]],
    output_dir: str | os.PathLike[str],
    *,
    trials: int | None = None,
    seeds: Sequence[int] = (DEFAULT_SEED,),
    **settings: Any,
) -> list[Trial]:
    """Trains each combination, and returns them, the best on dev first. No test set is scored.

    Args:
        grid: The values to try for each setting.
        output_dir: Gets a folder for each trial, with a run for each seed.
        trials: Takes so many at random. A larger number begins with the same ones.
        seeds: A trial's score is the mean over these.
        **settings: The arguments of `offenselab.train` that all trials share.

    Example:
        >>> offenselab.search({"model": ["svm", "lr"]}, "runs/search", task="demo")[0].settings
    """
    if clash := [name for name in (*grid, *settings) if name in _TAKEN] or list(
        grid.keys() & settings
    ):
        raise UserError(f"{clash[0]} is set twice: the search sets it for each run.")
    every = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    if trials is not None:
        random.Random(0).shuffle(every)
    done, chosen = [], every[:trials]
    for number, varied in enumerate(chosen, 1):
        folder, scores = Path(output_dir).expanduser() / short_hash(varied), []
        for seed in seeds:
            log.info(f"\nTrial {number} of {len(chosen)}, with seed {seed}: {varied}")
            run = RunFolder(folder / f"seed{seed}")
            train(**settings, **varied, seed=seed, eval_tasks=[], output_dir=run.path)
            if (score := run.read_run()["stages"][-1].get("dev_macro_f1")) is None:
                raise UserError("This recipe leaves no dev score to judge by. Take the tuned one.")
            scores.append(score)
        done.append(Trial(varied, scores, folder))
    return sorted(done, key=lambda trial: -trial.mean)
