"""Trains a network on one stage, by putting together its records, batches, optimizer and loop."""

import dataclasses
import math
import re
from typing import Any

from albert_tf import WarmupLinearDecay
from core_tf.classifier import EncoderClassifier
from core_tf.network import Network
from core_tf.runtime import tf
from core_tf.sparse_embeddings import SparseEmbeddings
from offenselab.console import log
from offenselab.data.corpora.davidson import with_votes
from offenselab.evaluation.scoring import score
from offenselab.models.neural import NetworkPredictor
from offenselab.settings.recipe import NetworkRecipe
from offenselab.training import transfer, workers
from offenselab.training.batches import Batches
from offenselab.training.cluster import Cluster, connect
from offenselab.training.consolidation import Consolidation
from offenselab.training.freezing import frozen_names
from offenselab.training.job import Job, Pace, Trained, for_raw_text
from offenselab.training.loop import EarlyStopping, Loop
from offenselab.training.optimizers import build_optimizer
from offenselab.training.records import build_records, read_records
from offenselab.training.shards import Encoding
from offenselab.training.starting_points import StartingPoint, starting_point
from offenselab.training.step import Stepper
from offenselab_lite.errors import UserError
from offenselab_lite.plurals import counted

_LOST_WORKER = (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError)
_LOST_WORKER_OR_OWN_FAULT = (tf.errors.InternalError, tf.errors.UnknownError)
# TensorFlow's errors list the frames of the code that built the graph.
_STACK_FRAME = re.compile(r'^ *File ".*\n+', re.MULTILINE)
# With no help from the layers below, exit heads need a far higher rate to learn a site's jargon.
_OVER_FROZEN_LAYERS = {"head/exit_": 30.0}


def train(job: Job[NetworkRecipe]) -> Trained:
    try:
        return _train(job)
    except (*_LOST_WORKER, *_LOST_WORKER_OR_OWN_FAULT) as error:
        if workers.worker_count() == 1:
            raise
        is_lost = isinstance(error, _LOST_WORKER)
        what = "Another worker stopped answering" if is_lost else "Training failed"
        cause = _STACK_FRAME.sub("", error.message).strip()
        raise UserError(
            f"{what}. TensorFlow's {type(error).__name__} says:\n{cause}\n"
            "Start all workers again, and the run goes on."
        ) from error


def _train(job: Job[NetworkRecipe]) -> Trained:
    recipe, labels = job.recipe, job.data.labels
    cluster = connect()
    log.info(f"Device: {cluster.description}")
    cluster.broadcast()  # The others wait here until the chief has saved the stage before.
    start = starting_point(job)
    encoding = Encoding.for_recipe(recipe, labels, start.tokenizer)
    batches, long_rows = _batches(job, encoding, cluster)
    total_steps = recipe.total_steps(batches.steps_per_epoch)
    warmup_steps = recipe.warmup_steps(total_steps, job.full_steps)
    rate = schedule(recipe, batches, total_steps, warmup_steps)
    stepper = _stepper(job, _network(job, start, batches, cluster), rate, cluster)
    predictor = NetworkPredictor(
        labels,
        job.model.family,
        start.tokenizer,
        stepper.network,
        recipe.max_seq_length,
        recipe.long_posts,
    )
    history = _run_loop(job, stepper, batches, total_steps, predictor)
    if isinstance(stepper.network, SparseEmbeddings):
        predictor = dataclasses.replace(predictor, network=stepper.network.merged())
    facts = {
        "device": cluster.description,
        "replicas": cluster.replicas,
        "long_rows": long_rows,
        "batch_size": batches.batch_size,
        "posts_per_epoch": batches.rows_per_epoch,
        "total_steps": total_steps,
        "warmup_steps": warmup_steps,
        **({"hub_revision": start.hub_revision} if start.hub_revision else {}),
    }
    return Trained(predictor, facts | history)


def schedule(recipe: NetworkRecipe, batches: Batches, total_steps: int, warmup_steps: int) -> Any:
    """Tells the user how long training is, and returns its learning rate."""
    log.info(
        f"Training for {counted(total_steps, 'step')}, {warmup_steps:,} of them warm-up. "
        f"An epoch is {batches.rows_per_epoch:,} posts in "
        f"{counted(batches.steps_per_epoch, 'step')}."
    )
    if recipe.schedule == "linear":
        return WarmupLinearDecay(recipe.learning_rate, total_steps, warmup_steps)
    return recipe.learning_rate


def _network(
    job: Job[NetworkRecipe], start: StartingPoint, batches: Batches, cluster: Cluster
) -> Network:
    with cluster.strategy.scope():
        network = start.build()
    if job.sources:
        transfer.inherit(network, job)
    # Consolidation holds the whole table to its earlier values.
    is_sparse = getattr(job.model.parts, "sparse_embeddings", False) and not job.recipe.ewc
    if is_sparse and isinstance(network, EncoderClassifier):
        ids = batches.token_ids()
        with cluster.strategy.scope():
            return SparseEmbeddings(network, ids)
    return network


