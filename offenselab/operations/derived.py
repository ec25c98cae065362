"""A run that is made from a finished one by a further choice on its dev set, with no retraining."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np

from offenselab.console import log
from offenselab.data.examples import TaskData
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment.dev_choices import OnDev, calibrated, with_rule
from offenselab.experiment.pipeline import carry_out, save_model
from offenselab.experiment.reloading import RunPosts, learnt_by, own_data_beside
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import AFTER_TRAINING, Kind, Record
from offenselab.runs.trained import TrainedModel
from offenselab.settings.commands import Derive
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.errors import UserError
from offenselab_lite.predictor import Calibrated, Predictor


class Derivation:
    """Makes a run of this `kind` from the command's run, which is called its parent."""

    def __init__(self, kind: Kind, command: Derive, suffix: str) -> None:
        """Without an --output_dir, the new run is named after its parent, with `suffix` added."""
        self._kind, self._command = kind, command
        self.model = TrainedModel.at(command.source)
        self.parent = _parent_of(kind, self.model, command.source)
        self.parent_record = self.parent.read_record()
        beside = self.parent.path.with_name(f"{self.parent.path.name}-{suffix}")
        if beside.is_relative_to(Path.cwd()):
            beside = beside.relative_to(Path.cwd())
        self.folder = RunFolder(command.output_dir or beside)
        place = self.folder.path.resolve()
        if place == self.parent.path or place.is_relative_to(self.parent.model):
            raise UserError(
                f"{self.folder.path} is the run to start from. Pass another --output_dir."
            )

    def carry_out(
        self, aim: str | float, make: Callable[[OnDev, DecisionRule, TaskData], Predictor]
    ) -> dict[str, Metrics]:
        """Saves what `make` builds from the calibrated model and its rule, and scores it.

        `aim` is what the user asked for, and is recorded as the setting named after the kind.
        """
        then, command = self.parent_record, self._command
        data_dir = command.resources.data_dir
        posts = RunPosts(self.parent, data_dir)
        (task, data), tests = posts.last_stage, posts.test_sets()
        learnt = learnt_by(self.model.folder, data_dir)
        dev, left_out = learnt.left_out_of(list(data.dev), task, "dev", data_dir)
        for note in left_out:
            log.info(note)
        data = dataclasses.replace(data, dev=dev)
        choice: dict[str, str | float] = {self._kind: aim}
        settings = then.settings | choice | {"trained_model": self.model.fingerprint}
        record = Record(kind=self._kind, settings=settings, checksums=then.checksums)
        # The choice comes before the claim, so that an aim out of reach leaves nothing behind.
        is_made = self.folder.has_model_of(record, overwrite=command.overwrite)
        predictor = None if is_made else make(*_calibrated(OnDev.of(self.model.load(), dev)), data)

        def provide_model(work: RunFolder) -> Path:
            if predictor and then.about:
                about = then.about.model_copy(update={"changes": then.about.changes | choice})
                facts = then.model_dump(include={"stages", "files", "older_reader"})
                work.write_learnt(learnt)
                save_model(work, predictor, about, **facts)
            return work.model

        own, _ = own_data_beside(self.model.folder)
        return carry_out(self.folder, record, provide_model, tests, command, inputs=own.files)


def _parent_of(kind: Kind, model: TrainedModel, path: Path) -> RunFolder:
    """Returns the model's run, if a run of this kind can be made from it."""
    run = model.run
    record = run.read_record() if run else None
    if record and record.kind == "match":
        raise UserError(
            f"{path} was matched to old scores, which do not tell what is right. Write your "
            "old levels in a file of --rules, or first tune it on posts that people judged: "
            f"run_classifier --train_file=FILE --init_checkpoint={path}"
        )
    if not (run and record and record.has_training_posts and record.about):
        raise UserError(
            f"{path} has no record of a dev set. Pass the folder of a run that run_classifier "
            "trained, with its run.json. Any model takes thresholds and a policy as --rules."
        )
    if "dev" in record.training_splits:
        raise UserError(
            f"{path} was trained on its dev set, which therefore cannot judge it. "
            "Train with --recipe=tuned or --notrain_on_dev."
        )
    if not record.stages[-1].rows["dev"]:  # As a source, Toxcom is trained on whole.
        raise UserError(f"{path} held out no dev posts to choose by. Pass a run that did.")
    if record.kind in AFTER_TRAINING[AFTER_TRAINING.index(kind) :] and record.kind != "threshold":
        raise UserError(
            f"{path} is a {record.kind} already. Thresholds come first, then one cascade, and then "
            "one policy, so pass the run that it was made from."
        )
    return run


def _calibrated(model: OnDev) -> tuple[OnDev, DecisionRule]:
    """Returns the model without its rule, and a rule that makes the same decisions."""
    if isinstance(ruled := model.predictor, Ruled):
        return OnDev(ruled.inner, model.dev), ruled.rule
    model = calibrated(model)
    assert isinstance(model.predictor, Calibrated)
    rule = DecisionRule(tuple(np.negative(model.predictor.biases).tolist()))
    return model._replace(dev=with_rule(model, rule).dev), rule
