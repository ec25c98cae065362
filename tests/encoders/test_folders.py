"""Folders that `transformers` wrote, read as `--init_checkpoint` and written back."""

import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from core_tf import weights
from core_tf.architectures import ARCHITECTURES, AVERAGING_LAYER
from core_tf.config import HeadConfig
from core_tf.hub import find_weights, read_tensors
from offenselab.data import load_task
from offenselab.export.transformers.network import write_network
from offenselab.export.transformers.tokenizer import write_tokenizer
from offenselab.models import families
from offenselab.models.catalog import MODELS
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import require_folder
from offenselab_lite.tokenizers import framed, load_tokenizer
from tests.encoders.reading import BIAS, KERNEL, by_onnx, output_layer, read
from tests.plans import plan_of

CLASSIFIERS = {
    "cased_albert": "albert_base",
    "albert_with_wide_embeddings": "albert_base",
    "albert_in_groups": "albert_base",
    "pickled_distilbert": "distilbert",
    "sharded_electra_with_accents": "electra",
    "roberta_of_2019": "roberta",
}
TAGGER = "cased_bert_tagger_in_bfloat16_with_added_words"
FOLDERS = CLASSIFIERS | {TAGGER: "bert", "bare_xlm_roberta_in_float16": "xlm_roberta"}
LABELS = LabelScheme(("fine", "rude"))


def by_tensorflow(pretrained, reads, output, posts):
    from core_tf.classifier import EncoderClassifier
    from core_tf.network import Scorer

    network = EncoderClassifier.from_pretrained(pretrained, HeadConfig(len(output[BIAS]), reads))
    weights.assign(network.head_variables, output, "the test")
    return Scorer(network)(posts)


def write(folder, pretrained, reads, output):
    tokenizer = write_tokenizer(folder, pretrained.tokenizer, 128, lower_case=False)
    arrays, head = pretrained.weights | output, HeadConfig(2, reads)
    return write_network(folder, pretrained.config, head, arrays, LABELS, tokenizer.pad_id)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.mark.parametrize("name", FOLDERS)
def test_the_folder_decides_the_model_and_the_ids(folders, expected, tmp_path, name):
    plan = plan_of("olid_a", None, overrides={"init_checkpoint": str(folders / name)})
    assert plan.model.name == FOLDERS[name]
    published = read(folders / name).tokenizer
    published.save(tmp_path)
    for tokenizer in (published, load_tokenizer(tmp_path), pickle.loads(pickle.dumps(published))):
        ids = [framed(post, tokenizer, 128) for post in tokenizer.encode(expected["texts"])]
        assert ids == expected["of"][name]["ids"]
    [typed] = published.encode(["a [CLS] [SEP] <s> </s> b"])
    assert {published.cls_id, published.sep_id}.isdisjoint(typed)


