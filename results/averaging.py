"""The ready model's last step: a mean of two runs' weights, calibrated again on dev."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from offenselab.data import Example
from offenselab.evaluation.calibration import fit_each_label
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored, score
from offenselab.models import loading
from offenselab.models.stored_weights import WEIGHTS_FILE
from offenselab_lite import manifests
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.decisions import without_rule
from offenselab_lite.files import read_json, sha256, write_json
from offenselab_lite.predictor import Calibrated

# On dev, the first run is better on DynaHate, and the second on harmless posts about groups.
_SHARE_OF_THE_SECOND = 0.7
_ABOUT_GROUPS = ("toxic", "identity_hate")


def write_averaged(first: Path, second: Path, dev: Sequence[Example], model: Path) -> None:
    """`second` went on from `first`, so the weights between the two are a model too."""
    shutil.copytree(manifests.require_folder(second), model)
    old, new = (
        read_arrays(manifests.require_folder(run) / WEIGHTS_FILE) for run in (first, second)
    )
    means = {name: old[name] + _SHARE_OF_THE_SECOND * (new[name] - old[name]) for name in new}
    write_arrays(model / WEIGHTS_FILE, means)
    manifest = read_json(model / manifests.MANIFEST_FILE)
    manifest["files"][WEIGHTS_FILE] = sha256(model / WEIGHTS_FILE)
    write_json(model / manifests.MANIFEST_FILE, manifests.sealed(manifest))

    calibrated = without_rule(loading.load(model)[0])
    assert isinstance(calibrated, Calibrated)
    raw = score(calibrated.inner, dev, "Scoring dev")
    scales, biases = fit_each_label(raw)
    adjusted = Calibrated(calibrated.inner, scales, biases).adjust(raw.probabilities)
    manifest["predictor"]["inner"] |= {"scales": scales, "biases": biases}
    manifest["predictor"]["rule"]["offsets"] = cautious_offsets(raw.with_probabilities(adjusted))
    write_json(model / manifests.MANIFEST_FILE, manifests.sealed(manifest))


def cautious_offsets(dev: Scored) -> list[float]:
    """Those of the best F1, but a label that a group's name can set off must be likelier than not.

    On dev, that spares a third of `identity_hate`'s false alarms. More would cost much recall.
    """
    offsets = zip(dev.labels.names, choose_offsets(dev, calibrated=True), strict=True)
    return [min(offset, 0.0) if name in _ABOUT_GROUPS else offset for name, offset in offsets]
