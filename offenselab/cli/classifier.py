"""What run_classifier does with its flags: train, score, predict or export."""

import dataclasses
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from offenselab.cli import predicting
from offenselab.comparison.comparing import compare
from offenselab.console import log
from offenselab.data.tasks import TASKS, find_task
from offenselab.experiment.checks import tasks_to_score
from offenselab.experiment.input_protection import protect_inputs
from offenselab.experiment.planning import plan_runs
from offenselab.experiment.run import run
from offenselab.export.destination import check_export
from offenselab.models.catalog import MODELS
from offenselab.operations.exporting import export_run
from offenselab.operations.rescoring import evaluate
from offenselab.prediction.job import PredictionJob
from offenselab.report.tables import render
from offenselab.runs.folder import RunFolder
from offenselab.runs.plan import Plan
from offenselab.settings.fields import Mode
from offenselab.settings.request import ClassifierCommand
from offenselab.training import workers
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import model_path, require_folder

SETTINGS = ClassifierCommand.declared()
_MODES_IN_WORDS = {
    Mode.TRAIN: "in training",
    Mode.OWN_FILES: "with a --train_file or --test_file",
    Mode.PUBLIC_TASK: "with a public task",
    Mode.NETWORK: "in training a network",
    Mode.RENAMED_LABELS: "in training with a --label_map",
    Mode.MERGE: "in training on a merge of tasks",
    Mode.SOLID: "with a task that holds solid",
    Mode.EVALUATE: "in scoring a test set",
    Mode.PREDICT_FILE: "with a --predict_file",
    Mode.TEXT: "with --text",
    Mode.EXPORT: "with an --export_dir",
    Mode.ONNX: "with --export_format=onnx",
}


def dispatch(given: Mapping[str, Any]) -> None:
    """Does what the flags ask for. `given` holds the values of those that were passed."""
    command = ClassifierCommand.from_dict(given)
    if command.model_dir:
        _refuse_training_flags(given)
    _warn_of_idle_flags(command, given)
    has_posts = command.spec.task or command.spec.train_file
    if command.model_dir:
        _score_trained(command, model_path(command.model_dir))
    elif not has_posts and (_predicts(command) or command.export_dir):
        raise UserError("Pass the model to use, as in --model_dir=runs/demo-albert_base/model.")
    elif command.seeds and "seed" in given:
        raise UserError("Pass either --seed or --seeds.")
    else:
        _train_and_score(command)


def _train_and_score(command: ClassifierCommand) -> None:
    # As in Google's script, naming one step leaves out the others.
    by_default = not (command.do_train or command.do_eval or command.do_predict)
    do_train = by_default if command.do_train is None else command.do_train
    do_eval = _asks_for_scores(command, by_default)
    eval_tasks = (command.eval_tasks or None) if do_eval else ()
    runs = plan_runs(command, command.seeds, command.folds, lenient=command.skip_foreign_flags)
    job = _check_uses(command, runs)
    if command.dry_run:
        for folder, plan in runs.items():
            tasks_to_score(plan, eval_tasks)
            print(folder)
        return
    for folder, plan in runs.items():
        run(plan, folder, dataclasses.replace(command, eval_tasks=eval_tasks), do_train=do_train)
        if (is_safe := command.scoring.spreadsheet_safe) is not None and workers.is_chief():
            RunFolder(folder).rewrite_tables(spreadsheet_safe=is_safe)
    if not workers.is_chief():
        return
    if len(runs) > 1 and do_eval:
        print(f"\n{render(compare(runs), 'terminal')}")
    _use(command, job, RunFolder(folder).model)


def _score_trained(command: ClassifierCommand, model_dir: Path) -> None:
    job = predicting.checked_job(command) if _predicts(command) else None
    if job:
        protect_inputs({"model_dir": require_folder(model_dir)}, [job.destination])
    if _evaluates(command):
        evaluate(model_dir, command, spreadsheet_safe=command.scoring.spreadsheet_safe)
    _use(command, job, model_dir)