@pytest.mark.parametrize("run", [by_onnx, pytest.param(by_tensorflow, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", FOLDERS)
def test_the_outputs_equal_transformers(folders, expected, name, run):
    """A classifier's own logits check its pooler too."""
    pretrained, wanted = read(folders / name), expected["of"][name]
    if name in CLASSIFIERS:
        found = run(pretrained, "pooled", output_layer(folders / name), wanted["ids"])
    else:
        unchanged = {KERNEL: np.eye(8, dtype="f"), BIAS: np.zeros(8, "f")}
        found = run(pretrained, "mean", unchanged, wanted["ids"])
    assert np.abs(found - wanted["logits" if name in CLASSIFIERS else "means"]).max() < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("name", ["albert_with_wide_embeddings", "albert_in_groups"])
def test_the_keras_encoder_of_a_rare_albert_equals_transformers(folders, expected, name):
    from albert_tf import load_encoder

    ids, means = (np.array(expected["of"][name][key][1]) for key in ("ids", "means"))
    ones = np.ones_like(ids[None])
    tokens = load_encoder(folders / name)([ids[None], ones, 0 * ones])["sequence_output"]
    np.testing.assert_allclose(np.mean(tokens[0], axis=0), means, atol=1e-4)


def test_an_albert_in_groups_is_written_with_the_same_logits(folders, expected, tmp_path):
    source, wanted = folders / "albert_in_groups", expected["of"]["albert_in_groups"]
    write(tmp_path, read(source), "pooled", output_layer(source))
    found = by_onnx(read(tmp_path), "pooled", output_layer(tmp_path), wanted["ids"])
    np.testing.assert_allclose(found, wanted["logits"], atol=1e-4)


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name != "albert_in_groups"])
def test_a_classifier_is_written_as_transformers_wrote_it(folders, expected, tmp_path, name):
    source = folders / name
    settings = write(tmp_path, read(source), "pooled", output_layer(source))
    theirs, ours = (read_tensors(find_weights(folder)) for folder in (source, tmp_path))
    assert ours.keys() == theirs.keys()
    for key in ours:
        unused = 2 if key.startswith("roberta.embeddings.position") else 0
        np.testing.assert_array_equal(ours[key][unused:], theirs[key][unused:])
    published = json.loads((source / "config.json").read_bytes())
    shared = settings.keys() & published.keys() - {"id2label", "label2id"}
    assert len(shared) > 9
    assert {key: settings[key] for key in shared} == {key: published[key] for key in shared}
    tokenizer = read(tmp_path).tokenizer
    ids = [framed(post, tokenizer, 128) for post in tokenizer.encode(expected["texts"])]
    assert ids == expected["of"][name]["ids"]


@pytest.mark.parametrize("name", FOLDERS)
def test_a_stock_classifier_gives_the_logits_of_the_mean(folders, expected, tmp_path, name):
    pretrained, wanted = read(folders / name), expected["of"][name]
    output = {KERNEL: np.random.default_rng(0).normal(0, 3, (8, 2)), BIAS: np.array([1.0, -2.0])}
    output = {name: array.astype("f") for name, array in output.items()}
    write(tmp_path, pretrained, "mean", output)
    logits = wanted["means"] @ output[KERNEL] + output[BIAS]
    read_back = by_onnx(read(tmp_path), "mean", output, wanted["ids"])  # Without the added layer.
    assert np.abs(read_back - logits).max() < 1e-4

    edit(tmp_path / "config.json", **{AVERAGING_LAYER: False})
    found = by_onnx(read(tmp_path), "pooled", output_layer(tmp_path), wanted["ids"])
    assert np.abs(found - logits).max() < 1e-4


def test_a_head_that_no_stock_class_has_brings_its_code(folders, tmp_path):
    source, by_position = folders / "cased_albert", {"head/projection/kernel": np.ones(130)}
    settings = write(tmp_path, read(source), "projection", output_layer(source) | by_position)
    assert settings["model_type"] not in ARCHITECTURES, "or a stock class would give wrong logits"
    compile((tmp_path / "modeling_head.py").read_text(), "modeling_head.py", "exec")
    np.testing.assert_equal(read(tmp_path).weights, read(source).weights)


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("config.json", {"model_type": "deberta-v2"}, "type deberta-v2, which offenselab cannot"),
        ("config.json", {"position_embedding_type": "relative_key"}, "position_embedding_type"),
        ("config.json", {"is_decoder": True}, "sets is_decoder"),
        ("config.json", {"hidden_act": "mish"}, "hidden_act .*mish"),
        ("config.json", {"hidden_dropout_prob": None}, "not of its usual type"),
        ("config.json", {"vocab_size": 20}, "has room for 20"),
        ("tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"}, "needs BertJap"),
        ("tokenizer.json", {"model": 3}, "no tokenizer that can be read"),
        ("tokenizer.json", None, "has no tokenizer"),
        ("model.safetensors", None, "no model.safetensors or pytorch_model.bin"),
    ],
)
def test_what_cannot_be_built_is_named(folders, tmp_path, file, changes, message):
    path = shutil.copytree(folders / TAGGER, tmp_path / "copy") / file
    edit(path, **changes) if changes else path.unlink()
    with pytest.raises(UserError, match=message):
        read(path.parent)


def test_a_file_is_not_looked_for_on_the_hub(folders, monkeypatch):
    monkeypatch.chdir(folders / TAGGER)
    with pytest.raises(UserError, match=r"is a file\. Pass the folder"):
        read("model.safetensors")


def test_a_missing_shard_is_named(folders, tmp_path):
    folder = shutil.copytree(folders / "sharded_electra_with_accents", tmp_path / "copy")
    shard = min(folder.glob("*.safetensors"))
    shard.unlink()
    with pytest.raises(UserError, match=f"has no {shard.name}"):
        read(folder)


@pytest.mark.parametrize("name", ["pickled_distilbert", "roberta_of_2019"])
def test_a_half_copied_pickle_is_named(folders, tmp_path, name):
    path = shutil.copytree(folders / name, tmp_path / "copy") / "pytorch_model.bin"
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(UserError, match=r"pytorch_model\.bin is damaged"):
        read(path.parent)


def test_a_pickle_runs_nothing(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with zipfile.ZipFile(tmp_path / "pytorch_model.bin", "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({"weight": MakesAFolder()}))
    with pytest.raises(UserError, match="mkdir, which was not run"):
        read_tensors(tmp_path / "pytorch_model.bin")
    assert not (tmp_path / "made").exists()


def test_a_model_that_only_names_an_architecture_needs_weights_of_it(folders):
    with pytest.raises(UserError, match="--model=electra has no weights"):
        families.load_pretrained(MODELS["electra"], None)
    with pytest.raises(UserError, match="is for --model=bert"):
        families.load_pretrained(MODELS["electra"], str(folders / TAGGER))


def test_a_presets_name_or_hub_id_is_that_preset():
    assert families.model_for("minilm_l6", "") == "minilm_l6"
    assert families.model_for("FacebookAI/roberta-base@abc", "") == "roberta_base"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["tiny_albert", "tiny_bert", "tiny_roberta", "moderation"])
def test_the_written_tokenizer_gives_our_ids(request, tmp_path, source):
    is_ready = source == "moderation"
    if is_ready:
        ours = load_tokenizer(require_folder(Path(source)))
    else:
        ours = read(request.getfixturevalue(source)).tokenizer
    posts = [post.text for post in load_task("demo").dev]
    posts += ["In 2015, Zoë", "ПРИВЕТ 你好 ❤️ ﬁne", " two  spaces ", ""]
    posts += ["a <pad> <user> x<unk>"] * (source == "tiny_albert")
    written = write_tokenizer(tmp_path, ours, 128, lower_case=is_ready)
    assert (written.cls_id, written.sep_id) == (ours.cls_id, ours.sep_id)
    assert written.encode(posts) == ours.encode([p.lower() for p in posts] if is_ready else posts)
