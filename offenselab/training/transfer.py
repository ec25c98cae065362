"""Carries a network over from the stages before: its weights, and what they must not forget."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core_tf.network import Network
from offenselab.data.sampling import sample
from offenselab.models import families
from offenselab.models.neural import NetworkPredictor
from offenselab.models.stored_weights import WEIGHTS_FILE
from offenselab.training.consolidation import FISHER_POSTS, fisher_information
from offenselab.training.freezing import is_head
from offenselab.training.job import EarlierStage, Job
from offenselab_lite import manifests, text
from offenselab_lite.arrays import read_arrays
from offenselab_lite.tokenizers import framed


def inherit(network: Network, job: Job) -> None:
    """Sets the weights that the last stage ended with, and its head too if that is kept."""
    earlier = read_arrays(job.sources[-1].model_dir / WEIGHTS_FILE)
    for name, variable in network.named_variables.items():
        if job.keeps_head or not is_head(name):
            variable.assign(_with_earlier_rows(variable.numpy(), earlier[name]))


def earlier_fisher(job: Job, variables: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Sums the Fisher information of the earlier stages' models. A new head has none."""
    kept = {name: v for name, v in variables.items() if job.keeps_head or not is_head(name)}
    total = {name: np.zeros(variable.shape, np.float32) for name, variable in kept.items()}
    for source in job.sources:
        with manifests.opened(source.model_dir) as manifest:
            saved, labels = families.innermost(manifest), manifests.labels_of(manifest)
            model = NetworkPredictor.load(source.model_dir, saved, labels)
        fisher = fisher_information(
            model.network,
            _sequences(source, model, job.seed),
            multi_label=labels.multi_label,
            seed=job.seed,
        )
        for name in total:
            total[name] += _with_earlier_rows(np.zeros_like(total[name]), fisher[name])
    return total


def _sequences(source: EarlierStage, model: NetworkPredictor, seed: int) -> Sequence[list[int]]:
    posts = sample(source.examples, FISHER_POSTS, seed)
    cleaned = text.clean([post.text for post in posts], source.preprocessing)
    tokenizer = model.tokenizer
    return [framed(ids, tokenizer, model.max_seq_length) for ids in tokenizer.encode(cleaned)]


def _with_earlier_rows(base: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Returns `earlier`, followed by the rows of `base` for the words that are new to the CNN."""
    return np.concatenate([earlier, base[len(earlier) :]])
