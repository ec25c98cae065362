"""The test macro-F1 that Bulukin (2021) and Singh (2020) report."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from offenselab.recipes.theses import SINGH_RATE, SINGH_TASKS, TOXCOM_RATES


class Published(NamedTuple):
    macro_f1: float
    source: str


_BULUKIN_MODELS = ("ernie_base", "ernie_large", "albert_base", "albert_large", "albert_xlarge")
# By the tasks trained on, in order, and the task tested on. The figures are his appendix's. He
# prints F*'s own results for ERNIE large after F* then D, which looks like a slip and is left out.
_BULUKIN: dict[tuple[str, str], tuple[float | None, ...]] = {
    ("davidson", "davidson"): (0.765, 0.753, 0.748, 0.734, 0.731),
    ("davidson", "founta_star"): (0.638, 0.649, 0.645, 0.629, 0.654),
    ("davidson", "solid"): (0.636, 0.630, 0.605, 0.620, 0.642),
    ("founta", "founta"): (0.683, 0.682, 0.667, 0.644, 0.646),
    ("founta_star", "davidson"): (0.593, 0.592, 0.535, 0.530, 0.538),
    ("founta_star", "founta_star"): (0.751, 0.750, 0.743, 0.722, 0.721),
    ("founta_star", "solid"): (0.704, 0.699, 0.689, 0.668, 0.683),
    ("solid", "davidson"): (0.520, 0.534, 0.485, 0.485, 0.489),
    ("solid", "founta_star"): (0.658, 0.642, 0.647, 0.660, 0.666),
    ("solid", "solid"): (0.795, 0.745, 0.708, 0.764, 0.787),
    ("combined", "combined"): (0.754, 0.753, 0.717, 0.729, 0.719),
    ("combined", "davidson"): (0.751, 0.754, 0.670, 0.695, 0.692),
    ("combined", "founta_star"): (0.756, 0.725, 0.734, 0.740, 0.721),
    ("combined", "solid"): (0.739, 0.743, 0.690, 0.703, 0.695),
    ("davidson founta_star", "davidson"): (0.639, 0.630, 0.599, 0.596, 0.564),
    ("davidson founta_star", "founta_star"): (0.759, 0.756, 0.752, 0.735, 0.735),
    ("davidson founta_star", "solid"): (0.726, 0.710, 0.694, 0.689, 0.696),
    ("founta_star davidson", "davidson"): (0.750, None, 0.737, 0.740, 0.738),
    ("founta_star davidson", "founta_star"): (0.660, None, 0.703, 0.662, 0.656),
    ("founta_star davidson", "solid"): (0.652, None, 0.679, 0.656, 0.626),
}
_BULUKIN_SOLID_A = {
    ("lr", "thesis"): 0.755,
    ("svm", "thesis"): 0.835,
    ("albert_base", "thesis"): 0.911,
    ("albert_base", "thesis_resampled"): 0.908,
    ("albert_large", "thesis"): 0.896,
}
_SINGH = {
    ("svm", "thesis"): (0.690, 0.629, 0.483),
    ("kim_cnn", "thesis_raw"): (0.755, 0.673, 0.498),
    ("kim_cnn", "thesis_unweighted"): (0.788, 0.704, 0.519),
    ("kim_cnn", "thesis"): (0.806, 0.735, 0.546),
    ("bert_base", "thesis"): (0.802, 0.743, 0.594),
    ("albert_large", "thesis"): (0.811, 0.756, 0.614),
}
# ALBERT large after Toxcom (his Tables 9 and 11), by source and target rate. He chose the rates on
# the test set. Table 7 has 0.8191 for LA on level A, where the text and Table 11 have 0.8109.
_SINGH_GRIDS = {
    "SA": {
        (2e-5, 2e-5): (0.8082, 0.7544, 0.6170),
        (1e-5, 2e-5): (0.8076, 0.7759, 0.6113),
        (3e-5, 3e-5): (0.8071, 0.7254, 0.6041),
        (2e-5, 3e-5): (0.8055, 0.7320, 0.6087),
        (1e-5, 1.5e-5): (0.8005, 0.7627, 0.6208),
        (1.5e-5, 2e-5): (0.8241, 0.8108, 0.6790),
    },
    "LA": {
        (2e-5, 2e-5): (0.8021, 0.7450, 0.6270),
        (1e-5, 2e-5): (0.8084, 0.7355, 0.6245),
        (3e-5, 3e-5): (0.8082, 0.7196, 0.6102),
        (2e-5, 3e-5): (0.8094, 0.7227, 0.6099),
        (1e-5, 1.5e-5): (0.8089, 0.7254, 0.6208),
        (1.5e-5, 2e-5): (0.8053, 0.7407, 0.6167),
        (0.5e-5, 2e-5): (0.8040, 0.7453, 0.6142),
        (0.25e-5, 2e-5): (0.8109, 0.7714, 0.6361),
        (0.125e-5, 2e-5): (0.8021, 0.7320, 0.6126),
    },
}

_FIGURES: dict[tuple[object, ...], Published] = {
    **{
        (model, "thesis", tuple(trained.split()), tested): Published(figure, "Bulukin (2021)")
        for (trained, tested), figures in _BULUKIN.items()
        for model, figure in zip(_BULUKIN_MODELS, figures, strict=True)
        if figure
    },
    **{
        (*run, ("solid_a",), "solid_a"): Published(figure, "Bulukin (2021)")
        for run, figure in _BULUKIN_SOLID_A.items()
    },
    **{
        (*run, (task,), task): Published(figure, "Singh (2020)")
        for run, figures in _SINGH.items()
        for task, figure in zip(SINGH_TASKS, figures, strict=True)
    },
}


def find_published(
    model: str,
    recipe: str,
    tasks: Sequence[str],
    method: str,
    tested_on: str,
    changes: Mapping[str, Any] | None = None,
) -> Published | None:
    """Returns a thesis's figure for this run. A changed recipe has one only in Singh's grids.

    `tasks` are those trained on, in order, and `method` is "SA", "LA" or "", as in `Plan.method`.
    """
    changes = dict(changes or {})
    changes.pop("bfloat16", None)  # It changes only the rounding, as another device would.
    changes.pop("source_seed", None)
    recipe = "thesis" if recipe == "thesis_code" else recipe  # Two readings of the same runs.
    if not method:
        return None if changes else _FIGURES.get((model, recipe, tuple(tasks), tested_on))
    is_singhs = (model, recipe, *tasks) == ("albert_large", "thesis", "toxcom", tested_on)
    source_rate = changes.pop("source_learning_rate", TOXCOM_RATES[method])
    figures = _SINGH_GRIDS[method].get((source_rate, changes.pop("learning_rate", SINGH_RATE)))
    if is_singhs and tested_on in SINGH_TASKS and figures and not changes:
        return Published(figures[SINGH_TASKS.index(tested_on)], "Singh (2020)")
    return None
