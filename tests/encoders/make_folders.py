"""Writes folders.tar.xz: tiny encoders as people have them, and the answers of `transformers`.

Run it in an environment of its own: pip install torch==2.13.0 transformers sentencepiece protobuf
"""

import io
import json
import shutil
import tempfile
from pathlib import Path

import sentencepiece
import tokenizers
import torch
import transformers as hf

TEXTS = ["", "What a LOVELY day, Zoë!", "you are  such a fool", "hi @user it’s 10 😂 你好"]
CORPUS = [*TEXTS, *(text.lower() for text in TEXTS), "what a lovely Day for a Walk, Zoe"]
SIZES = {"hidden_size": 8, "intermediate_size": 12, "num_attention_heads": 2}
SIZES |= {"num_hidden_layers": 2, "max_position_embeddings": 130, "num_labels": 2}


def word_pieces(folder, **settings):
    pieces = tokenizers.BertWordPieceTokenizer(lowercase=settings["do_lower_case"])
    pieces.train_from_iterator(CORPUS, 150, min_frequency=1, show_progress=False)
    pieces.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def unigrams(path, **settings):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS * 3),
        model_writer=model,
        vocab_size=70,
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        minloglevel=2,
        **settings,
    )
    path.write_bytes(model.getvalue())


def build(model_class, **settings):
    """Every weight is random, so that no two tensors can be mixed up unnoticed."""
    model = model_class(model_class.config_class(vocab_size=300, **settings))
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return model


def save_pickled(model, folder, **how):
    model.config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin", **how)


def cased_albert(folder, **changes):
    controls = {"control_symbols": ["[CLS]", "[SEP]", "[MASK]"], "bos_id": -1, "eos_id": -1}
    unigrams(folder / "spiece.model", pad_id=0, unk_id=1, **controls)
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false, "keep_accents": true}')
    sizes = SIZES | {"embedding_size": 4} | changes
    build(hf.AlbertForSequenceClassification, **sizes).save_pretrained(folder)


def albert_with_wide_embeddings(folder):
    cased_albert(folder, embedding_size=8)


def albert_in_groups(folder):
    cased_albert(folder, num_hidden_layers=3, num_hidden_groups=2, inner_group_num=2)


def cased_bert_tagger_in_bfloat16_with_added_words(folder):
    model = build(hf.BertForTokenClassification, hidden_act="silu", **SIZES)
    model.bfloat16().save_pretrained(folder)
    word_pieces(folder, do_lower_case=False)
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["@user", "it’s"])
    tokenizer.save_pretrained(folder)
    (folder / "vocab.txt").unlink()


def pickled_distilbert(folder):
    word_pieces(folder, do_lower_case=True)
    sizes = {"dim": 8, "hidden_dim": 12, "n_heads": 2, "n_layers": 2}
    model = build(hf.DistilBertForSequenceClassification, max_position_embeddings=128, **sizes)
    save_pickled(model, folder)


def sharded_electra_with_accents(folder):
    word_pieces(folder, do_lower_case=True, strip_accents=False)
    model = build(hf.ElectraForSequenceClassification, embedding_size=4, **SIZES)
    model.save_pretrained(folder, max_shard_size="8KB")


def roberta_of_2019(folder):
    pieces = tokenizers.ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train_from_iterator(CORPUS, 290, special_tokens=specials, show_progress=False)
    pieces.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    model = build(hf.RobertaForSequenceClassification, type_vocab_size=1, **SIZES)
    save_pickled(model, folder, _use_new_zipfile_serialization=False)


def bare_xlm_roberta_in_float16(folder):
    unigrams(folder / "sentencepiece.bpe.model")
    build(hf.XLMRobertaModel, type_vocab_size=1, **SIZES).half().save_pretrained(folder)


def answers(folder):
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    encoder = hf.AutoModel.from_pretrained(folder, dtype=torch.float32)
    classifier, loaded = hf.AutoModelForSequenceClassification.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    ids = tokenizer(TEXTS)["input_ids"]
    posts = [torch.tensor([post]) for post in ids]
    found = {"ids": ids, "means": [encoder(post)[0][0].mean(0).tolist() for post in posts]}
    if not loaded["missing_keys"]:
        found["logits"] = [classifier(post).logits[0].tolist() for post in posts]
    return found


if __name__ == "__main__":
    torch.manual_seed(0)
    expected = {}
    with tempfile.TemporaryDirectory() as scratch:
        for write in (
            cased_albert,
            cased_bert_tagger_in_bfloat16_with_added_words,
            pickled_distilbert,
            sharded_electra_with_accents,
            roberta_of_2019,
            bare_xlm_roberta_in_float16,
            albert_with_wide_embeddings,
            albert_in_groups,
        ):
            folder = Path(scratch, write.__name__)
            folder.mkdir()
            write(folder)
            expected[folder.name] = answers(folder)
        Path(scratch, "expected.json").write_text(json.dumps({"texts": TEXTS, "of": expected}))
        shutil.make_archive(str(Path(__file__).with_name("folders")), "xztar", scratch)
