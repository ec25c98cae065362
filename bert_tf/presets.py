"""RoBERTa, as a family of models."""

from bert_tf.roberta import load_pretrained, load_tokenizer
from core_tf.credit import Credit
from core_tf.family import EncoderFamily, Preset
from offenselab_lite.tokenizers.hub_pieces import HubTokenizer

FAMILY = EncoderFamily(
    name="roberta",
    title="A RoBERTa encoder",
    presets={
        "distilroberta": Preset(
            "DistilRoBERTa", Credit("DistilRoBERTa", "Sanh et al. 2019", "Apache-2.0")
        ),
        "roberta_base": Preset("RoBERTa base", Credit("RoBERTa", "Liu et al. 2019", "MIT")),
        "xlm_roberta_base": Preset(
            "XLM-RoBERTa base", Credit("XLM-RoBERTa", "Conneau et al. 2020", "MIT")
        ),
    },
    tokenizer=HubTokenizer,
    load_pretrained=load_pretrained,
    load_tokenizer=load_tokenizer,
    sparse_embeddings=True,
)
