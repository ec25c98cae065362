"""Builds a network before training: a pretrained encoder under a new head, or Kim's CNN."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

import baselines
from core_tf.config import HeadConfig
from core_tf.family import EncoderFamily
from core_tf.network import Network
from offenselab.console import log
from offenselab.data.corpus import has_moderation_labels
from offenselab.data.own.labels import find
from offenselab.data.sources import data_root
from offenselab.models import families
from offenselab.models.catalog import MODELS
from offenselab.models.stored_weights import read_weights
from offenselab.settings.recipe import CnnRecipe, TransformerRecipe
from offenselab.training.job import Job
from offenselab_lite import manifests
from offenselab_lite.bases import BASE
from offenselab_lite.labels import LabelScheme
from offenselab_lite.tokenizers import Tokenizer
from offenselab_lite.tokenizers.words import WordTokenizer

if TYPE_CHECKING:
    from core_tf.classifier import EncoderClassifier


@dataclasses.dataclass(frozen=True)
class StartingPoint:
    """A network whose files have been found and checked. Call `build` in the strategy's scope."""

    tokenizer: Tokenizer
    build: Callable[[], Network]
    hub_revision: str | None = None


def starting_point(job: Job) -> StartingPoint:
    return _cnn(job) if isinstance(job.recipe, CnnRecipe) else _transformer(job)


def _transformer(job: Job[TransformerRecipe]) -> StartingPoint:
    recipe = job.recipe
    source = str(job.sources[-1].model_dir) if job.sources else recipe.init_checkpoint
    pretrained = families.load_pretrained(job.model, source)
    pretrained = pretrained.with_layers(recipe.num_hidden_layers)
    pretrained.config.require_length(recipe.max_seq_length)

    def build() -> Network:
        config, family = pretrained.config, cast(EncoderFamily, job.model.parts)
        head = HeadConfig(
            len(job.data.labels.names),
            recipe.head,
            recipe.extra_dense_layers,
            recipe.head_dropout,
            [layer for layer in family.exit_layers if layer < config.num_layers],
        )
        if (rate := recipe.encoder_dropout) is not None:
            config = dataclasses.replace(config, dropout=rate, attention_dropout=rate)
        config = dataclasses.replace(
            config, num_heads=recipe.num_attention_heads or config.num_heads
        )
        start = dataclasses.replace(pretrained, config=config)
        network = family.network_class.from_pretrained(start, head, job.seed)
        if recipe.init_checkpoint and not job.sources:
            _take_over_head(network, job.data.labels, Path(recipe.init_checkpoint))
        return network

    return StartingPoint(pretrained.tokenizer, build, pretrained.revision)


def _take_over_head(network: "EncoderClassifier", labels: LabelScheme, start: Path) -> None:
    """Starts the head from that of a moderation model, if `start` is one.

    A label starts as its namesake, and any other harm as `toxic`. The head of a model that was
    tuned from a moderation model, on the same labels, is copied as it is.
    """
    if not (folder := manifests.find_folder(start)):
        return
    with manifests.opened(folder) as manifest:
        saved, earlier = families.innermost(manifest), manifests.labels_of(manifest)
    head = HeadConfig(**saved["network"]["head"])
    is_alike = head.reads == network.head.reads and not (
        head.extra_dense_layers or network.head.extra_dense_layers
    )
    if is_alike and BASE in saved and earlier == labels:
        arrays = read_weights(folder, saved)
        for name, variable in network.head_variables.items():
            variable.assign(arrays.get(name, variable))
        return
    if not (has_moderation_labels(earlier) and is_alike and labels.knows_harm):
        return
    toxic = [name.lower() for name in earlier.names].index("toxic")
    found = (find(name, earlier.names) for name in labels.names)
    columns = [earlier.names.index(name) if name else toxic for name in found]
    is_harm = np.array([name != labels.harmless for name in labels.names])
    arrays = read_weights(folder, saved)
    for name, variable in network.head_variables.items():
        is_output = "/output/" in name  # The last head and each exit head have an output layer.
        if name in arrays:
            variable.assign(arrays[name][..., columns] * is_harm if is_output else arrays[name])


def _cnn(job: Job[CnnRecipe]) -> StartingPoint:
    tokenizer = families.fit_word_tokenizer(job.examples(), job.recipe.preprocessing)
    if job.sources:  # The earlier words keep their ids, and this task's new ones follow.
        earlier = WordTokenizer.load(job.sources[-1].model_dir)
        tokenizer = WordTokenizer(list(dict.fromkeys(earlier.words + tokenizer.words)))
    data_dir = data_root(job.resources.data_dir)
    table = _embeddings(tokenizer.words, job.recipe.embeddings, job.seed, data_dir)
    config = baselines.CnnConfig(len(table), table.shape[1], len(job.data.labels.names))
    return StartingPoint(tokenizer, lambda: baselines.KimCNN(config, table, job.seed))


def _embeddings(words: Sequence[str], source: str, seed: int, data_dir: Path) -> np.ndarray:
    if source == "random":
        return baselines.random_embeddings(words, seed)
    if source in MODELS and isinstance(MODELS[source].parts, EncoderFamily):
        pretrained = families.load_pretrained(MODELS[source], None)
        return baselines.encoder_embeddings(words, pretrained, seed)
    file = None if source == "glove" else source
    table, found = baselines.glove_embeddings(words, file, seed, data_dir)
    log.info(f"The embeddings cover {found:,} of {len(words):,} words; the others start at random.")
    return table
