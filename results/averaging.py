"""The ready model's last step: a mean of two runs' weights, calibrated again on dev."""

from collections.abc import Sequence
from pathlib import Path

from offenselab.data import Example
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored, score
from offenselab.experiment.dev_choices import OnDev, calibrated
from offenselab.export.parts import parts_of
from offenselab.models import loading
from offenselab.runs.folder import RunFolder
from offenselab_lite import store
from offenselab_lite.decisions import DecisionRule, Ruled, without_rule
from offenselab_lite.predictor import Calibrated

# On dev, the first run is better on DynaHate, and the second on harmless posts about groups.
_SHARE_OF_THE_SECOND = 0.7
_ABOUT_GROUPS = ("toxic", "identity_hate")


def write_averaged(first: Path, second: Path, dev: Sequence[Example], model: Path) -> None:
    """`second` went on from `first`, so the weights between the two are a model too."""
    earlier, later = (without_rule(loading.load(run)[0]) for run in (first, second))
    old, new = (
        parts_of(each).networks[0].predictor.network.named_variables for each in (earlier, later)
    )
    for name, variable in new.items():
        variable.assign(old[name] + _SHARE_OF_THE_SECOND * (variable - old[name]))
    assert isinstance(later, Calibrated)
    mean = calibrated(OnDev(later.inner, score(later.inner, dev, "Scoring dev")))
    rule = DecisionRule(tuple(cautious_offsets(mean.dev)))
    store.save(Ruled(mean.predictor, rule), model, RunFolder(second).read_record().about)


def cautious_offsets(dev: Scored) -> list[float]:
    """Those of the best F1, but a label that a group's name can set off must be likelier than not.

    On dev, that spares a third of `identity_hate`'s false alarms. More would cost much recall.
    """
    offsets = zip(dev.labels.names, choose_offsets(dev, calibrated=True), strict=True)
    return [min(offset, 0.0) if name in _ABOUT_GROUPS else offset for name, offset in offsets]
