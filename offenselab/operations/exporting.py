"""Exports a run's model, with the run's posts to judge int8 by."""

from itertools import chain, islice
from pathlib import Path

from offenselab.console import log
from offenselab.data import Example
from offenselab.data.examples import UNKNOWN
from offenselab.experiment.reloading import reload_dev, reload_splits
from offenselab.export import export_model
from offenselab.runs.folder import RunFolder
from offenselab_lite import manifests
from offenselab_lite.errors import UserError


def export_run(
    model_dir: Path,
    export_dir: Path,
    *,
    export_format: str,
    quantize: bool = True,
    rules: Path | None = None,
    data_dir: Path | None = None,
    overwrite: bool = False,
) -> None:
    def dev_posts() -> list[Example]:
        folder = RunFolder.around(manifests.require_folder(model_dir))
        try:
            if not folder:
                raise UserError(f"{model_dir} does not lie in the folder of its run.")
            return _posts_to_judge_by(folder, data_dir)
        except UserError as error:
            log.warning(f"Without dev posts to judge int8 by, the export stays float32. {error}")
            return []

    export_model(
        model_dir,
        export_dir,
        overwrite=overwrite,
        export_format=export_format,
        dev_posts=dev_posts if quantize else None,
        rules=rules,
    )


def _posts_to_judge_by(folder: RunFolder, data_dir: Path | None) -> list[Example]:
    """A small dev set is filled up with the run's other posts, whose labels must play no part."""
    from offenselab.export.onnx.precision import ENOUGH_POSTS  # It imports ONNX.

    dev = reload_dev(folder, data_dir)
    if len(dev) >= ENOUGH_POSTS:
        return dev
    _, data = reload_splits(folder, data_dir)
    others = islice(chain(data.test, data.train), ENOUGH_POSTS - len(dev))
    return dev + [post._replace(target=(UNKNOWN,) * len(post.target)) for post in others]
