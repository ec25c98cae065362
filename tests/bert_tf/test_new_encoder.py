"""A new type of encoder is one row, and a published one of any type is one preset."""

import shutil
import subprocess
import sys

from bert_tf.presets import ANY_ENCODER
from core_tf.family import Preset
from offenselab.models import families
from offenselab.models.catalog import ModelSpec
from offenselab_lite.files import read_json, write_json

WITH_A_NEW_ROW = """
import dataclasses, sys
from core_tf.architectures import ARCHITECTURES

ARCHITECTURES["new-bert"] = dataclasses.replace(ARCHITECTURES["roberta"], class_name="NewBert")
from offenselab.models import catalog, families

model = catalog.find_model(families.model_for(sys.argv[1], "albert_base"))
print(model.name, families.load_pretrained(model, sys.argv[1]).config.vocab_size)
"""


def test_a_row_is_enough_for_a_checkpoint_of_a_new_type(tiny_roberta, tmp_path):
    config = shutil.copytree(tiny_roberta, tmp_path / "new") / "config.json"
    named = {"model_type": "new-bert", "tokenizer_class": "NewBertTokenizer"}
    write_json(config, read_json(config) | named)
    command = [sys.executable, "-c", WITH_A_NEW_ROW, config.parent]
    assert subprocess.check_output(command, text=True).split() == ["new_bert", "600"]


def test_a_preset_is_enough_for_published_weights(tiny_roberta, monkeypatch):
    monkeypatch.setitem(ANY_ENCODER.presets, "mine", Preset("Mine", hub_id=str(tiny_roberta)))
    model = ModelSpec("mine", ANY_ENCODER.name, "Mine")
    monkeypatch.setitem(families.MODELS, "mine", model)
    assert families.load_pretrained(model, None).config.vocab_size == 600
