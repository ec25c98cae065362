"""Tiny encoders with random weights, as folders in the Hugging Face hub's layout."""

import io
import json
import re
import string

import numpy as np
import safetensors.numpy
import sentencepiece

from offenselab.data import load_task

HIDDEN, INNER, POSITIONS, LAYERS = 32, 48, 128, 2


def write_albert(folder):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(_demo_texts()),
        model_writer=model,
        vocab_size=600,
        pad_id=0,
        unk_id=1,
        bos_id=-1,
        eos_id=-1,
        control_symbols=["[CLS]", "[SEP]"],
        normalization_rule_name="identity",  # Spares a table of 240 kB.
        num_threads=1,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    block = "encoder.albert_layer_groups.0.albert_layers.0"
    dense = {
        "encoder.embedding_hidden_mapping_in": (HIDDEN, 16),
        **{f"{block}.attention.{role}": (HIDDEN, HIDDEN) for role in ("query", "key", "value")},
        f"{block}.attention.dense": (HIDDEN, HIDDEN),
        f"{block}.ffn": (INNER, HIDDEN),
        f"{block}.ffn_output": (HIDDEN, INNER),
        "pooler": (HIDDEN, HIDDEN),
    }
    norms = [f"{block}.attention.LayerNorm", f"{block}.full_layer_layer_norm"]
    return _write(folder, "albert", 600, 16, dense, norms, "gelu_new", dropout=0)


def write_bert(folder):
    words = sorted({word for post in _demo_texts() for word in re.findall(r"[a-z]{2,}", post)})
    letters = [*string.ascii_lowercase, *string.digits]
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = [*specials, *string.punctuation, *letters, *(f"##{c}" for c in letters), *words]
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    return _write(folder, "bert", len(vocabulary), HIDDEN, *_bert_layers(), "gelu", dropout=0.1)


def write_roberta(folder):
    import tokenizers

    pieces = tokenizers.ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train_from_iterator(_demo_texts(), 600, special_tokens=specials, show_progress=False)
    pieces.save(str(folder / "tokenizer.json"))
    return _write(folder, "roberta", 600, HIDDEN, *_bert_layers(), "gelu", dropout=0)


def write_multilingual(folder):
    """Its table has a row more than its pieces, as XLM-RoBERTa's has for the padding."""
    with (folder / "sentencepiece.bpe.model").open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{text} καλημέρα μ έ ρ α доброе утро" for text in _demo_texts()),
            user_defined_symbols=["μέρα", "утро"],
            model_writer=model,
            vocab_size=600,
            normalization_rule_name="identity",
            num_threads=1,
            minloglevel=2,
        )
    return _write(folder, "bert", 601, HIDDEN, *_bert_layers(), "gelu", dropout=0)


def _bert_layers():
    dense, norms = {"pooler.dense": (HIDDEN, HIDDEN)}, []
    for block in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
        for role in ("self.query", "self.key", "self.value", "output.dense"):
            dense[f"{block}.attention.{role}"] = (HIDDEN, HIDDEN)
        dense[f"{block}.intermediate.dense"] = (INNER, HIDDEN)
        dense[f"{block}.output.dense"] = (HIDDEN, INNER)
        norms += [f"{block}.attention.output.LayerNorm", f"{block}.output.LayerNorm"]
    return dense, norms


def _demo_texts():
    return [example.text.lower() for example in load_task("demo").train]


def _write(folder, kind, vocab_size, width, dense, norms, activation, dropout):
    random = np.random.default_rng(0)
    tensors = {
        "embeddings.word_embeddings.weight": random.normal(0, 0.1, (vocab_size, width)),
        "embeddings.position_embeddings.weight": random.normal(0, 0.02, (POSITIONS, width)),
        "embeddings.token_type_embeddings.weight": random.normal(0, 0.02, (2, width)),
    }
    for name, shape in dense.items():
        tensors[f"{name}.weight"] = random.normal(0, 0.1, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.02, shape[0])
    for name, size in {"embeddings.LayerNorm": width, **dict.fromkeys(norms, HIDDEN)}.items():
        tensors[f"{name}.weight"], tensors[f"{name}.bias"] = np.ones(size), np.zeros(size)
    safetensors.numpy.save_file(
        {f"{kind}.{name}": tensor.astype("float32") for name, tensor in tensors.items()},
        folder / "model.safetensors",
    )
    config = {
        "model_type": kind,
        "vocab_size": vocab_size,
        "embedding_size": width,
        "hidden_size": HIDDEN,
        "intermediate_size": INNER,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 2,
        "max_position_embeddings": POSITIONS,
        "type_vocab_size": 2,
        "hidden_act": activation,
        "hidden_dropout_prob": dropout,
        "attention_probs_dropout_prob": dropout,
        "layer_norm_eps": 1e-12,
    }
    (folder / "config.json").write_text(json.dumps(config))
    return folder
