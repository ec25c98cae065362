"""The loss for masked words is that of `transformers`, from a checkpoint's own head."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from offenselab.training.batches import Batch
from offenselab.training.masking import HeldOutLoss, MaskedWordModel
from offenselab_lite.errors import UnavailableError
from tests.encoders.reading import read

pytestmark = pytest.mark.trains


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    """What `transformers` wrote, by make_masked.py."""
    root = tmp_path_factory.mktemp("masked")
    shutil.unpack_archive(Path(__file__).with_name("masked.tar.xz"), root, filter="data")
    return root


def assert_same_loss(encoder, masked, name):
    expected = json.loads((masked / "expected.json").read_bytes())[name]
    assert encoder.tokenizer.mask_id == expected["mask_id"]
    targets = np.array(expected["targets"], np.float32)
    weights = np.full(len(targets), len(targets) / (targets >= 0).sum())
    batch = Batch(expected["posts"], targets, weights)
    loss = HeldOutLoss(MaskedWordModel(encoder), batch, tokens_per_pass=16)()
    assert loss == pytest.approx(expected["loss"], abs=1e-4)


@pytest.mark.parametrize(
    "name", ["albert", "bert", "untied_bert", "distilbert", "electra", "roberta"]
)
def test_a_tiny_encoder(masked, name):
    assert_same_loss(read(masked / name), masked, name)


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "albert/albert-base-v2",
        "distilbert/distilbert-base-uncased",
        "distilbert/distilroberta-base",
    ],
)
def test_published_weights(masked, name):
    try:
        encoder = read(name)
    except UnavailableError as error:
        pytest.skip(str(error))
    assert_same_loss(encoder, masked, name)
