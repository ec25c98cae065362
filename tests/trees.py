"""Every kind of tree that predictors form, around small networks."""

import dataclasses

import numpy as np

from baselines import CnnConfig, KimCNN
from offenselab.data import load_task
from offenselab.models import loading
from offenselab.models.neural import NetworkPredictor
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.labels import LabelScheme
from offenselab_lite.pairs import Blended, Cascade
from offenselab_lite.predictor import Averaged, Calibrated, Cleaned, Grouped, Grouping, Shifted
from offenselab_lite.tokenizers import load_tokenizer
from tests import networks

LENGTH = 24
SCALE, BIASES, OFFSETS = 0.7, (0.3, -0.2, 0.1), (0.5, 0.0, -0.4)
POSTS = [
    "",
    "   ",
    "@USER",
    "so good 😂😂 👍🏽 🏳️‍🌈 &#128514; &amp;amp;",
    "#StopTheNoise #thisisnotfine #привет #Vote2020",
    "it’s “fine”, you id*ot [SEP] https://example.com/a\nnext line \ud83d",
    "the weather is nice today and we went out " * 30 + "you are an idiot",
    "@USER",
    *(example.text for example in list(load_task("demo").dev)[:30]),
]


def build_trees(stored):
    """Those without a linear part come first."""
    linear, _ = loading.load(stored / "svm")
    labels = linear.labels

    def predictor(family, run, network, long_posts, labels=labels):
        tokenizer = load_tokenizer(stored / run / "model")
        return NetworkPredictor(labels, family, tokenizer, network, LENGTH, long_posts)

    def encoder(config, **head):
        return networks.classifier(
            dataclasses.replace(config, vocab_size=2000, num_layers=2), **head
        )

    albert = predictor("albert", "albert_base", encoder(networks.ALBERT), "windows")
    any_of = LabelScheme(("a", "b", "c"), multi_label=True)
    bert = predictor(
        "ernie", "bert_base", encoder(networks.ERNIE, reads="projection"), "windows", any_of
    )
    cnn = predictor("cnn", "kim_cnn", KimCNN(CnnConfig(500, 8, 3)), "truncate")
    calibrated = Calibrated(Cleaned(cnn, "tuned"), SCALE, BIASES)
    blended = Blended(calibrated, linear, (0.8, 0.5), (0.1, 0.0, -0.1))
    rule = DecisionRule(OFFSETS, {"hateful": 0.3})
    cutoff = float(np.median(rule.margins(linear.predict_proba(POSTS), labels))) + 1e-3
    two_of_three = Grouping(LabelScheme(("hate", "offence")), ("hate", "offence", None))
    return {
        "albert": Shifted(Calibrated(Cleaned(albert, "bulukin"), SCALE, BIASES), OFFSETS),
        "bert": Ruled(Calibrated(Cleaned(bert, "singh"), SCALE, BIASES), DecisionRule(OFFSETS)),
        "cascade": Ruled(Cascade(blended, linear, rule, cutoff), rule),
        "grouped": Calibrated(Grouped(blended, two_of_three), SCALE, BIASES[:2]),
        "ensemble": Averaged((Cleaned(cnn, "none"), linear, Ruled(blended, rule))),
    }
