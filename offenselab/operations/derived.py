"""A run that is made from a finished one by a further choice on its dev set, with no retraining."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np

from offenselab.data import TaskData
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.scoring import score
from offenselab.experiment.dev_choices import OnDev, calibrated, with_rule
from offenselab.experiment.input_protection import protect_inputs
from offenselab.experiment.pipeline import carry_out, save_model, show_files
from offenselab.experiment.reloading import learnt_by, own_data_beside, reload_posts
from offenselab.models import loading
from offenselab.runs.contents import written_files
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import About, Kind, Record
from offenselab_lite import manifests
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.errors import UserError
from offenselab_lite.predictor import Calibrated, Predictor


@dataclasses.dataclass(frozen=True)
class Parent:
    folder: RunFolder
    record: Record
    about: About

    @classmethod
    def read(cls, path: Path) -> "Parent":
        """Opens the run at `path`, which is its folder or the model in it."""
        folder = RunFolder.around(manifests.require_folder(path))
        if folder and folder.read_record().kind == "match":
            raise UserError(
                f"{path} was matched to old scores, which do not tell what is right. Write your "
                "old levels in a file of --rules, or first tune it on posts that people judged: "
                f"run_classifier --train_file=FILE --init_checkpoint={path}"
            )
        if not (folder and (record := folder.read_record()).stages and record.about):
            raise UserError(
                f"{path} has no record of a dev set. Pass the folder of a run that run_classifier "
                "trained, with its run.json. Any model takes thresholds and a policy as --rules."
            )
        if record.spec.overrides["train_on_dev"]:
            raise UserError(
                f"{path} was trained on its dev set, which therefore cannot judge it. "
                "Train with --recipe=tuned or --notrain_on_dev."
            )
        if not record.stages[-1].rows["dev"]:  # As a source, Toxcom is trained on whole.
            raise UserError(f"{path} held out no dev posts to choose by. Pass a run that did.")
        return cls(folder, record, record.about)

    def beside(self, suffix: str) -> Path:
        path = self.folder.path.with_name(f"{self.folder.path.name}-{suffix}")
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def derive(
    parent: Parent,
    kind: Kind,
    aim: str | float,
    make: Callable[[OnDev, DecisionRule, TaskData], Predictor],
    output_dir: Path,
    *,
    data_dir: Path | None,
    overwrite: bool,
) -> dict[str, Metrics]:
    """Saves what `make` builds from the calibrated model and its rule, and scores it.

    `aim` is what the user asked for, and is recorded as the setting that is named after `kind`.
    """
    folder = RunFolder(output_dir)
    place = folder.path.resolve()
    if place == parent.folder.path or place.is_relative_to(parent.folder.model):
        raise UserError(f"{output_dir} is the run to start from. Pass another --output_dir.")
    data, tests = reload_posts(parent.folder, data_dir)
    own, _ = own_data_beside(parent.folder.model)
    protect_inputs(own.files, written_files(folder.path, parent.record.tests))
    starts_from = manifests.fingerprint(parent.folder.model)
    settings = parent.record.settings | {kind: aim, "trained_model": starts_from}
    record = Record(kind=kind, settings=settings, checksums=parent.record.checksums)
    # The choice comes before the claim, so that an aim out of reach leaves nothing behind.
    work = folder.place_of_work(record, overwrite=overwrite)
    is_made = work.continues(record, overwrite=overwrite) and work.model.exists()
    predictor = None if is_made else make(*_calibrated_parent(parent, data), data)

    def provide_model(work: RunFolder) -> Path:
        if predictor:
            about = parent.about.model_copy(update={"changes": parent.about.changes | {kind: aim}})
            facts = parent.record.model_dump(include={"stages", "files", "older_reader"})
            learnt_by(parent.folder.model, data_dir).keep_in(work)
            save_model(work, predictor, about, **facts)
        return work.model

    results = carry_out(folder, record, provide_model, tests, data_dir, overwrite=overwrite)
    show_files(folder)
    return results


def _calibrated_parent(parent: Parent, data: TaskData) -> tuple[OnDev, DecisionRule]:
    """Returns the parent's model without its rule, and a rule that makes the same decisions."""
    predictor, _ = loading.load(parent.folder.model)
    dev = score(predictor, data.dev, "Scoring dev")
    if isinstance(predictor, Ruled):
        return OnDev(predictor.inner, dev), predictor.rule
    model = calibrated(OnDev(predictor, dev))
    assert isinstance(model.predictor, Calibrated)
    rule = DecisionRule(tuple(np.negative(model.predictor.biases).tolist()))
    return model._replace(dev=with_rule(model, rule).dev), rule
