"""Writes masked.tar.xz: tiny encoders with heads for masked words, and the loss of `transformers`.

Run it as `python -m tests.encoders.make_masked`, in the environment of make_folders.py.
"""

import json
import shutil
import tempfile
from pathlib import Path

import torch
import transformers as hf

from tests.encoders.make_folders import SIZES, build, word_pieces

TEXTS = ["what a lovely day for a walk", "you are such a fool", "what a day"]
DISTILLED = {"dim": 8, "hidden_dim": 12, "n_heads": 2, "n_layers": 2, "activation": "relu"}
TINY = {
    "albert": (hf.AlbertForMaskedLM, SIZES | {"embedding_size": 4}),
    "bert": (hf.BertForMaskedLM, SIZES | {"hidden_act": "relu"}),
    "untied_bert": (hf.BertForMaskedLM, SIZES | {"tie_word_embeddings": False}),
    "distilbert": (hf.DistilBertForMaskedLM, DISTILLED),
    "electra": (hf.ElectraForMaskedLM, SIZES | {"embedding_size": 4, "hidden_act": "relu"}),
    "roberta": (hf.RobertaForMaskedLM, SIZES | {"hidden_act": "relu"}),
}
REAL = [
    "albert/albert-base-v2",
    "distilbert/distilbert-base-uncased",
    "distilbert/distilroberta-base",
]


def answer(source, tokenizer):
    """Every third token of each post is masked."""
    model = hf.AutoModelForMaskedLM.from_pretrained(source)
    if model.config.model_type == "albert":
        # Google's file has zeros under the decoder's name, beside the biases that were trained.
        model.predictions.decoder.bias = model.predictions.bias
    batch = tokenizer(TEXTS, padding=True, return_tensors="pt", return_special_tokens_mask=True)
    ids, is_token = batch["input_ids"], batch["attention_mask"]
    is_hidden = (torch.arange(ids.shape[1]) % 3 == 2) & (batch["special_tokens_mask"] == 0)
    labels = torch.where(is_hidden, ids, -100)
    ids = torch.where(is_hidden, tokenizer.mask_token_id, ids)
    if model.config.model_type == "roberta":  # It takes any id 1 for padding.
        assert not (ids[is_token == 1] == 1).any()
    return {
        "posts": [row[kept == 1].tolist() for row, kept in zip(ids, is_token, strict=True)],
        "targets": labels.tolist(),
        "mask_id": tokenizer.mask_token_id,
        "loss": model(ids, attention_mask=is_token, labels=labels).loss.item(),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    expected = {name: answer(name, hf.AutoTokenizer.from_pretrained(name)) for name in REAL}
    with tempfile.TemporaryDirectory() as scratch:
        for name, (model_class, settings) in TINY.items():
            folder = Path(scratch, name)
            build(model_class, **settings).save_pretrained(folder)
            word_pieces(folder, do_lower_case=True)
            expected[name] = answer(folder, hf.BertTokenizer.from_pretrained(folder))
        Path(scratch, "expected.json").write_text(json.dumps(expected))
        shutil.make_archive(str(Path(__file__).with_name("masked")), "xztar", scratch)
