"""Scores a few texts, or runs a job: to standard output, or into a file that can be resumed."""

import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offenselab.models import loading
from offenselab.models.parts import parts_of
from offenselab.plain_tables import table
from offenselab.prediction.answers import PostScorer
from offenselab.prediction.job import PredictionJob, check_job
from offenselab.prediction.output import survey
from offenselab.prediction.scoring import Tally, score_rows
from offenselab.prediction.workspace import Workspace, file_stamp
from offenselab.tabular.cells import cell_text
from offenselab.tabular.source import is_pipe, name_of, open_bytes
from offenselab_lite import __version__, manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256
from offenselab_lite.model import Model

_CHARACTERS_SHOWN = 50


def predict_file(model_dir: Path, job: PredictionJob, *, overwrite: bool = False) -> None:
    """Scores a file. It resumes where the same job stopped, unless `overwrite` is given."""
    check_job(job, overwrite=overwrite)
    model_dir = manifests.require_folder(model_dir)
    if job.destination is None:
        found = None if is_pipe(job.source) else survey(job, job.source)
        tally = score_rows(job, job.source, found, _scorer(model_dir, job), sys.stdout.buffer, None)
    else:
        with Workspace(job.destination).locked() as workspace:
            tally = _to_file(model_dir, job, workspace, overwrite)
    tally.report(job.destination)


def _to_file(model_dir: Path, job: PredictionJob, workspace: Workspace, overwrite: bool) -> Tally:
    source = job.source
    if source is None or is_pipe(source):
        with open_bytes(source) as pipe:
            source = workspace.keep_input(pipe, source.name if source else "stdin")
    stamp, identity = file_stamp(source), _identity(model_dir, job, source)
    found = survey(job, source)
    scorer = _scorer(model_dir, job)
    journal = workspace.journal(identity | {"--rules": scorer.model.rules}, overwrite=overwrite)
    with workspace.output() as file:
        tally = score_rows(job, source, found, scorer, file, journal)
        if file_stamp(source) != stamp:
            journal.discard()
            raise UserError(f"{name_of(job.source)} changed while it was scored. Score it again.")
    return tally


def _scorer(model_dir: Path, job: PredictionJob) -> PostScorer:
    predictor, manifest = loading.load(model_dir)
    return PostScorer(
        Model(predictor, manifest, job.rules, job.early_exit),
        explain=job.explain,
        mask=job.mask,
        label_map=job.label_map,
        uses_one_core=not parts_of(predictor).networks,
    )


def _identity(model_dir: Path, job: PredictionJob, source: Path) -> dict[str, Any]:
    return {
        "model": manifests.fingerprint(model_dir),
        "input": sha256(source),
        "shard": [job.shard_index, job.num_shards],
        "--explain": job.explain,
        "--mask": job.mask or None,
        "--noearly_exit": not job.early_exit or None,
        **{f"--{flag}": value for flag, value in dataclasses.asdict(job.options).items()},
        "--label_map": str(job.label_map) or None,
        "version of offenselab": __version__,
    }


def predict_texts(model_dir: Path, texts: Sequence[str], job: PredictionJob) -> str:
    """Returns a table of the answers. With the job's `mask`, it shows the texts masked."""
    scorer = _scorer(model_dir, dataclasses.replace(job, mask=False))
    posts = [*map(cell_text, texts)]
    shown = scorer.model.mask(posts) if job.mask else texts
    rows: list[list[object]] = [["text", *scorer.columns()]]
    for text, answer in zip(shown, scorer.answer(posts), strict=True):
        rows.append([_shortened(text), *scorer.cells(answer)])
    if job.explain:  # The words go to the left of all the figures.
        place = rows[0].index("explanation")
        for row in rows:
            row.insert(2, row.pop(place))
    return table(rows, indent="", left=3 if job.explain else 2)


def _shortened(text: str) -> str:
    """Cuts a text to one short line, with no character that a terminal would act on."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= _CHARACTERS_SHOWN else f"{line[: _CHARACTERS_SHOWN - 1]}…"
