"""What run_classifier does with its flags: train, score, predict or export."""

import dataclasses
from pathlib import Path

from absl import flags

from offenselab.cli import modes, own_data_flags, plan_flags, predict_flags
from offenselab.cli.plan_flags import path_flag
from offenselab.experiment.checks import tasks_to_score
from offenselab.experiment.older_runs import default_folder
from offenselab.experiment.plan import Fold, Plan
from offenselab.experiment.planning import Transfer
from offenselab.experiment.run import run
from offenselab.export import check_export
from offenselab.operations.exporting import export_run
from offenselab.operations.rescoring import evaluate
from offenselab.runs.folder import RunFolder
from offenselab.training import workers
from offenselab.training.job import Resources
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import model_path, require_folder

FLAGS = flags.FLAGS
TRAINING_FLAGS = (
    "do_train",
    "recipe",
    "max_train_examples",
    "source_task",
    "seeds",
    "folds",
    "dry_run",
    "train_file",
    "dev_file",
)


def train_and_score() -> None:
    # As in Google's script, naming one step leaves out the others.
    by_default = not (FLAGS.do_train or FLAGS.do_eval or FLAGS.do_predict)
    do_train = by_default if FLAGS.do_train is None else FLAGS.do_train
    do_eval = asks_for_scores(by_default)
    resources = Resources(
        data_dir=path_flag("data_dir"),
        records_dir=path_flag("records_dir"),
        tokens_per_pass=FLAGS.tokens_per_pass,
        save_checkpoints_steps=FLAGS.save_checkpoints_steps,
        save_checkpoints_secs=FLAGS.save_checkpoints_secs,
    )
    runs, eval_tasks = planned_runs(), (FLAGS.eval_tasks or None) if do_eval else []
    check_uses(runs)
    if FLAGS.dry_run:
        for folder, plan in runs.items():
            tasks_to_score(plan, eval_tasks)
            print(folder)
        return
    for folder, plan in runs.items():
        run(
            plan,
            folder,
            resources,
            eval_tasks=eval_tasks,
            do_train=do_train,
            overwrite=FLAGS.overwrite,
        )
        if FLAGS.spreadsheet_safe is not None and workers.is_chief():
            RunFolder(folder).rewrite_tables(spreadsheet_safe=FLAGS.spreadsheet_safe)
    if len(runs) > 1 and do_eval and workers.is_chief():
        from offenselab.report.tables import terminal_table

        print(f"\n{terminal_table(list(runs))}")
    if workers.is_chief():
        use(RunFolder(folder).model)


def planned_runs() -> dict[Path, Plan]:
    """One run for each seed and fold, by its folder."""
    transfer = None
    if FLAGS.source_task or not FLAGS.skip_foreign_flags:
        transfer = Transfer.if_any(FLAGS.source_task, FLAGS.adaptation, FLAGS.source_learning_rate)
    if FLAGS.seeds and FLAGS["seed"].present:
        raise UserError("Pass either --seed or --seeds.")
    first = plan_flags.plan_from_flags(
        transfer, lenient=FLAGS.skip_foreign_flags, eval_tasks=FLAGS.eval_tasks or ()
    )
    seeds = list(map(int, FLAGS.seeds)) if FLAGS.seeds else [first.seed]
    folds = [Fold(n + 1, FLAGS.folds) for n in range(FLAGS.folds)] if FLAGS.folds else [None]
    plans = [dataclasses.replace(first, seed=seed, fold=fold) for seed in seeds for fold in folds]
    output_dir = path_flag("output_dir")
    if output_dir is None:
        runs_dir = Path(FLAGS.runs_dir).expanduser()
        return {default_folder(plan, runs_dir): plan for plan in plans}
    if FLAGS.seeds or FLAGS.folds:
        return {output_dir / (plan.repeat or f"seed{plan.seed}"): plan for plan in plans}
    return {output_dir: first}


def score_trained(model_dir: Path) -> None:
    for name in (*plan_flags.recipe_overrides(), *TRAINING_FLAGS):
        if FLAGS[name].value:
            raise UserError(
                f"--{name} is for training, and --model_dir is a model that is already trained. "
                "To train on from it, pass it as --init_checkpoint."
            )
    if predicts():
        predict_flags.check()
        predict_flags.require_model_untouched(require_folder(model_dir))
    if evaluates():
        evaluate(
            model_dir,
            FLAGS.eval_tasks or (FLAGS.task and [FLAGS.task]),
            path_flag("output_dir"),
            data_dir=path_flag("data_dir"),
            max_eval_examples=FLAGS.max_eval_examples,
            individuals_hateful=FLAGS.individuals_hateful,
            overwrite=FLAGS.overwrite,
            runs_dir=Path(FLAGS.runs_dir).expanduser(),
            own=own_data_flags.own_data_from_flags(),
            spreadsheet_safe=FLAGS.spreadsheet_safe,
        )
    use(model_dir)


def evaluates() -> bool:
    has_no_use = not (predicts() or FLAGS.export_dir)
    return has_no_use or asks_for_scores(bool(FLAGS.task or FLAGS.test_file))


def asks_for_scores(by_default: bool) -> bool:
    if FLAGS.do_eval is not None:
        return FLAGS.do_eval
    return bool(by_default or FLAGS.eval_tasks or (FLAGS.do_predict and not predicts()))


def predicts() -> bool:
    return FLAGS.do_predict is not False and predict_flags.wanted()


def check_uses(runs: dict[Path, Plan]) -> None:
    """A slip in these flags must not come to light only after hours of training."""
    (folder, plan), *others = runs.items()
    export_dir = path_flag("export_dir")
    if others and (predicts() or export_dir):
        raise UserError(
            "--seeds and --folds make several models. Predict or export afterwards, with "
            "--model_dir set to one of them or to their ensemble."
        )
    if predicts():
        predict_flags.check()
        predict_flags.require_outside(folder, [task.name for task in tasks_to_score(plan, None)])
    model_dir = RunFolder(folder).model
    if export_dir and (FLAGS.overwrite or not model_dir.exists()):
        check_export(plan.model.family, model_dir, export_dir, overwrite=FLAGS.overwrite)


def use(model_dir: Path) -> None:
    if predicts():
        predict_flags.predict(model_dir, overwrite=FLAGS.overwrite)
    if export_dir := path_flag("export_dir"):
        export_run(
            model_dir,
            export_dir,
            export_format=FLAGS.export_format,
            quantize=FLAGS.quantize,
            data_dir=path_flag("data_dir"),
            overwrite=FLAGS.overwrite,
        )


def active_modes() -> list[str]:
    is_active = {
        "train": not FLAGS.model_dir,
        "own_files": FLAGS.train_file or FLAGS.test_file,
        "evaluate": FLAGS.model_dir and evaluates(),
        "predict_file": predicts() and FLAGS.predict_file,
        "text": predicts() and FLAGS.text,
        "export": FLAGS.export_dir,
        "onnx": FLAGS.export_dir and FLAGS.export_format == "onnx",
    }
    return [mode for mode in modes.MODES if is_active[mode]]


def dispatch() -> None:
    modes.check_flags(active_modes())
    if FLAGS.model_dir:
        score_trained(model_path(FLAGS.model_dir))
    elif not (FLAGS.task or FLAGS.train_file) and (predicts() or FLAGS.export_dir):
        raise UserError("Pass the model to use, as in --model_dir=runs/demo-albert_base/model.")
    else:
        train_and_score()
