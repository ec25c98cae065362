"""Every precision on the published weights, whose activations pass 100."""

import numpy as np
import pytest

from core_tf import weights
from core_tf.classifier import EncoderClassifier, HeadConfig
from core_tf.network import Dropout
from core_tf.packing import pack
from core_tf.runtime import tf
from offenselab_lite.tokenizers import framed


@pytest.mark.real
@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16], ids=["float16", "bfloat16"])
def test_logits_stay_close_and_gradients_finite(albert_base, dtype):
    network = EncoderClassifier(albert_base.config, HeadConfig(3), blank=True)
    tokenizer = albert_base.tokenizer
    weights.assign(network.encoder_variables, albert_base.weights, "the hub")
    batch = pack([framed(ids, tokenizer, 16) for ids in tokenizer.encode(["you, a clown."])])
    with tf.GradientTape() as tape:
        logits = network.logits(batch, Dropout(), dtype)
    np.testing.assert_allclose(logits, network.logits(batch, Dropout()), atol=0.1)
    for gradient in tape.gradient(logits, list(network.named_trainable.values())):
        assert np.isfinite(tf.convert_to_tensor(gradient)).all()
