"""Scores a model that is already trained."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab import machine
from offenselab.data.corpus import Corpus
from offenselab.data.own.description import CUSTOM, NO_OWN_DATA, OwnData
from offenselab.data.own.labels import key
from offenselab.data.own.tasks import (
    has_custom,
    rename,
    require_known_names,
    require_matched,
    resolve_task,
)
from offenselab.data.tasks import default_tests
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import briefing
from offenselab.experiment.label_matching import require_answerable, resolve_tasks, with_answers
from offenselab.experiment.pipeline import carry_out
from offenselab.experiment.reloading import own_data_beside, require_unchanged
from offenselab.experiment.test_sets import load_test_set
from offenselab.runs import migration
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import Record, short_hash
from offenselab.runs.trained import TrainedModel
from offenselab.settings.request import Request
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256


def evaluate(
    model_dir: Path, request: Request, *, spreadsheet_safe: bool | None = None
) -> dict[str, Metrics]:
    """Scores a trained model into a folder of its own: by default on the test file, or its task."""
    model = TrainedModel.at(model_dir)
    about, spec, own = model.about, request.spec, OwnData.of(request.spec)
    if not about.task:
        raise UserError(f"{model.folder} does not say how it was trained. Export it again.")
    individuals_hateful = spec.individuals_hateful or about.individuals_hateful
    usual = [spec.task] if spec.task else default_tests(CUSTOM if own.test_file else about.task)
    names = list(request.eval_tasks or usual)
    if own.test_file and not has_custom(names):
        names.append(CUSTOM)
    tasks, most = tasks_for(model, names, own, individuals_hateful), spec.max_eval_examples
    loaded = (load_test_set(task, most, request.resources.data_dir) for task in tasks)
    tests = [with_answers(test, model.labels, own.label_map) for test in loaded]
    settings = {
        "task": about.task,
        "model": about.model,
        "trained_model": model.fingerprint,
        "max_eval_examples": most,
        "individuals_hateful": individuals_hateful,
    }
    if own != NO_OWN_DATA:
        settings |= own.settings
        # Each version of a file gets a folder of its own.
        settings["test_file_sha256"] = own.test_file and sha256(Path(own.test_file))
    name = f"{about.task}-{about.model}-eval-{short_hash(migration.for_naming(settings))}"
    folder = RunFolder(request.output_dir or request.runs_dir / name)
    if folder.model.exists():
        raise UserError(f"{folder.path} holds a model of its own. Pass another --output_dir.")
    record = Record(kind="scoring", settings=settings)
    if own.test_file and not request.overwrite:
        _refuse_edited_file(folder.place_of_work(record, overwrite=False), settings)

    def provide_model(work: RunFolder) -> Path:
        work.update_record(about=about, **machine.described())
        work.record_files(briefing.file_facts(*tasks, test_only=True))
        for task in tasks:
            briefing.show_own_files(task, test_only=True)
        return model.folder

    results = carry_out(folder, record, provide_model, tests, request, inputs=own.files)
    if spreadsheet_safe is not None:
        folder.rewrite_tables(spreadsheet_safe=spreadsheet_safe)
    return results


def tasks_for(
    model: TrainedModel, names: Sequence[str], given: OwnData, individuals_hateful: bool = False
) -> list[Corpus]:
    """Returns the tasks in the model's labels, or in what the given label map makes of those."""
    own, labels = _with_recorded(given, model, names), model.labels
    if labels.multi_label:
        return resolve_tasks(names, own, labels, individuals_hateful)
    answers = rename(labels, given.label_map)
    if set(map(key, answers.names)) == set(map(key, labels.names)):
        answers = labels  # A map that only swaps labels applies to the file.
    elif has_custom(names):
        require_matched(labels, "the model", own)
        in_file = resolve_task(CUSTOM, own).labels
        if len(in_file.names) == len(answers.names):
            answers = in_file  # The labels take the file's spelling.
    tasks = resolve_tasks(names, own, answers, individuals_hateful)
    require_answerable(tasks, answers)
    return tasks


def _with_recorded(given: OwnData, model: TrainedModel, names: Sequence[str]) -> OwnData:
    """Adds the label map of the model's run, and also its files if no others are given."""
    if given.harmless_label is not None and not model.labels.multi_label:
        raise UserError(
            "A model's harmless label is fixed in training. Leave out --harmless_label."
        )
    recorded, checksums = own_data_beside(model.folder)
    own = given
    if has_custom(names) and not given.files:
        if not recorded.files:
            raise UserError(f"{model.folder} has no record of your files. Pass --test_file.")
        own = dataclasses.replace(
            recorded.for_test(), label_map=given.label_map, harmless_label=given.harmless_label
        )
        require_unchanged(own, checksums)
    renamed = (old for old, _ in recorded.label_map.pairs)
    require_known_names(own, names, [*model.labels.names, *renamed])
    return dataclasses.replace(own, label_map=recorded.label_map.then(given.label_map))


def _refuse_edited_file(folder: RunFolder, settings: Mapping[str, Any]) -> None:
    earlier = folder.read_record().settings if folder.read_metrics() else settings
    same_path, same_content = (
        earlier.get(name) == settings[name] for name in ("test_file", "test_file_sha256")
    )
    if same_path and not same_content:
        raise UserError(
            f"{settings['test_file']} has changed since it was scored into {folder.path}. "
            "Pass another --output_dir, or --overwrite to replace those scores."
        )
