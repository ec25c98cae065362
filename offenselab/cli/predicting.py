"""How run_classifier scores a file or a few texts with a trained model."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from offenselab import console
from offenselab.data.own.labels import LabelMap
from offenselab.experiment.input_protection import protect_inputs
from offenselab.prediction.job import PredictionJob, check_job, default_destination
from offenselab.prediction.running import predict_file, predict_texts
from offenselab.runs.contents import written_files
from offenselab.settings.request import ClassifierCommand
from offenselab.settings.spec import FILE_FLAGS
from offenselab.tabular.posts import options_that_fit
from offenselab_lite.cli.exits import silence_stdout
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded
from offenselab_lite.manifests import RUN_FILE


def is_wanted(command: ClassifierCommand) -> bool:
    """Tells whether any flag asks for predictions, even if others that it needs are missing."""
    how = command.scoring
    return bool(command.text or how.explain or how.mask or _given_for_a_file(command))


def checked_job(command: ClassifierCommand) -> PredictionJob:
    """Checks the flags and files before a model is trained or loaded. It never reads a pipe."""
    files = {name: _path(file) for name in FILE_FLAGS if (file := getattr(command.spec, name))}
    # Where there are labelled posts, the map is for those, and not for the answers.
    label_map = LabelMap.parse(None if files or command.spec.task else command.spec.label_map)
    job = PredictionJob(label_map=label_map, **vars(command.scoring))
    if command.text:
        if names := _given_for_a_file(command):
            raise UserError(f"--text prints a table, and does not go with --{names[0]}.")
    elif not command.predict_file:
        raise UserError("Pass the posts to score, as --predict_file or --text.")
    else:
        source, options = _path(command.predict_file), command.spec.file_options
        usual = default_destination(source, job.num_shards, job.shard_index)
        job = dataclasses.replace(
            job,
            source=source,
            destination=_path(command.predictions_file) if command.predictions_file else usual,
            options=options_that_fit(options, source, labelled=False) if files else options,
        )
        protect_inputs(files, [job.destination])
        check_job(job, overwrite=command.overwrite)
    if job.destination is None:
        console.show_messages(spare_stdout=True)
    return job


def require_outside(job: PredictionJob, run: Path, tests: Sequence[str]) -> None:
    """Refuses posts or predictions in a file that the run is about to write."""
    own = [run / RUN_FILE, *written_files(run, tests)]
    protect_inputs({"predict_file": job.source}, own)
    protect_inputs({"output_dir": own}, [job.destination])


def predict(command: ClassifierCommand, job: PredictionJob, model_dir: Path) -> None:
    try:
        if command.text:
            print(predict_texts(model_dir, command.text, job), flush=True)
        else:
            predict_file(model_dir, job, overwrite=command.overwrite)
    except BrokenPipeError:
        if job.destination:  # The file may not have been written.
            raise
        silence_stdout()  # The reader has had enough, which is no failure of the job.


def _given_for_a_file(command: ClassifierCommand) -> list[str]:
    """Returns the names of the given flags that make sense only with a --predict_file."""
    spec, how = command.spec, command.scoring
    has_run = spec.task or command.eval_tasks or any(getattr(spec, name) for name in FILE_FLAGS)
    given = {
        "predict_file": command.predict_file,
        "predictions_file": command.predictions_file,
        "num_shards": how.num_shards > 1,
        "shard_index": how.shard_index,
        "spreadsheet_safe": how.spreadsheet_safe and not has_run,
    }
    return [name for name, is_given in given.items() if is_given]


def _path(value: str) -> Path | None:
    return None if value == "-" else expanded(value)
