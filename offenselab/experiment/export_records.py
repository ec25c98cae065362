"""Writes a task's TFRecords or TSV files, for training later or elsewhere."""

import contextlib
from collections.abc import Callable, Iterable
from typing import IO

from offenselab.console import log
from offenselab.data.corpora.davidson import with_votes
from offenselab.data.examples import SPLITS, Example
from offenselab.escaping import for_spreadsheet
from offenselab.experiment import briefing, stage_data
from offenselab.experiment.input_protection import check_outputs
from offenselab.experiment.planning import plan_request
from offenselab.models import families
from offenselab.plain_tables import table
from offenselab.runs.plan import Plan
from offenselab.settings.commands import CreateRecords
from offenselab.settings.recipe import CnnRecipe, NetworkRecipe
from offenselab.training.records import build_records
from offenselab.training.shards import Encoding
from offenselab_lite import text
from offenselab_lite.errors import UserError
from offenselab_lite.files import open_output


def create_records(command: CreateRecords) -> None:
    write = _write_records if command.format == "tfrecord" else _write_tables
    write(plan_request(command), command)


def _write_records(plan: Plan, command: CreateRecords) -> None:
    """Writes the records that training by `plan` would, and the dev and test sets' too."""
    stage, recipe, folder = plan.target, plan.target.recipe, command.output_dir
    data_dir = command.resources.data_dir
    if not isinstance(recipe, NetworkRecipe):
        raise UserError(f"--model={plan.model.name} reads text, not records. Pass a neural model.")
    posts = stage_data.load_stage(plan, data_dir)
    briefing.show_data(stage, posts)
    data = with_votes(posts.data, data_dir) if recipe.soft_labels else posts.data
    if isinstance(recipe, CnnRecipe):
        tokenizer = families.fit_word_tokenizer(posts.trained_on, recipe.preprocessing)
    else:
        tokenizer = families.load_tokenizer(plan.model, vars(recipe)["init_checkpoint"])
    records = build_records(
        data.splits,
        Encoding.for_recipe(recipe, stage.task.labels, tokenizer),
        folder,
        about={"task": stage.task.name, "notes": posts.notes},
        total_rows=sum(posts.summary.rows.values()),
        num_jobs=command.num_shards,
        job_index=command.shard_index,
        overwrite=command.overwrite,
    )
    if records is None:
        log.info(f"This job's share is in {folder}. The last job to finish writes the manifest.")
        return
    rows = [
        [split, sum(s.rows for s in shards), sum(s.long_rows for s in shards), len(shards)]
        for split, shards in records.items()
    ]
    log.info(
        f"\n{table([['', 'records', f'over {recipe.max_seq_length} tokens', 'files'], *rows])}"
    )
    log.info(f"\nThe records are in {folder}. Train from them with --records_dir={folder}.")


def _write_tables(plan: Plan, command: CreateRecords) -> None:
    """Writes `text_a` and `label` columns, as Bulukin did for Paddle's ERNIE."""
    stage, folder = plan.target, command.output_dir
    if stage.task.labels.multi_label:
        raise UserError(f"Paddle's TSV holds one label a post, and {stage.task.name} has several.")
    files = {split: folder / f"{split}.tsv" for split in SPLITS}
    check_outputs(plan.own.files, list(files.values()), overwrite=command.overwrite)
    posts = stage_data.load_stage(plan, command.resources.data_dir)
    briefing.show_data(stage, posts)
    guard = str if command.spreadsheet_safe is False else for_spreadsheet
    with contextlib.ExitStack() as stack:  # No file is replaced until all three are whole.
        for split, examples in posts.data.splits.items():
            file = stack.enter_context(open_output(files[split], overwrite=command.overwrite))
            _write_tsv(file, examples, stage.recipe.preprocessing, guard)
    numbers = ", ".join(f"{number} {name}" for number, name in enumerate(stage.task.labels.names))
    log.info(f"\ntrain.tsv, dev.tsv and test.tsv are in {folder}. Labels: {numbers}.")


def _write_tsv(
    file: IO[bytes], examples: Iterable[Example], profile: str, guard: Callable[[str], str]
) -> None:
    """Paddle's reader knows no quoting, so a text must not hold a tab or a line break."""
    file.write(b"text_a\tlabel\n")
    for example in examples:
        [cleaned] = text.clean([example.text], profile)
        file.write(f"{guard(' '.join(cleaned.split()))}\t{example.target.index(1)}\n".encode())
