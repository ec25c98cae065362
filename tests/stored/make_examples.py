"""Stores one small example of each thing that a release's commands write.

Run it with the release on the path, and never make an existing archive again:
PYTHONPATH=RELEASE python tests/stored/make_examples.py examples_VERSION.tar.xz

They are in an archive because each export holds a checksummed copy of the release's code.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from unittest import mock

import offenselab
from offenselab.data import load_task
from tests import tiny

TEXTS = ["", "What a LOVELY day! 😂 #SoGood", "@USER you id*ot &amp; clown URL", "so long " * 90]

MADE_IN = Path("/tmp/example")  # Runs name their inputs by absolute paths.

_SMALL = "--model=svm --features=counts --max_train_examples=40"
_RECORDS = (
    "--task=demo --model=albert_base --recipe=tuned --init_checkpoint=tiny_albert "
    "--max_train_examples=24 --max_eval_examples=30"
)
_NETWORK = (
    f"run_classifier {_RECORDS} --train_step=36 --train_batch_size=4 --learning_rate=0.03 "
    "--head=mean --nocalibrate --num_hidden_layers=1 --noblend_linear --save_checkpoints_steps=6"
)
# Each folder, and the module that `python -m` runs to make it.
COMMANDS = {
    "own_file": f"run_classifier --train_file=posts.csv --label_column=verdict {_SMALL}",
    "multi_label": f"run_classifier --train_file=posts.csv --label_columns=hate,rude {_SMALL}",
    "policy": "offenselab threshold own_file --precision=0.6 --recall=0.8 --base_rate=0.5",
    "records": f"create_tfrecords {_RECORDS}",
    "network": _NETWORK,
    "unfinished": _NETWORK,
    "linear_export": "run_classifier --model_dir=policy",
    "onnx_export": "run_classifier --model_dir=network --export_format=onnx",
    "saved_model_export": "run_classifier --model_dir=network",
}

_STOP_AT_THE_FIRST_CHECKPOINT = """
import os, runpy
replace = os.replace
def replace_and_stop(source, target):
    replace(source, target)
    if str(target).endswith("checkpoint.safetensors"):
        os._exit(0)
os.replace = replace_and_stop
runpy.run_module("run_classifier", run_name="__main__", alter_sys=True)
"""


def write_posts(path):
    """The demo's posts, which are model-written and model-labelled, as a user's own file."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "body", "verdict", "hate", "rude"])
        for number, post in enumerate(list(load_task("demo").train)[::2]):
            hateful, _, neither = map(int, post.target)
            rude = "" if number % 10 == 0 else 1 - neither  # An empty cell is unknown.
            writer.writerow([number, post.text, "keep" if neither else "remove", hateful, rude])


def _if_needed(member):
    """Leaves out the large files that nothing reads back, and each file's owner."""
    if {"logs", "report.html", "__pycache__"} & set(Path(member.name).parts):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(archive):
    (MADE_IN / "tiny_albert").mkdir(parents=True)
    os.chdir(MADE_IN)
    with mock.patch.multiple(tiny, HIDDEN=8, INNER=8):
        tiny.write_albert(Path("tiny_albert"))
    write_posts(Path("posts.csv"))

    expected = {"texts": TEXTS, "commands": {}, "answers": {}}
    for name, command in COMMANDS.items():
        flag = "export_dir" if name.endswith("export") else "output_dir"
        module, *arguments = expected["commands"][name] = [*command.split(), f"--{flag}={name}"]
        start = ["-c", _STOP_AT_THE_FIRST_CHECKPOINT] if name == "unfinished" else ["-m", module]
        subprocess.run([sys.executable, *start, *arguments], check=True)
        if name not in ("records", "unfinished"):
            model = offenselab.load(name)
            expected["answers"][name] = {
                "probabilities": model.predict_proba(TEXTS).round(6).tolist(),
                "predictions": model.predict(TEXTS),
                "outcomes": model.moderate(TEXTS) if model.policy else None,
            }
    Path("expected.json").write_text(json.dumps(expected))
    with tarfile.open(archive, "x:xz") as packed:
        packed.add(".", filter=_if_needed)
    shutil.rmtree(MADE_IN)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
