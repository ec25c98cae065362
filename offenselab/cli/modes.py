"""In which of run_classifier's modes each flag acts. Anywhere else, it gets a warning."""

from collections.abc import Collection

from absl import flags

from offenselab.cli.own_data_arguments import refuse_repeat
from offenselab.console import log
from offenselab.data import TASKS, find_task
from offenselab.models.catalog import MODELS
from offenselab.training.recipes import SETTINGS
from offenselab_lite.errors import UserError

MODES = {
    "train": "in training",
    "own_files": "with a --train_file or --test_file",
    "evaluate": "in scoring a test set",
    "predict_file": "with a --predict_file",
    "text": "with --text",
    "export": "with an --export_dir",
    "onnx": "with --export_format=onnx",
}
_KINDS_OF_TRAINING = {
    "network": "in training a network",
    "public": "with a public task",
    "renamed": "in training with a --label_map",
    "merge": "in training on a merge of tasks",
    "solid": "with a task that holds solid",
}

_TRAINING = """recipe model seed seeds folds dry_run max_train_examples source_task adaptation
    source_learning_rate skip_foreign_flags train_file dev_file do_train"""
_GROUPS = {
    " ".join([_TRAINING, *SETTINGS]): "train",
    "records_dir tokens_per_pass save_checkpoints_steps save_checkpoints_secs": "network",
    "equal_tasks": "merge",
    "task eval_tasks test_file output_dir runs_dir max_eval_examples": "train evaluate",
    "harmless_label": "own_files renamed evaluate",
    "individuals_hateful": "solid evaluate",
    "data_dir": "public network evaluate onnx",
    "label_map": "train evaluate predict_file text",
    "label_column label_columns label_separator missing_labels": "own_files",
    "text_column encoding separator header_row sheet file_format": "own_files predict_file",
    "predict_file predictions_file num_shards shard_index": "predict_file",
    "spreadsheet_safe": "train evaluate predict_file",
    "text": "text",
    "explain": "predict_file text",
    "export_dir export_format": "export",
    "quantize": "onnx",
    "overwrite": "train evaluate predict_file export",
    "model_dir do_eval do_predict": " ".join(MODES),
}
ACTS_IN = {flag: modes.split() for names, modes in _GROUPS.items() for flag in names.split()}
_NEVER_EMPTY = ("dev_file", "test_file", "predict_file")  # Other posts would stand in.


def check_flags(active: Collection[str]) -> None:
    active = [*active, *(_kinds_of_training() if "train" in active else ())]
    if flags.FLAGS.do_eval is False and "evaluate" in active:
        log.warning("--do_eval=false does nothing here, since the model is put to no other use.")
    for name, modes in ACTS_IN.items():
        flag = flags.FLAGS[name]
        if not flag.present:
            continue
        if flag.value == "" and name in _NEVER_EMPTY:
            raise UserError(f"--{name} is empty, as an unset variable makes it. Name a file.")
        if flag.present > 1:
            refuse_repeat(name)
        if flag.value == "" and name != "harmless_label":
            log.warning(f"--{name} is empty, and does nothing.")
            flag.unparse()
        elif not set(modes).intersection(active):
            log.warning(
                f"--{name} does nothing here. It acts "
                f"{', or '.join((MODES | _KINDS_OF_TRAINING)[mode] for mode in modes)}."
            )


def _kinds_of_training() -> list[str]:
    given = flags.FLAGS
    trained_on = [given.task or "", *(given.source_task or ())]
    names = "+".join([*trained_on, *(given.eval_tasks or ())]).split("+")
    tasks = [TASKS[name] for name in map(str.strip, names) if name in TASKS]
    is_of_kind = {
        "network": given.model not in MODELS or MODELS[given.model].is_network,
        "public": tasks,
        "renamed": given.label_map,
        "merge": "+" in "".join(trained_on) or any(len(t.parts) > 1 or t.is_mixture for t in tasks),
        "solid": any(
            find_task(t.name, individuals_hateful=True).individuals_hateful for t in tasks
        ),
    }
    return [kind for kind, holds in is_of_kind.items() if holds]
