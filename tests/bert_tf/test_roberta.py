import dataclasses
import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file

import bert_tf
import offenselab
from bert_tf.presets import ROBERTA
from offenselab.export.writing import export_model
from offenselab.models.catalog import FAMILIES
from offenselab_lite.errors import UserError
from tests.plans import plan_of, run

WORDS = "word_embeddings/embeddings"


def test_positions_count_from_2_and_padding_is_1(tiny_roberta):
    pretrained = bert_tf.load_pretrained(tiny_roberta)
    stored = load_file(tiny_roberta / "model.safetensors")
    np.testing.assert_array_equal(
        pretrained.weights["position_embedding/embeddings"],
        stored["roberta.embeddings.position_embeddings.weight"][2:],
    )
    tokenizer = pretrained.tokenizer
    assert (tokenizer.cls_id, tokenizer.pad_id, tokenizer.sep_id) == (0, 1, 2)


def test_a_control_token_in_a_post_is_text(tiny_roberta):
    tokenizer = pickle.loads(pickle.dumps(bert_tf.load_tokenizer(tiny_roberta)))
    [ids] = tokenizer.encode(["a </s> b <s><pad>"])
    assert len(ids) > 5
    assert not {0, 1, 2}.intersection(ids)


def test_another_kind_of_model_is_named(tiny_bert):
    with pytest.raises(UserError, match="type bert, not roberta"):
        ROBERTA.load_pretrained(tiny_bert)


@pytest.mark.slow
def test_sparse_updates_train_what_dense_ones_do(tiny_roberta, tmp_path, monkeypatch):
    settings = {"init_checkpoint": str(tiny_roberta), "train_step": 4, "learning_rate": 1e-3}
    settings |= {"max_seq_length": 64}
    settings |= {"optimizer": "adam", "early_stopping": False, "decision_offsets": False}
    plan = plan_of("demo", "roberta_base", overrides=settings, max_train_examples=30)
    run(plan, tmp_path / "sparse", eval_tasks=[])
    monkeypatch.setitem(FAMILIES, "roberta", dataclasses.replace(ROBERTA, sparse_embeddings=False))
    run(plan, tmp_path / "dense", eval_tasks=[])

    dense, sparse = (
        load_file(tmp_path / n / "model/weights.safetensors") for n in ("dense", "sparse")
    )
    is_moved = (sparse[WORDS] != bert_tf.load_pretrained(tiny_roberta).weights[WORDS]).any(axis=1)
    assert 0.1 < is_moved.mean() < 0.9
    np.testing.assert_allclose(sparse[WORDS], dense[WORDS], atol=1e-5)

    export_model(tmp_path / "sparse", tmp_path / "onnx", overwrite=False, export_format="onnx")
    scores = [offenselab.load(tmp_path / n).predict_proba(["you fool"]) for n in ("dense", "onnx")]
    np.testing.assert_allclose(*scores, atol=1e-4)