def _stepper(job: Job[NetworkRecipe], network: Network, rate: Any, cluster: Cluster) -> Stepper:
    recipe, consolidation = job.recipe, None
    bfloat16 = getattr(recipe, "bfloat16", False)
    if bfloat16 and cluster.lacks_bfloat16:
        log.warning("This CPU has no bfloat16 instructions, so --bfloat16 makes training slower.")
    with cluster.strategy.scope():
        frozen = frozen_names(recipe.freeze, network.named_variables)
        trainable = {
            name: value for name, value in network.named_trainable.items() if name not in frozen
        }
        optimizer = build_optimizer(
            recipe.optimizer,
            rate,
            list(trainable.values()),
            bias_correction=recipe.bias_correction,
            rate_factors=_OVER_FROZEN_LAYERS if frozen else None,
        )
    if recipe.ewc:
        fisher = transfer.earlier_fisher(job, trainable)
        with cluster.strategy.scope():
            consolidation = Consolidation(trainable, fisher, recipe.ewc)
    return Stepper(
        network,
        optimizer,
        cluster,
        multi_label=job.data.labels.multi_label,
        seed=job.seed,
        mixed_precision=getattr(recipe, "mixed_precision", False),
        bfloat16=bfloat16,
        tokens_per_pass=job.resources.tokens_per_pass,
        trainable=trainable,
        consolidation=consolidation,
    )


def _batches(job: Job[NetworkRecipe], encoding: Encoding, cluster: Cluster) -> tuple[Batches, int]:
    """Builds the records, and returns their batches and how many rows were too long."""
    recipe, folder = job.recipe, job.resources.records_dir or job.folder / "records"
    rows = sum(job.summary.rows[split] for split in job.splits)
    if cluster.is_chief:
        data = with_votes(job.data, job.resources.data_dir) if recipe.soft_labels else job.data
        if recipe.teacher or recipe.fill_unknown:
            from offenselab.training import filling  # It needs scikit-learn.

            data = filling.with_teachers_scores(data, recipe.teacher) if recipe.teacher else data
            data = filling.with_unknown_filled(data, job) if recipe.fill_unknown else data
        splits = {split: getattr(data, split) for split in job.splits}
        about = {"task": job.data.name, "notes": list(job.notes)}
        is_the_runs = job.resources.records_dir is None
        build_records(splits, encoding, folder, about=about, total_rows=rows, overwrite=is_the_runs)
    cluster.broadcast()  # The others wait here for the records.
    records = read_records(folder)
    shards = [shard for split in job.splits for shard in records[split]]

    long_rows = sum(shard.long_rows for shard in shards)
    fate = "left out" if recipe.drop_long_rows else "cut"
    report = f"{long_rows:,} of {rows:,} training posts are over {recipe.max_seq_length} tokens"
    if not any(shard.rows for shard in shards):
        raise UserError(f"{report}. Raise --max_seq_length, or pass --nodrop_long_rows.")
    log.info(f"{report}{f', and are {fate}' if long_rows else ''}.")
    batch_size = recipe.batch_size(sum(shard.rows for shard in shards))
    if batch_size < recipe.train_batch_size:
        log.info(f"With so few posts, batches shrink to {batch_size} (--min_epoch_steps).")
    batches = Batches(
        folder,
        shards,
        encoding,
        batch_size=batch_size,
        balancing=recipe.balance,
        seed=job.seed,
    )
    return batches, long_rows


def _run_loop(
    job: Job[NetworkRecipe],
    stepper: Stepper,
    batches: Batches,
    total_steps: int,
    predictor: NetworkPredictor,
) -> dict[str, Any]:
    recipe = job.recipe
    eval_step = recipe.eval_step or batches.steps_per_epoch
    # A single score would give neither a choice nor a curve, so it is skipped.
    watches_dev = bool(recipe.early_stopping or recipe.eval_step) and eval_step < total_steps

    def score_dev() -> float:
        reader = for_raw_text(predictor, recipe)
        return job.judge(reader, score(reader, job.data.dev, "Scoring dev"))

    def on_pace(seconds_per_step: float, steps_left: int) -> None:
        scorings = math.ceil(steps_left / eval_step) * watches_dev + recipe.scores_dev
        per_post = seconds_per_step / batches.batch_size
        if job.on_pace:
            job.on_pace(
                Pace(seconds_per_step * steps_left, per_post, scorings, stepper.cluster.on_cpu)
            )

    patience = recipe.patience if recipe.early_stopping else None
    stopping = EarlyStopping(score_dev, eval_step, patience) if watches_dev else None
    loop = Loop(stepper, batches, total_steps, job.folder, job.resources, stopping, on_pace)
    progress = loop.run()
    return {name: value for name, value in vars(progress).items() if name != "best_weights"}
