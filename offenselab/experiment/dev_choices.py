"""What is chosen on the dev set once a model is trained: calibration, a blend, the decisions."""

import dataclasses
from typing import NamedTuple

from offenselab.console import log
from offenselab.evaluation.calibration import fit_each_label, fit_logits
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored, score
from offenselab.training.job import Job
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.pairs import Blended
from offenselab_lite.predictor import Calibrated, Predictor, Shifted


class OnDev(NamedTuple):
    """A predictor with its answers on dev, so that wrapping it never means scoring again."""

    predictor: Predictor
    dev: Scored


def finish(predictor: Predictor, job: Job) -> OnDev:
    """Wraps a freshly trained predictor as the job's recipe says."""
    recipe = job.recipe
    model = OnDev(predictor, score(predictor, job.data.dev, "Scoring dev"))
    blends = "blend_linear" in recipe.dev_uses
    if not (recipe.calibrate or blends):
        return _shifted(model) if recipe.decision_offsets else model

    def with_offsets(each: OnDev) -> OnDev:
        offsets = choose_offsets(each.dev, calibrated=True) if recipe.decision_offsets else ()
        return ruled(each, DecisionRule(offsets))

    model = with_offsets(calibrated(model))
    if blends:
        from offenselab.training import linear  # Importing scikit-learn would slow --help down.

        helper = linear.train_tuned(job.data, job.summary, job.seed, recipe.preprocessing)
        model = with_offsets(_blended(model, OnDev(helper, score(helper, job.data.dev, "Scoring"))))
    return model


def calibrated(model: OnDev) -> OnDev:
    if model.dev.labels.multi_label:
        predictor = Calibrated(model.predictor, *fit_each_label(model.dev))
    else:
        (scale,), biases = fit_logits([model.dev])
        predictor = Calibrated(model.predictor, scale, biases)
    return OnDev(predictor, model.dev.with_probabilities(predictor.adjust(model.dev.probabilities)))


def ruled(model: OnDev, rule: DecisionRule) -> OnDev:
    decided = rule.decide(model.dev.probabilities, model.dev.labels)
    return OnDev(Ruled(model.predictor, rule), dataclasses.replace(model.dev, decided=decided))


def _blended(network: OnDev, helper: OnDev) -> OnDev:
    helper = calibrated(helper)  # On one scale, the two weights can be compared.
    weights, biases = fit_logits([network.dev, helper.dev])
    log.info(f"In the blend, the SVM has {weights[1] / sum(weights):.0%} of the say.")
    predictor = Blended(network.predictor, helper.predictor, weights, biases)
    blend = predictor.blend(network.dev.probabilities, helper.dev.probabilities)
    return OnDev(predictor, network.dev.with_probabilities(blend))


def _shifted(model: OnDev) -> OnDev:
    """Probabilities that are not calibrated may as well hold the offsets."""
    predictor = Shifted(model.predictor, choose_offsets(model.dev))
    return OnDev(predictor, model.dev.with_probabilities(predictor.adjust(model.dev.probabilities)))
