import math
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from bert_tf.pretrained import read_settings
from core_tf.config import EncoderConfig
from core_tf.weights import layout
from ernie_tf import load_pretrained, load_tokenizer
from offenselab_lite.errors import UserError

QUERY = "ernie.encoder.layer.1.attention.self.query.weight"


def rewrite(folder, change):
    path = folder / "model.safetensors"
    save_file(change(load_file(path)), path)
    return folder


def test_every_way_to_name_baidus_weights_gives_the_same(fixtures, release, assert_same):
    expected = load_pretrained(fixtures / "release.tar.gz")
    assert (expected.config.type_vocab_size, expected.config.layer_norm_epsilon) == (4, 1e-5)
    nested = shutil.make_archive(release.parent / "nested", "tar", release.parent, release.name)
    pdparams = fixtures / "baidu" / "saved_weights.pdparams"
    for source in (release, str(release), release / "params", nested, pdparams.parent, pdparams):
        assert_same(load_pretrained(source), expected)
        assert load_tokenizer(source).fingerprint == expected.tokenizer.fingerprint


def test_a_relative_path_is_not_taken_for_a_hub_id(release, monkeypatch, assert_same):
    monkeypatch.chdir(release)
    for source in (".", "params", "../release"):
        assert_same(load_pretrained(source), load_pretrained(release))


def test_training_state_beside_the_weights_is_left_unread(release, fixtures, assert_same):
    for name in ("@LR_DECAY_COUNTER@", "pooled_fc.w_0_moment1_0", "cls_out_w", "._pooled_fc.w_0"):
        (release / "params" / name).write_bytes(b"not a tensor of floats")
    assert_same(load_pretrained(release), load_pretrained(fixtures / "baidu"))


@pytest.mark.parametrize("prefix", ["", "bert.", "ernie."])
@pytest.mark.parametrize(("scale", "shift"), [("weight", "bias"), ("gamma", "beta")])
def test_the_hubs_prefixes_and_norm_names(fixtures, copy_of, assert_same, prefix, scale, shift):
    def rename(name):
        name = name.replace("Norm.weight", f"Norm.{scale}").replace("Norm.bias", f"Norm.{shift}")
        return name.replace("ernie.", prefix)

    def change(tensors):
        tensors["ernie.embeddings.position_ids"] = np.arange(12)
        return {rename(name): tensor for name, tensor in tensors.items()}

    folder = rewrite(copy_of("transformers"), change)
    assert_same(load_pretrained(folder), load_pretrained(fixtures / "transformers"))


@pytest.mark.parametrize(
    ("name", "changes", "epsilon"),
    [
        ("transformers", {"layer_norm_eps": None}, 1e-5),
        ("transformers", {"layer_norm_eps": None, "model_type": "bert"}, 1e-12),
        ("transformers", {"layer_norm_eps": 1e-7}, 1e-7),
        ("baidu", {"layer_norm_eps": 1e-12}, 1e-5),
    ],
)
def test_the_epsilon(copy_of, name, changes, epsilon):
    assert load_pretrained(copy_of(name, **changes)).config.layer_norm_epsilon == epsilon


@pytest.mark.parametrize("changes", [{"sent_type_vocab_size": None}, {"type_vocab_size": 2}])
def test_the_segment_count_is_baidus_or_else_the_tables(copy_of, changes):
    assert load_pretrained(copy_of("baidu", **changes)).config.type_vocab_size == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "albert"}, "type albert, not ernie or bert"),
        ({"model_type": None, "num_hidden_groups": 1}, "type albert, not ernie or bert"),
        ({"use_task_id": True}, "task embedding"),
        ({"hidden_size": None}, "lacks the setting 'hidden_size'"),
        ({"vocab_size": 20}, "has 32 pieces"),
        ({"type_vocab_size": 2}, r"token_type_embeddings.weight .* shape \(4, 16\)"),
        ({"num_hidden_layers": 1}, r"unknown: ernie.encoder.layer.1"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(copy_of, changes, message):
    with pytest.raises(UserError, match=message):
        load_pretrained(copy_of("transformers", **changes))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda found: {k: v for k, v in found.items() if k != QUERY}, f"lacks: {QUERY}"),
        (lambda found: found | {"ernie.adapter": found[QUERY]}, "unknown: ernie.adapter"),
        (lambda found: found | {QUERY: found[QUERY][:8]}, rf"{QUERY} .* shape \(8, 16\)"),
        (lambda found: found | {QUERY: np.int8(found[QUERY])}, f"{QUERY} .* is int8"),
        (lambda found: {"conv.weight": found[QUERY]}, "no encoder.*conv.weight"),
    ],
)
def test_a_tensor_that_does_not_fit_is_named(copy_of, change, message):
    with pytest.raises(UserError, match=message):
        load_pretrained(rewrite(copy_of("transformers"), change))


def test_an_error_inside_an_archive_names_the_archive(release):
    (release / "params" / "pooled_fc.b_0").rename(release / "params" / "stray")
    archive = shutil.make_archive(release, "gztar", release)
    with pytest.raises(UserError, match=r"release.tar.gz/params .* pooled_fc.b_0; .* stray"):
        load_pretrained(archive)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ernie_config.json", "has no config.json or ernie_config.json"),
        ("vocab.txt", "vocab.txt is missing"),
        ("saved_weights.pdparams", "has no model.safetensors, params/ or .pdparams"),
    ],
)
def test_a_missing_file_is_named(copy_of, name, message):
    folder = copy_of("baidu")
    (folder / name).unlink()
    with pytest.raises(UserError, match=message):
        load_pretrained(folder)


def test_unclear_sources_are_refused(copy_of):
    folder = copy_of("baidu")
    shutil.copy(folder / "saved_weights.pdparams", folder / "other.pdparams")
    for source, message in [
        (folder, "Pass one of: other.pdparams, saved_weights.pdparams"),
        (folder / "vocab.txt", "no kind of checkpoint"),
        ("weights/absent.pdparams", "does not exist"),
        ("./absent", "does not exist"),
    ]:
        with pytest.raises(UserError, match=message):
            load_pretrained(source)


@pytest.mark.real
@pytest.mark.parametrize(("size", "millions"), [("base", 109), ("large", 335)])
def test_baidus_published_configs(real_data_dir, size, millions):
    path = real_data_dir / "ernie" / f"{size}_config.json"
    if not path.is_file():
        pytest.skip("the data folder has no copy of ERNIE's configs")
    config = EncoderConfig.from_published(read_settings(path), path)
    assert (config.type_vocab_size, config.activation) == (4, "gelu")
    assert sum(map(math.prod, layout(config).values())) // 10**6 == millions
