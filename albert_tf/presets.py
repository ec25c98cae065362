"""The published ALBERT encoders that `--model` and `from_preset` know by name."""

from bert_tf.pretrained import readers
from core_tf.credit import Credit
from core_tf.family import EncoderFamily, Preset

_CREDIT = Credit("ALBERT", "Google", "Apache-2.0")

ALBERT = EncoderFamily(
    name="albert",
    title="ALBERT",
    presets={
        "albert_base": Preset("ALBERT v2 base", _CREDIT, "albert/albert-base-v2"),
        "albert_large": Preset("ALBERT v2 large", _CREDIT, "albert/albert-large-v2"),
        "albert_xlarge": Preset("ALBERT v2 xlarge", _CREDIT, "albert/albert-xlarge-v2"),
    },
    network="albert_tf:AlbertClassifier",
    **readers("albert"),
)
FAMILIES = (ALBERT,)

load_pretrained = ALBERT.load_pretrained
load_tokenizer = ALBERT.load_tokenizer
load_encoder = ALBERT.load_encoder
