"""Exports a run's model, with the run's dev posts to judge int8 by."""

from pathlib import Path

from offenselab.console import log
from offenselab.data import Example
from offenselab.experiment.reloading import reload_dev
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
    data_dir: Path | None = None,
    overwrite: bool = False,
) -> None:
    def dev_posts() -> list[Example]:
        folder = RunFolder.around(manifests.require_folder(model_dir))
        try:
            if not folder:
                raise UserError(f"{model_dir} does not lie in the folder of its run.")
            return reload_dev(folder, data_dir)
        except UserError as error:
            log.warning(f"Without dev posts to judge int8 by, the export stays float32. {error}")
            return []

    export_model(
        model_dir,
        export_dir,
        overwrite=overwrite,
        export_format=export_format,
        dev_posts=dev_posts if quantize else None,
    )
