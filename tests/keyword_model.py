"""A model in 15 languages that gives a post each label whose name is a word of it."""

import numpy as np

from offenselab_lite.decisions import DecisionRule, Policy, Ruled
from offenselab_lite.labels import LabelScheme
from offenselab_lite.model import Model

LANGUAGES = "en es pt fr de it nl pl ru tr ar hi id zh ko".split()  # noqa: SIM905
JAPANESE = "今日はとてもいい天気ですね"


class Keywords:
    labels = LabelScheme(("toxic", "threat", "self_harm", "spam"), multi_label=True)

    def predict_proba(self, texts):
        found = [[name in text.split() for name in self.labels.names] for text in texts]
        return np.where(found, 0.95, 0.05).reshape(len(texts), len(self.labels.names))


def keyword_model():
    rule = DecisionRule(policy=Policy(("toxic", "threat", "self_harm"), 0.5, 0.9))
    return Model(Ruled(Keywords(), rule), {"languages": LANGUAGES})
