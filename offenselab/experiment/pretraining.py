"""Goes on with an encoder's masked-word training, on a user's unlabelled posts."""

import contextlib
import dataclasses
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from core_tf.spool import Spool
from core_tf.weights import Pretrained
from offenselab import machine
from offenselab.console import log
from offenselab.data.examples import Example
from offenselab.data.loading import load
from offenselab.data.posts import wording_key
from offenselab.experiment.pipeline import carry_out
from offenselab.experiment.planning import make_plan, trained_with
from offenselab.models import families, further_trained
from offenselab.models.catalog import ModelSpec, find_model
from offenselab.recipes.tuned import pretraining_recipe
from offenselab.runs import contents
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import Record
from offenselab.settings.commands import Pretrain
from offenselab.settings.recipe import TransformerRecipe
from offenselab.settings.spec import DEFAULT_MODEL, Spec
from offenselab.tabular.posts import open_posts
from offenselab.training import workers
from offenselab.training.job import CHECKPOINT_FILE
from offenselab.training.records import Records, build_records
from offenselab.training.shards import Encoding
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import remove
from offenselab_lite.labels import LabelScheme
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.plurals import counted

_HELD_OUT_ONE_IN, _MOST_HELD_OUT = 20, 1000
_NO_LABELS = LabelScheme(("post",))  # Records have a label, so every post gets this one.


class Outcome(NamedTuple):
    folder: Path
    loss_before: float
    loss_after: float


def pretrain(command: Pretrain, posts: Iterable[str] | None = None) -> Outcome:
    """Does whatever part of the training the command's folder does not hold yet.

    Without `posts`, it reads the command's file, where "-" is standard input, or else its task.
    """
    spec, folder = command.spec, command.output_dir
    model, recipe = _plan(spec, folder)
    with _texts(command, posts) as texts:
        start = _starting_point(model, recipe)
        kept, checksum = _kept(texts)
    record = _record(model, recipe, spec.seed, start, checksum)

    def train_and_save(work: RunFolder) -> None:
        encoding = Encoding.for_recipe(recipe, _NO_LABELS, start.tokenizer)
        try:
            records = _write_records(kept, encoding, work.path / "records")
            _brief(model, recipe, start, records)
            from offenselab.training import masking  # It starts TensorFlow.

            encoder, before, after = masking.train(
                start, recipe, encoding, records, work.path, spec.seed, command.resources
            )
        finally:  # No copy of the posts stays in a folder that is made to be passed on.
            contents.clear_results(work.path, below="records")
        facts = {"loss_before": before, "loss_after": after, "settings": record.settings}
        work.update_record(**machine.described())
        further_trained.save(work.model, encoder, model=model.name, **facts)

    def provide_encoder(work: RunFolder) -> Path:
        if work.model.exists():
            log.info("This encoder is already trained.")
        else:
            train_and_save(work)
        remove(work.path / CHECKPOINT_FILE)
        return work.model

    inputs = {"FILE": command.posts}
    carry_out(RunFolder(folder), record, provide_encoder, [], command, inputs=inputs)
    return _reported(folder)


def _plan(spec: Spec, folder: Path) -> tuple[ModelSpec, TransformerRecipe]:
    if workers.worker_count() > 1:
        raise UserError("Pretraining runs on one machine, with all its GPUs. Unset TF_CONFIG.")
    if start := spec.overrides.get("init_checkpoint"):
        path = manifests.model_path(start)
        if manifests.find_folder(path):
            raise UserError(
                f"{start} is a trained classifier, and pretraining would undo what it has learnt. "
                "Pass the --model that it was trained from."
            )
        if path.exists() and path.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{folder} is the --init_checkpoint. Pass another --output_dir.")
    model = find_model(spec.model or families.model_for(start, DEFAULT_MODEL))
    if model.parts.architecture != "transformer":
        raise UserError(f"{model.name} has no encoder to pretrain. Try --model=minilm_l6.")
    recipe = pretraining_recipe(model).with_batches_for(spec.overrides)
    if start and (cleaning := trained_with(start).get("preprocessing")):
        recipe = dataclasses.replace(recipe, preprocessing=cleaning)
    if spec.task:
        tuning = make_plan(dataclasses.replace(spec, model=model.name, overrides={})).target.recipe
        recipe = dataclasses.replace(recipe, preprocessing=tuning.preprocessing)
    elif spec.recipe:
        raise UserError("--recipe chooses the cleaning of a --task. Pass that, or --preprocessing.")
    return model, recipe.overridden(spec.overrides, model.name)


