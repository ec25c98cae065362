"""Writes the files of `transformers` for the one encoder of a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from core_tf import weights
from core_tf.architectures import AVERAGING_LAYER
from offenselab.console import log
from offenselab.data.examples import Example
from offenselab.export.transformers import losses
from offenselab.export.transformers.network import calibrated, write_network
from offenselab.export.transformers.tokenizer import write_tokenizer
from offenselab.models.parts import PlacedNetwork
from offenselab.plain_tables import table
from offenselab_lite.manifests import languages_of
from offenselab_lite.predictor import Predictor

if TYPE_CHECKING:
    from core_tf.classifier import EncoderClassifier


def write_folder(
    folder: Path,
    whole: Predictor,
    placed: PlacedNetwork,
    about: Mapping[str, Any],
    posts: Sequence[Example],
) -> dict[str, Any]:
    """Returns what the card says of this format. `posts` are those to measure its cost on."""
    predictor = placed.predictor
    network = cast("EncoderClassifier", predictor.network)
    lower_case = placed.profile == "multilingual"  # Its vocabulary is cased, and its posts are not.
    tokenizer = write_tokenizer(
        folder, predictor.tokenizer, predictor.max_seq_length, lower_case=lower_case
    )
    arrays = calibrated(weights.snapshot(network.named_variables), placed.scale, placed.biases)
    settings = write_network(
        folder, network.config, network.head, arrays, predictor.labels, tokenizer.pad_id
    )

    left_out = list(losses.left_out(whole, placed))
    left_out += ["the site's rules"] * ("rules" in about)
    left_out += ["the check of each post's language"] * bool(languages_of(about))
    costs = losses.costs(whole, placed, tokenizer, posts)
    is_dev = costs[0].macro_f1 is not None
    measured_on = f"{len(posts):,} {'dev' if is_dev else 'model-written'} posts"
    if left_out:
        log.info("\n  ".join(["\nThe format of transformers cannot hold:", *left_out]))
    header = [f"On {measured_on}", *["macro-F1"] * is_dev, "posts with other labels"]
    rows = [
        [what, *([f"{f1:.3f}"] if is_dev else []), f"{changed:.1%}"] for what, f1, changed in costs
    ]
    log.info(f"\n{table([header, *rows])}\n")
    return {
        "left_out": left_out,
        "labels": predictor.labels.names,
        "costs": [header, *rows],
        "profile": placed.profile,
        "averages": AVERAGING_LAYER in settings,
        "has_code": "auto_map" in settings,
        "is_calibrated": bool((placed.scale != 1).any() or placed.biases.any()),
        "is_unshared": settings.get("num_hidden_groups", 1) > 1,
        "layers": network.config.num_layers,
    }
