"""In which of run_classifier's modes each flag acts. Anywhere else, it gets a warning."""

from collections.abc import Collection

from absl import flags

from offenselab.console import log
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

_TRAINING = """recipe model seed seeds folds dry_run max_train_examples source_task adaptation
    source_learning_rate records_dir tokens_per_pass save_checkpoints_steps save_checkpoints_secs
    skip_foreign_flags train_file dev_file do_train"""
_GROUPS = {
    " ".join([_TRAINING, *SETTINGS]): "train",
    "task eval_tasks test_file output_dir runs_dir max_eval_examples": "train evaluate",
    "individuals_hateful harmless_label": "train evaluate",
    "data_dir": "train evaluate onnx",
    "label_map": "train evaluate predict_file text",
    "label_column label_columns label_separator": "own_files",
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


def check_flags(active: Collection[str]) -> None:
    for name, modes in ACTS_IN.items():
        flag = flags.FLAGS[name]
        if not flag.present:
            continue
        if flag.value == "" and name in ("dev_file", "test_file"):  # A split would stand in.
            raise UserError(f"--{name} is empty, as an unset variable makes it. Name a file.")
        if flag.present > 1 and name == "label_column":
            raise UserError(
                "--label_column takes one column. For several, pass --label_columns=a,b."
            )
        if flag.value == "" and name != "harmless_label":
            log.warning(f"--{name} is empty, and does nothing.")
        elif not set(modes).intersection(active):
            log.warning(
                f"--{name} does nothing here. It acts "
                f"{', or '.join(map(MODES.__getitem__, modes))}."
            )
