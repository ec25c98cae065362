"""Trains a classifier, scores it and saves it. The same command resumes an interrupted run.

python run_classifier.py --task=demo --model=albert_base
python run_classifier.py --task=solid --model=albert_base
python run_classifier.py --task=davidson+solid --model=svm --eval_tasks=davidson,solid
python run_classifier.py --task=olid_b --source_task=toxcom --adaptation=standard
python run_classifier.py --train_file=posts.csv --text_column=body --label_column=verdict
python run_classifier.py --model_dir=runs/solid-albert_base/model --eval_tasks=davidson
python run_classifier.py --model_dir=runs/solid-albert_base/model --predict_file=new.csv
python run_classifier.py --model_dir=runs/solid-albert_base/model --export_dir=export
"""

import dataclasses
import math
from pathlib import Path

from absl import flags

from baselines import FEATURES
from core_tf.config import HEADS
from offenselab.cli import entry, file_flags, modes, own_data_flags, plan_flags, predict_flags
from offenselab.cli.plan_flags import path_flag
from offenselab.experiment.checks import tasks_to_score
from offenselab.experiment.exporting import export_run
from offenselab.experiment.plan import Fold, Plan
from offenselab.experiment.planning import Transfer
from offenselab.experiment.rescoring import evaluate
from offenselab.experiment.run import run
from offenselab.export import FORMATS, check_export
from offenselab.runs.folder import RUNS_DIR, RunFolder
from offenselab.training import workers
from offenselab.training.job import Resources
from offenselab.training.recipes import BALANCES, LONG_POSTS, OPTIMIZERS
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import require_folder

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

# What to do, and where.
flags.DEFINE_bool("do_train", None, "Train. With no --do_ flag, a run trains and then scores.")
flags.DEFINE_bool("do_eval", None, "Score the test sets.")
flags.DEFINE_bool("do_predict", None, "Score --predict_file or --text, or else the test sets.")
flags.DEFINE_string("export_dir", None, "Write the model there, to run without offenselab.")
flags.DEFINE_enum("export_format", "saved_model", list(FORMATS), "onnx needs no TensorFlow.")
flags.DEFINE_bool("quantize", True, "Let an ONNX export use int8, as far as the dev set allows.")
flags.DEFINE_list("eval_tasks", None, "The test sets to score. Default: that of --task.")
flags.DEFINE_string("model_dir", None, "A trained model to use, in place of training one.")
flags.DEFINE_string("output_dir", None, "The run's folder. Default: runs/<task>-<model>.")
flags.DEFINE_bool("overwrite", False, "Start again, and replace the run, predictions or export.")
flags.DEFINE_string("records_dir", None, "Where the TFRecords are. Default: in the run's folder.")
flags.DEFINE_string("runs_dir", str(RUNS_DIR), "Where default folders go.")
flags.DEFINE_list("seeds", None, "Run once with each of these seeds, and compare the runs.")
flags.DEFINE_integer("folds", None, "Cross-validate on train and dev in this many folds.", 2)
flags.DEFINE_bool("dry_run", False, "Print the run's folder, and train nothing.")
flags.DEFINE_bool("skip_foreign_flags", False, "Pass over flags that are for other kinds of run.")

# Stages before the task.
flags.DEFINE_list("source_task", None, "Tasks to train on first, in order.")
flags.DEFINE_enum(
    "adaptation",
    None,
    ["standard", "labels"],
    "standard puts on a new head; labels converts the sources' labels and keeps the head. "
    "Default: labels if all the tasks have the same ones.",
)
flags.DEFINE_float("source_learning_rate", None, "The peak rate on the sources.")
flags.DEFINE_integer("source_seed", None, "The sources' seed, for --seeds to share them.", 0)
flags.DEFINE_integer("max_source_examples", None, "Train each source on a stratified sample.", 1)
flags.DEFINE_string(
    "held_out_tasks",
    None,
    "Take these tasks' dev and test posts out of the sources, or of --task if it has none.",
)
flags.DEFINE_string(
    "freeze", None, "Parts that stay fixed on the task: embeddings, layers, pooler, all, or a K."
)
flags.DEFINE_float("ewc", None, "The strength of elastic weight consolidation.", 0, 1e30)
flags.DEFINE_float("replay", None, "Source posts to mix in for each post of the task.", 0, 1000)