@contextlib.contextmanager
def _texts(command: Pretrain, posts: Iterable[str] | None) -> Iterator[Iterable[str]]:
    if command.posts:
        path = None if command.posts == Path("-") else command.posts
        with open_posts(path, command.spec.file_options, labelled=False) as table:
            log.info(f"The posts are read from {table.text_name!r}.")
            yield map(table.text, table.rows)
            table.warn()
    elif posts is not None:
        yield posts
    elif command.task:
        task = make_plan(Spec(task=command.task)).target.task
        yield (post.text for post in load(task, command.resources.data_dir).train)
    else:
        raise UserError("Pass a file of posts, or a --task whose training posts are to be used.")


def _starting_point(model: ModelSpec, recipe: TransformerRecipe) -> Pretrained:
    start = families.load_pretrained(model, recipe.init_checkpoint)
    start.config.require_length(recipe.max_seq_length)
    return start.with_layers(recipe.num_hidden_layers)


def _kept(texts: Iterable[str]) -> tuple[Spool, str]:
    """Returns the posts and their checksum. They are kept on disk, since a pipe is read once."""
    kept, digest = Spool(), hashlib.sha256()
    for text in filter(str.strip, texts):
        kept.append(post := text[:MAX_POST_CHARACTERS])
        digest.update(json.dumps(post).encode())
    return kept, digest.hexdigest()[:12]


def _write_records(texts: Iterable[str], encoding: Encoding, folder: Path) -> Records:
    """Holds out the first post and a share of the others, with every repeat of their wording."""
    held_out: list[Example] = []

    def for_training() -> Iterator[Example]:
        wordings: set[str] = set()
        for text in texts:
            post = Example("", text, (1.0,))
            if (wording := wording_key(post.text)) in wordings:
                continue
            is_drawn = zlib.crc32(wording.encode(errors="replace")) % _HELD_OUT_ONE_IN == 0
            if not held_out or (is_drawn and len(held_out) < _MOST_HELD_OUT):
                wordings.add(wording)
                held_out.append(post)
            else:
                yield post

    # The list is full by the time that it is read, so one pass is enough.
    records = build_records({"train": for_training(), "dev": held_out}, encoding, folder)
    if not (records and records["train"]):
        raise UserError(
            "There are too few different posts to train on some and hold out others. "
            "Check the file, and --text_column."
        )
    return records


def _record(
    model: ModelSpec, recipe: TransformerRecipe, seed: int, start: Pretrained, posts_checksum: str
) -> Record:
    """Records all that decides the result. Files count by their content, wherever they are."""
    weights = hashlib.sha256(repr(start.config).encode())
    for array in {**start.weights, **start.word_head}.values():
        weights.update(array.tobytes())
    chosen = {name: value for name, value in vars(recipe).items() if name in Pretrain.takes}
    return Record(
        kind="pretraining",
        settings={"model": model.name, "seed": seed, **chosen},
        checksums={
            "the checksum of the starting weights": weights.hexdigest()[:12],
            "the checksum of the tokenizer": start.tokenizer.fingerprint[:12],
            "the checksum of the posts": posts_checksum,
        },
    )


def _brief(
    model: ModelSpec, recipe: TransformerRecipe, start: Pretrained, records: Records
) -> None:
    train, dev = (sum(shard.rows for shard in records[split]) for split in ("train", "dev"))
    log.info(
        f"Pretraining {model.name} on {counted(train, 'post')}, with {dev:,} more held out. They "
        f"are cleaned by --preprocessing={recipe.preprocessing}."
    )
    if long_rows := sum(shard.long_rows for shard in records["train"]):
        log.info(f"Posts that are cut at --max_seq_length={recipe.max_seq_length}: {long_rows:,}.")
    if not start.word_head:
        log.warning(
            "These weights come without a head for masked words, so a new one is trained, and "
            "much of the fall in the loss will be the head's. The presets of ALBERT, BERT and "
            "RoBERTa bring their own."
        )


def _reported(folder: Path) -> Outcome:
    saved = further_trained.describe(folder)
    log.info(f"Held-out loss: {saved.loss_before:.3f} before, and {saved.loss_after:.3f} after.")
    if saved.loss_after > saved.loss_before:
        log.warning("The held-out loss rose. Try a lower --learning_rate, or more posts.")
    log.info(f"To train a classifier from it, pass --init_checkpoint={folder} to run_classifier.")
    return Outcome(folder, saved.loss_before, saved.loss_after)
