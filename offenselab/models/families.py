"""Loads the encoder and tokenizer that a model starts from, without starting TensorFlow."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from bert_tf.presets import ANY_ENCODER
from bert_tf.pretrained import model_type_of
from core_tf import weights
from core_tf.config import EncoderConfig
from core_tf.family import EncoderFamily
from core_tf.weights import Pretrained
from offenselab.data.examples import Example
from offenselab.models import further_trained
from offenselab.models.catalog import MODELS, ModelSpec
from offenselab.models.stored_weights import read_weights
from offenselab_lite import manifests, text
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers import Tokenizer
from offenselab_lite.tokenizers import load_tokenizer as load_saved_tokenizer
from offenselab_lite.tokenizers.words import WordTokenizer


def load_tokenizer(model: ModelSpec, init_checkpoint: str | None) -> Tokenizer:
    start = init_checkpoint
    if start and (manifests.find_folder(Path(start)) or further_trained.is_at(start)):
        return load_pretrained(model, init_checkpoint).tokenizer
    return cast(EncoderFamily, model.parts).read_tokenizer(_published(model, init_checkpoint))


def fit_word_tokenizer(examples: Iterable[Example], profile: str) -> Any:
    """Builds the CNN's vocabulary from the words of its training posts."""
    return WordTokenizer.fit(text.clean([post.text], profile)[0] for post in examples)


def load_pretrained(model: ModelSpec, init_checkpoint: str | None) -> Pretrained:
    """Loads the model's published encoder, or `init_checkpoint`, which may be an earlier run."""
    if init_checkpoint and (folder := manifests.find_folder(Path(init_checkpoint))):
        return _encoder_of(folder, model)
    if init_checkpoint and further_trained.is_at(init_checkpoint):
        return further_trained.load(init_checkpoint, model.name)
    return cast(EncoderFamily, model.parts).read_pretrained(_published(model, init_checkpoint))


def model_for(init_checkpoint: str | None, default: str) -> str:
    """Returns the --model that a checkpoint is, or `default` without one."""
    if not init_checkpoint:
        return default
    if further_trained.is_at(init_checkpoint):
        return further_trained.describe(init_checkpoint).model
    path = manifests.model_path(init_checkpoint)
    if folder := manifests.find_folder(path):
        trained = MODELS.get(read_json(manifests.manifest_path(folder)).get("model", ""))
        return trained.name if trained and isinstance(trained.parts, EncoderFamily) else default
    for name, model in MODELS.items():
        family = model.parts
        if isinstance(family, EncoderFamily) and family.preset_of(init_checkpoint) is model.preset:
            return name
    _refuse_run_without_model(init_checkpoint)
    return _model_of_type(init_checkpoint)


def _refuse_run_without_model(source: str) -> None:
    if (manifests.model_path(source) / manifests.RUN_FILE).is_file():
        raise UserError(
            f"The run in {source} holds no model. If it is unfinished, run its command again."
        )


def _model_of_type(source: str | Path) -> str:
    """Returns the --model for a checkpoint's type. Any ALBERT or ERNIE counts as the base model."""
    kind = model_type_of(source)
    return f"{kind}_base" if kind in ("albert", "ernie") else kind.replace("-", "_")


def innermost(manifest: dict[str, Any]) -> dict[str, Any]:
    """Returns the description of a saved model's network, without the predictors that wrap it."""
    saved = manifest["predictor"]
    while "inner" in saved:
        saved = saved["inner"]
    return saved


def _published(model: ModelSpec, init_checkpoint: str | None) -> str:
    """Returns the hub id or the path to read. `init_checkpoint` may name any encoder's preset."""
    source = init_checkpoint or model.name
    source = (MODELS[source].preset.hub_id if source in MODELS else None) or source
    _refuse_run_without_model(source)
    if model.parts is ANY_ENCODER and not model.preset.hub_id:
        if not init_checkpoint:
            raise UserError(f"--model={model.name} has no weights. Pass them as --init_checkpoint.")
        if (found := _model_of_type(source)) != model.name:
            raise UserError(f"{source} is for --model={found}. Leave out --model={model.name}.")
    return source


def _encoder_of(folder: Path, model: ModelSpec) -> Pretrained:
    with manifests.opened(folder) as manifest:
        saved = innermost(manifest)
        if "family" not in saved or manifest["model"] != model.name:
            raise UserError(
                f"{folder} holds a trained {manifest['model']}, which --model={model.name} cannot "
                "start from. Leave out --model, or start from another network."
            )
        config = EncoderConfig(**saved["network"]["encoder"])
        arrays = read_weights(folder, saved)
        encoder = {name: arrays[name] for name in weights.layout(config)}
    return Pretrained(config, load_saved_tokenizer(folder), encoder)