# The rest of the recipe.
flags.DEFINE_enum("balance", None, BALANCES, "How rare classes are made to count.")
flags.DEFINE_enum("optimizer", None, OPTIMIZERS, "lamb and adamw are Google's ALBERT's.")
flags.DEFINE_bool("bias_correction", None, "Add Adam's bias correction to lamb or adamw.")
flags.DEFINE_float("learning_rate", None, "The peak rate.")
flags.DEFINE_enum("schedule", None, ["linear", "constant"], "linear warms up and decays to 0.")
flags.DEFINE_integer("train_batch_size", None, "Posts a step, over all devices.", lower_bound=1)
flags.DEFINE_integer("min_epoch_steps", None, "Shrink batches to give an epoch this many steps.", 0)
flags.DEFINE_float("num_train_epochs", None, "An epoch counts oversampled repeats.")
flags.DEFINE_integer("train_step", None, "Steps to train, in place of epochs.", lower_bound=1)
flags.DEFINE_integer("warmup_step", None, "Steps of warm-up.", lower_bound=0)
flags.DEFINE_float("warmup_proportion", None, "Warm-up as a share of all steps.", 0, 1)
flags.DEFINE_bool("early_stopping", None, "Keep the weights with the best dev macro-F1.")
flags.DEFINE_integer("patience", None, "Dev scores without a new best to stop at.", lower_bound=1)
flags.DEFINE_integer(
    "eval_step", None, "Steps between dev scores. Default for early stopping: an epoch.", 1
)
flags.DEFINE_bool("stop_on_offsets", None, "Take those dev scores with the decision offsets.")
flags.DEFINE_bool("equal_tasks", None, "Give each task of a merge the same say on dev.")
flags.DEFINE_bool("decision_offsets", None, "Shift each class's logit for the best dev macro-F1.")
flags.DEFINE_bool("calibrate", None, "Fit the probabilities to how often they come true on dev.")
flags.DEFINE_bool("blend_linear", None, "Blend the network with an SVM, in weights chosen on dev.")
flags.DEFINE_bool("soft_labels", None, "Learn the annotators' votes, for the posts that have them.")
flags.DEFINE_bool("fill_unknown", None, "Have a linear model guess some of the unknown labels.")
flags.DEFINE_enum("long_posts", None, LONG_POSTS, "How a long post is scored.")
flags.DEFINE_integer("num_hidden_layers", None, "Run fewer of the encoder's layers.", lower_bound=1)
flags.DEFINE_integer("num_attention_heads", None, "In place of the encoder's own number.", 1)
flags.DEFINE_enum("head", None, HEADS, "What the classifier reads. The _gelu ones are Bulukin's.")
flags.DEFINE_integer("extra_dense_layers", None, "Hidden layers in the head.", 0, 16)
flags.DEFINE_float(
    "encoder_dropout", None, "In place of the pretrained encoder's own rate.", 0, 0.9
)
flags.DEFINE_float("head_dropout", None, "Dropout before each layer of the head.", 0, 0.9)
flags.DEFINE_bool("mixed_precision", None, "Compute in float16: for GPUs, and slow on a CPU.")
flags.DEFINE_bool("bfloat16", None, "Multiply in bfloat16 to train faster, on CPUs that have it.")
flags.DEFINE_enum("features", None, list(FEATURES), "What a linear model counts.")
flags.DEFINE_string(
    "embeddings",
    None,
    "The CNN's word vectors: glove, a file in GloVe's format, random, albert_base or bert_base.",
)
for name in ("learning_rate", "source_learning_rate", "num_train_epochs"):
    flags.register_validator(name, lambda x: x is None or 0 < x < math.inf, "It must be above 0.")
flags.register_validator(
    "seeds", lambda seeds: all(map(str.isdecimal, seeds or ())), "Write them as in 1,2,3."
)

# How the machine is used. These may change when a run is resumed.
flags.DEFINE_integer(
    "tokens_per_pass",
    None,
    "Gradients are accumulated over passes of this size. Default: what fits in about 2 GB.",
    lower_bound=1,
)
flags.DEFINE_integer(
    "save_checkpoints_steps", Resources.save_checkpoints_steps, "Steps between checkpoints.", 1
)
flags.DEFINE_float(
    "save_checkpoints_secs", Resources.save_checkpoints_secs, "Seconds between checkpoints.", 0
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
        if FLAGS.spreadsheet_safe and workers.is_chief():
            RunFolder(folder).make_spreadsheet_safe()
    if len(runs) > 1 and do_eval and workers.is_chief():
        from offenselab.report.tables import terminal_table

        print(f"\n{terminal_table(list(runs))}")
    if workers.is_chief():
        use(RunFolder(folder).model)


def planned_runs() -> dict[Path, Plan]:
    """One run for each seed and fold, by its folder."""
    transfer = None
    if FLAGS.source_task:
        transfer = Transfer(FLAGS.source_task, FLAGS.adaptation, FLAGS.source_learning_rate)
    elif (FLAGS.adaptation or FLAGS.source_learning_rate) and not FLAGS.skip_foreign_flags:
        raise UserError("--adaptation and --source_learning_rate need a --source_task.")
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
        return {Path(FLAGS.runs_dir).expanduser() / plan.folder_name: plan for plan in plans}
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
        predict_flags.require_model_spared(require_folder(model_dir))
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
    if model_dir := path_flag("model_dir"):
        score_trained(model_dir)
    elif not (FLAGS.task or FLAGS.train_file) and (predicts() or FLAGS.export_dir):
        raise UserError("Pass the model to use, as in --model_dir=runs/demo-albert_base/model.")
    else:
        train_and_score()


def main() -> None:
    modules = (plan_flags, own_data_flags, file_flags, predict_flags)
    entry.start(dispatch, __doc__, [*(module.__name__ for module in modules), __name__])


if __name__ == "__main__":
    main()
