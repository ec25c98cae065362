"""Google's pretrained ALBERT v2, from the Hugging Face hub or a folder in the hub's format."""

from pathlib import Path

from core_tf.config import EncoderConfig
from core_tf.hub import CONFIG_FILE, WEIGHTS_FILE, find_file, revision_of
from core_tf.weights import HUB_SUFFIXES, Pretrained, import_tensors, layout
from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers.sentence_pieces import MODEL_FILE, SentencePieceTokenizer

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


def read_pretrained(source: str | Path) -> Pretrained:
    config = _read_config(find_file(source, CONFIG_FILE))
    path = find_file(source, WEIGHTS_FILE)
    tensors = {name.removeprefix("albert."): tensor for name, tensor in read_arrays(path).items()}
    weights = import_tensors(
        config,
        {name: tensor for name, tensor in tensors.items() if not name.startswith(_NOT_THE_ENCODER)},
        {name: _hub_name(name) for name in layout(config)},
        transposed=True,
        origin=path,
    )
    return Pretrained(config, read_tokenizer(source), weights, revision_of(path))


def read_tokenizer(source: str | Path) -> SentencePieceTokenizer:
    return SentencePieceTokenizer.load(find_file(source, MODEL_FILE).parent)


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
    return _HUB_LAYERS[layer] + HUB_SUFFIXES[part]
