"""Google's pretrained ALBERT v2, from the Hugging Face hub or a folder in the hub's format."""

from pathlib import Path
from typing import Any

from core_tf.config import EncoderConfig
from core_tf.hub import find_file, revision_of
from core_tf.hub_names import SUFFIXES
from core_tf.pretrained import Pretrained
from core_tf.weights import import_tensors, layout
from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers.sentence_pieces import MODEL_FILE, SentencePieceTokenizer

PRESETS = {
    "albert_base": "albert/albert-base-v2",
    "albert_large": "albert/albert-large-v2",
    "albert_xlarge": "albert/albert-xlarge-v2",
}

_BLOCK = "encoder.albert_layer_groups.0.albert_layers.0"
_HUB_LAYERS = {
    "word_embeddings": "embeddings.word_embeddings",
    "position_embedding": "embeddings.position_embeddings",
    "type_embeddings": "embeddings.token_type_embeddings",
    "embeddings/layer_norm": "embeddings.LayerNorm",
    "embedding_projection": "encoder.embedding_hidden_mapping_in",
    "transformer/self_attention/query": f"{_BLOCK}.attention.query",
    "transformer/self_attention/key": f"{_BLOCK}.attention.key",
    "transformer/self_attention/value": f"{_BLOCK}.attention.value",
    "transformer/self_attention/attention_output": f"{_BLOCK}.attention.dense",
    "transformer/self_attention_layer_norm": f"{_BLOCK}.attention.LayerNorm",
    "transformer/intermediate": f"{_BLOCK}.ffn",
    "transformer/output": f"{_BLOCK}.ffn_output",
    "transformer/output_layer_norm": f"{_BLOCK}.full_layer_layer_norm",
    "pooler_transform": "pooler",
}
_NOT_THE_ENCODER = ("predictions.", "sop_classifier.", "classifier.", "embeddings.position_ids")


def load_encoder(source: str | Path, num_layers: int | None = None) -> Any:
    """A Model Garden `AlbertEncoder` with dict outputs.

    Args:
        source: A preset, a hub id or a folder.
        num_layers: Keeps only so many of the first layers.

    Example:
        >>> encoder = albert_tf.load_encoder("albert_base", num_layers=4)  # doctest: +SKIP
    """
    from core_tf import garden

    return garden.load_encoder(load_pretrained(source).with_layers(num_layers))


def load_pretrained(source: str | Path) -> Pretrained:
    config = _read_config(_find(source, "config.json"))
    path = _find(source, "model.safetensors")
    tensors = {name.removeprefix("albert."): tensor for name, tensor in read_arrays(path).items()}
    weights = import_tensors(
        config,
        {name: tensor for name, tensor in tensors.items() if not name.startswith(_NOT_THE_ENCODER)},
        {name: _hub_name(name) for name in layout(config)},
        transposed=True,
        origin=path,
    )
    return Pretrained(config, load_tokenizer(source), weights, revision_of(path))


def load_tokenizer(source: str | Path) -> SentencePieceTokenizer:
    return SentencePieceTokenizer.load(_find(source, MODEL_FILE).parent)


def _find(source: str | Path, name: str) -> Path:
    return find_file(PRESETS.get(str(source), source), name)


def _read_config(path: Path) -> EncoderConfig:
    values = read_json(path)
    if values.get("model_type", "albert") != "albert":
        raise UserError(
            f"{path} describes a {values['model_type']} model, not ALBERT. "
            "Pass the --model that these weights belong to."
        )
    return EncoderConfig.from_published(values, path, shared_block=True)


def _hub_name(name: str) -> str:
    layer, _, part = name.rpartition("/")
    return _HUB_LAYERS[layer] + SUFFIXES[part]
