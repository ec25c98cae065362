"""The baselines, as two families of models."""

from core_tf.credit import Credit
from core_tf.family import Family, NetworkFamily, Preset

LINEAR_FAMILY = Family(
    name="linear",
    title="A linear model",
    presets={
        "svm": Preset("linear SVM"),
        "lr": Preset("logistic regression"),
        "nb": Preset("naive Bayes"),
    },
    architecture="linear",
)

CNN_FAMILY = NetworkFamily(
    name="cnn",
    title="Kim's CNN",
    presets={
        "kim_cnn": Preset(
            "Kim's two-channel CNN", Credit("GloVe", "Pennington et al. 2014", "PDDL")
        )
    },
    architecture="cnn",
    network="baselines:KimCNN",
)
