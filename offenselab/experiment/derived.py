"""A run that is made from a finished one by a further choice on its dev set, with no retraining."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.console import log
from offenselab.data import TaskData
from offenselab.data.own.tasks import OwnTask
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.scoring import score
from offenselab.experiment import environment
from offenselab.experiment.dev_choices import OnDev, calibrated, with_rule
from offenselab.experiment.input_protection import protect_inputs
from offenselab.experiment.reloading import own_data_beside, reload_posts, reload_sources
from offenselab.experiment.reporting import write_report
from offenselab.experiment.results import score_into
from offenselab.experiment.stage_data import require_unseen
from offenselab.experiment.test_sets import TestSet, with_overlap_noted
from offenselab.models import loading
from offenselab.runs.contents import written_files
from offenselab.runs.folder import RunFolder
from offenselab_lite import manifests, store
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.errors import UserError
from offenselab_lite.predictor import Calibrated, Predictor

_OTHER_SOURCE = "Train with another --source_task."


@dataclasses.dataclass(frozen=True)
class Parent:
    folder: RunFolder
    run: dict[str, Any]  # run.json

    @classmethod
    def read(cls, path: Path) -> "Parent":
        """`path` is a run's folder, or the model in it."""
        folder = RunFolder.around(manifests.require_folder(path))
        if not folder or "stages" not in (run := folder.read_run()):
            raise UserError(
                f"{path} has no record of a dev set. Pass the folder of a run that run_classifier "
                "trained, with its run.json."
            )
        if run["settings"]["train_on_dev"]:
            raise UserError(
                f"{path} was trained on its dev set, which therefore cannot judge it. "
                "Train with --recipe=tuned or --notrain_on_dev."
            )
        if not run["stages"][-1]["rows"]["dev"]:  # As a source, Toxcom is trained on whole.
            raise UserError(f"{path} held out no dev posts to choose by. Pass a run that did.")
        return cls(folder, run)

    def beside(self, suffix: str) -> Path:
        path = self.folder.path.with_name(f"{self.folder.path.name}-{suffix}")
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def derive(
    parent: Parent,
    change: Mapping[str, Any],
    make: Callable[[OnDev, DecisionRule, TaskData], Predictor],
    output_dir: Path,
    *,
    data_dir: Path | None,
    overwrite: bool,
) -> dict[str, Metrics]:
    """Saves what `make` builds from the calibrated model and its rule, and scores it."""
    folder = RunFolder(output_dir)
    place = folder.path.resolve()
    if place == parent.folder.path or place.is_relative_to(parent.folder.model):
        raise UserError(f"{output_dir} is the run to start from. Pass another --output_dir.")
    data, tests = reload_posts(parent.folder, data_dir)
    own, _ = own_data_beside(parent.folder.model)
    protect_inputs(own.files, written_files(folder.path, parent.run.get("tests", ())))
    require_unseen(data.dev, "The dev set", reload_sources(parent.folder, data_dir), _OTHER_SOURCE)
    if not any(map(parent.run["settings"].get, ("train_file", "dev_file"))):
        tests = [with_overlap_noted(t, data.train) if _is_a_file(t) else t for t in tests]
    starts_from = manifests.fingerprint(parent.folder.model)
    identity = {
        "settings": {**parent.run["settings"], **change, "trained_model": starts_from},
        "checksums": parent.run["checksums"],
    }
    # Chosen before the folder is claimed, so that an aim out of reach leaves nothing behind.
    is_made = folder.continues(identity, overwrite=overwrite) and folder.model.exists()
    predictor = None if is_made else make(*_calibrated_parent(parent, data), data)
    with folder.claimed(identity, overwrite=overwrite):
        if predictor:
            about = parent.run["about"] | {"changes": {**parent.run["about"]["changes"], **change}}
            folder.update_run(
                about=about,
                **{key: parent.run[key] for key in ("stages", "files") if key in parent.run},
                **environment.described(),
            )
            store.save(predictor, folder.model, about)
        results = score_into(folder, folder.model, tests)
        log.info(f"\nModel: {folder.model}")
        if results:
            log.info(f"Report: {write_report(folder.path, data_dir, tests)}")
    return results


def _is_a_file(test: TestSet) -> bool:
    return isinstance(test.task, OwnTask) and bool(test.task.own.files)


def _calibrated_parent(parent: Parent, data: TaskData) -> tuple[OnDev, DecisionRule]:
    """The parent's model without its rule, and the rule that gives the parent's decisions."""
    predictor, _ = loading.load(parent.folder.model)
    dev = score(predictor, data.dev, "Scoring dev")
    if isinstance(predictor, Ruled):
        return OnDev(predictor.inner, dev), predictor.rule
    model = calibrated(OnDev(predictor, dev))
    assert isinstance(model.predictor, Calibrated)
    rule = DecisionRule(tuple(np.negative(model.predictor.biases).tolist()))
    return model._replace(dev=with_rule(model, rule).dev), rule
