"""A search over any settings, judged on dev. Each trial is a run, so a search resumes."""

import dataclasses
import itertools
import os
import random
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab.api.errors import flags_as_arguments
from offenselab.api.training import request_of, train
from offenselab.console import log
from offenselab.experiment.planning import plan_request
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import short_hash
from offenselab.settings.spec import DEFAULT_SEED
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded

_TAKEN = ("seed", "output_dir", "eval_tasks", "overwrite")
_NO_DEV_SCORE = (
    "These settings leave no dev score to judge by. Take the tuned recipe, or give a network "
    "train_on_dev=false and an eval_step."
)


@dataclasses.dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]  # Only the settings that vary are here.
    scores: list[float]  # Dev macro-F1, by seed.
    folders: list[Path]  # Its runs, by seed.
    name: str  # The names of its runs begin with this.

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)


def search(
    grid: Mapping[str, Sequence[Any]],
    output_dir: str | os.PathLike[str],
    *,
    trials: int | None = None,
    seeds: Sequence[int] = (DEFAULT_SEED,),
    overwrite: bool = False,
    **settings: Any,
) -> list[Trial]:
    """Trains each combination, and returns them, the best on dev first. No test set is scored.

    Args:
        grid: The values to try for each setting.
        output_dir: Gets a run for each trial and seed. They share its `sources/`.
        trials: Takes so many at random. A larger number begins with the same ones.
        seeds: A trial's score is the mean over these.
        overwrite: Whether to train every trial again.
        **settings: The arguments of `offenselab.train` that all trials share. The recipe is
            `tuned`, unless another is named.

    Example:
        >>> trials = offenselab.search({"model": ["svm", "nb"]}, "runs/search", task="demo")
        >>> best_settings, dev_macro_f1 = trials[0].settings, trials[0].mean
    """
    if clash := [name for name in (*grid, *settings) if name in _TAKEN] or list(
        grid.keys() & settings
    ):
        raise UserError(f"{clash[0]} is set twice: the search sets it for each run.")
    if not seeds:
        raise UserError("A search needs one seed or more.")
    settings.setdefault("recipe", "tuned")
    every = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    if trials is not None:
        random.Random(0).shuffle(every)
    done, chosen = [], every[:trials]

    def folders_of(varied: Mapping[str, Any]) -> list[Path]:
        return [expanded(output_dir) / f"{short_hash(varied)}-seed{s}" for s in seeds]

    for varied in chosen:  # A slip must not come to light only after hours of training.
        with flags_as_arguments([output_dir, *settings.values(), *varied.values()]):
            plan = plan_request(request_of(**settings | varied, output_dir=folders_of(varied)[0]))
        if not plan.target.recipe.scores_dev:
            raise UserError(_NO_DEV_SCORE)
    for number, varied in enumerate(chosen, 1):
        folders, scores = folders_of(varied), []
        for seed, folder in zip(seeds, folders, strict=True):
            log.info(f"\nTrial {number} of {len(chosen)}, with seed {seed}: {varied}")
            train(
                **settings | varied,
                seed=seed,
                eval_tasks=[],
                output_dir=folder,
                overwrite=overwrite,
            )
            if (score := RunFolder(folder).read_record().dev_score) is None:
                raise UserError(_NO_DEV_SCORE)
            scores.append(score)
        done.append(Trial(varied, scores, folders, short_hash(varied)))
    return sorted(done, key=lambda trial: -trial.mean)