def _check_uses(command: ClassifierCommand, runs: dict[Path, Plan]) -> PredictionJob | None:
    """Checks the flags for predicting and exporting, before hours go into training."""
    (folder, plan), *others = runs.items()
    if others and (_predicts(command) or command.export_dir):
        raise UserError(
            "--seeds and --folds make several models. Predict or export afterwards, with "
            "--model_dir set to one of them or to their ensemble."
        )
    job = predicting.checked_job(command) if _predicts(command) else None
    if job:
        predicting.require_outside(job, folder, [task.name for task in tasks_to_score(plan, None)])
    if (rules := command.scoring.rules) and not rules.is_file():
        raise UserError(f"--rules is {rules}, and there is no such file.")
    model_dir = RunFolder(folder).model
    if command.export_dir and (command.overwrite or not model_dir.exists()):
        check_export(
            plan.model.family,
            model_dir,
            command.export_dir,
            overwrite=command.overwrite,
            export_format=command.export_format,
        )
    return job


def _use(command: ClassifierCommand, job: PredictionJob | None, model_dir: Path) -> None:
    if job:
        predicting.predict(command, job, model_dir)
    if command.export_dir:
        export_run(model_dir, command.export_dir, command)


def _evaluates(command: ClassifierCommand) -> bool:
    has_no_use = not (_predicts(command) or command.export_dir)
    names_a_test = bool(command.spec.task or command.spec.test_file)
    return has_no_use or _asks_for_scores(command, names_a_test)


def _asks_for_scores(command: ClassifierCommand, by_default: bool) -> bool:
    if command.do_eval is not None:
        return command.do_eval
    predicts_the_tests = command.do_predict and not _predicts(command)
    return bool(by_default or command.eval_tasks or predicts_the_tests)


def _predicts(command: ClassifierCommand) -> bool:
    return command.do_predict is not False and predicting.is_wanted(command)


def _refuse_training_flags(given: Mapping[str, Any]) -> None:
    for name, value in given.items():
        if value and SETTINGS[name].asks_to_train:
            raise UserError(
                f"--{name} is for training, and --model_dir is a model that is already trained. "
                "To train on from it, pass it as --init_checkpoint."
            )


def _warn_of_idle_flags(command: ClassifierCommand, given: Collection[str]) -> None:
    active = [mode for mode, is_active in _modes(command).items() if is_active]
    if command.do_eval is False and Mode.EVALUATE in active:
        log.warning("--do_eval=false does nothing here, since the model is put to no other use.")
    for name in given:
        acts_in = SETTINGS[name].acts_in
        if not any(mode in acts_in for mode in active):
            places = [words for mode, words in _MODES_IN_WORDS.items() if mode in acts_in]
            log.warning(f"--{name} does nothing here. It acts {', or '.join(places)}.")


def _modes(command: ClassifierCommand) -> dict[Mode, object]:
    """Returns a true value for each mode that the command is in."""
    spec = command.spec
    modes: dict[Mode, object] = {
        Mode.OWN_FILES: spec.train_file or spec.test_file,
        Mode.PREDICT_FILE: _predicts(command) and command.predict_file,
        Mode.TEXT: _predicts(command) and command.text,
        Mode.EXPORT: command.export_dir,
        Mode.ONNX: command.export_dir and command.export_format == "onnx",
    }
    if command.model_dir:
        return modes | {Mode.EVALUATE: _evaluates(command)}
    trained_on = [spec.task or "", *spec.source_task]
    names = "+".join([*trained_on, *(command.eval_tasks or ())]).split("+")
    tasks = [TASKS[name] for name in map(str.strip, names) if name in TASKS]
    is_merge = "+" in "".join(trained_on) or any(len(t.parts) > 1 or t.is_mixture for t in tasks)
    return modes | {
        Mode.TRAIN: True,
        Mode.NETWORK: spec.model not in MODELS or MODELS[spec.model].is_network,
        Mode.PUBLIC_TASK: tasks,
        Mode.RENAMED_LABELS: spec.label_map,
        Mode.MERGE: is_merge,
        Mode.SOLID: any(
            find_task(task.name, individuals_hateful=True).individuals_hateful for task in tasks
        ),
    }
