"""Fits probabilities to how often they come true on dev, for one model or a blend of two."""

from collections.abc import Sequence

import numpy as np

from offenselab.evaluation.scoring import Scored
from offenselab_lite.predictor import to_logits, to_probabilities

# These normal priors keep a small or separable dev set from giving extreme values.
_LOG_WEIGHT_DEVIATION = 1.0
_BIAS_DEVIATION = 2.0


def fit_logits(devs: Sequence[Scored]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Fits a positive weight for each model's logits and a bias for each label, by log loss.

    For one model, this is temperature scaling with biases, which also undoes class weights.
    """
    from scipy.optimize import minimize

    labels, truth, count = devs[0].labels, devs[0].truth, len(devs)
    known = devs[0].is_known
    logits = np.stack([to_logits(dev.probabilities, labels) for dev in devs])
    centre = np.r_[np.full(count, -np.log(count)), np.zeros(len(labels.names))]
    deviation = np.where(np.arange(len(centre)) < count, _LOG_WEIGHT_DEVIATION, _BIAS_DEVIATION)

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(values[:count])
        pooled = np.tensordot(weights, logits, 1) + values[count:]
        if labels.multi_label:
            normalizers = np.logaddexp(0, pooled) * known
        else:
            normalizers = np.logaddexp.reduce(pooled, axis=1)
        errors = (to_probabilities(pooled, labels) - truth) * known
        distance = (values - centre) / deviation
        loss = normalizers.sum() - pooled[truth].sum() + distance @ distance / 2
        gradient = np.r_[weights * (logits * errors).sum(axis=(1, 2)), errors.sum(axis=0)]
        return loss, gradient + distance / deviation

    bounds = [(-10.0, 10.0)] * len(centre)
    best = minimize(loss_and_gradient, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
    return tuple(np.exp(best[:count]).round(5).tolist()), tuple(best[count:].round(5).tolist())


def fit_each_label(dev: Scored) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Fits a scale and a bias for each independent label, which is Platt's method."""
    fits = [fit_logits([dev.of_label(label)]) for label in range(len(dev.labels.names))]
    return tuple(scale for (scale,), _ in fits), tuple(bias for _, (bias,) in fits)
