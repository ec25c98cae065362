"""How run_classifier scores a file or a few texts with a trained model."""

from collections.abc import Sequence
from pathlib import Path

from offenselab import console
from offenselab.data.own.description import FILE_FLAGS
from offenselab.data.own.labels import LabelMap
from offenselab.experiment.input_protection import protect_inputs
from offenselab.prediction.job import PredictionJob, check_job, default_destination
from offenselab.prediction.running import predict_file, predict_texts
from offenselab.runs.contents import written_files
from offenselab.settings.request import ClassifierCommand
from offenselab.tabular.posts import options_that_fit
from offenselab_lite.cli.exits import silence_stdout
from offenselab_lite.errors import UserError

_FOR_FILES = ("predict_file", "predictions_file", "num_shards", "shard_index")


def is_wanted(command: ClassifierCommand) -> bool:
    """Tells whether any flag asks for predictions, even if others that it needs are missing."""
    return bool(command.text or command.explain or command.mask or _given_for_a_file(command))


def check(command: ClassifierCommand) -> None:
    """Finds what it can before a model is trained or loaded, and leaves standard input unread."""
    if command.text:
        if names := _given_for_a_file(command):
            raise UserError(f"--text prints a table, and does not go with --{names[0]}.")
    elif not command.predict_file:
        raise UserError("Pass the posts to score, as --predict_file or --text.")
    else:
        protect_inputs(_labelled_files(command), [_job(command).destination])
        check_job(_job(command), overwrite=command.overwrite)
    if command.text or _job(command).destination is None:
        console.show_messages(spare_stdout=True)


def require_model_untouched(command: ClassifierCommand, model_dir: Path) -> None:
    if command.predict_file:
        protect_inputs({"model_dir": model_dir}, [_job(command).destination])


def require_outside(command: ClassifierCommand, run: Path, tests: Sequence[str]) -> None:
    """Refuses posts or predictions in a file that the run is about to write."""
    if not command.predict_file:
        return
    job, own = _job(command), [run / "run.json", *written_files(run, tests)]
    protect_inputs({"predict_file": job.source}, own)
    protect_inputs({"output_dir": own}, [job.destination])


def predict(command: ClassifierCommand, model_dir: Path) -> None:
    job = None if command.text else _job(command)
    try:
        if job is None:
            table = predict_texts(
                model_dir,
                command.text or (),
                explain=command.explain,
                label_map=_label_map(command),
                rules=command.rules,
                mask=command.mask,
                early_exit=command.early_exit,
            )
            print(table, flush=True)
        else:
            predict_file(model_dir, job, overwrite=command.overwrite)
    except BrokenPipeError:
        if job and job.destination:  # The file may not have been written.
            raise
        silence_stdout()  # The reader has had enough, which is no failure of the job.


def _given_for_a_file(command: ClassifierCommand) -> list[str]:
    """Returns the names of the given flags that make sense only with a --predict_file."""
    usual = ClassifierCommand()
    names = [name for name in _FOR_FILES if getattr(command, name) != getattr(usual, name)]
    has_run = _labelled_files(command) or command.spec.task or command.eval_tasks
    return [*names, "spreadsheet_safe"] if command.spreadsheet_safe and not has_run else names


def _labelled_files(command: ClassifierCommand) -> dict[str, Path | None]:
    return {name: _path(file) for name in FILE_FLAGS if (file := getattr(command.spec, name))}


def _job(command: ClassifierCommand) -> PredictionJob:
    source, shards = _path(str(command.predict_file)), (command.num_shards, command.shard_index)
    named = command.predictions_file
    destination = _path(named) if named else default_destination(source, *shards)
    options = command.spec.file_options
    if _labelled_files(command):
        options = options_that_fit(options, source, labelled=False)
    return PredictionJob(
        source,
        destination,
        options,
        command.spreadsheet_safe,
        command.explain,
        *shards,
        _label_map(command),
        command.rules,
        command.mask,
        command.early_exit,
    )


def _label_map(command: ClassifierCommand) -> LabelMap:
    """Returns the map for the answers. Where there are labelled posts, the map is for those."""
    has_labels = _labelled_files(command) or command.spec.task
    return LabelMap.parse(None if has_labels else command.spec.label_map)


def _path(value: str) -> Path | None:
    return None if value == "-" else Path(value).expanduser()
