"""Exports a run's model, with the run's posts to judge the export by."""

import random
from itertools import chain, islice
from pathlib import Path

from offenselab.console import log
from offenselab.data.examples import Example, unlabelled
from offenselab.experiment.reloading import RunPosts
from offenselab.export.writing import export_model
from offenselab.runs.folder import RunFolder
from offenselab.settings.request import ClassifierCommand
from offenselab_lite import manifests
from offenselab_lite.errors import UserError

_MOST_DEV_POSTS = 2000  # The export for transformers scores each of them three times.


def export_run(model_dir: Path, export_dir: Path, command: ClassifierCommand) -> None:
    is_onnx = command.export_format == "onnx"

    def dev_posts() -> list[Example]:
        folder = RunFolder.around(manifests.require_folder(model_dir))
        try:
            if not folder:
                raise UserError(f"{model_dir} does not lie in the folder of its run.")
            posts = RunPosts(folder, command.resources.data_dir)
            if is_onnx:
                return _posts_to_judge_by(posts)
            dev = posts.unlearnt_dev()
            return random.Random(0).sample(dev, min(len(dev), _MOST_DEV_POSTS))
        except UserError as error:
            lack = "the export stays float32" if is_onnx else "the export's macro-F1 is not known"
            log.warning(f"Without dev posts to judge {'int8 ' * is_onnx}by, {lack}. {error}")
            return []

    export_model(
        model_dir,
        export_dir,
        overwrite=command.overwrite,
        export_format=command.export_format,
        dev_posts=dev_posts if command.quantize or not is_onnx else None,
        rules=command.scoring.rules,
    )


def _posts_to_judge_by(posts: RunPosts) -> list[Example]:
    """A small dev set is filled up with the run's other posts, whose labels must play no part."""
    from offenselab.export.onnx.precision import ENOUGH_POSTS  # It imports ONNX.

    dev = posts.unlearnt_dev()
    if len(dev) >= ENOUGH_POSTS:
        return dev
    _, data = posts.last_stage
    others = islice(chain(data.test, data.train), ENOUGH_POSTS - len(dev))
    return dev + unlabelled(others, len(data.labels.names))
