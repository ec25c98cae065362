"""Makes the ready model from its last run, and measures it: python -m results.ready_model RUN

Without a run, it only writes the model's card again, from the figures that are kept here.
"""

import argparse
from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

import jinja2
import numpy as np

import offenselab_lite
from offenselab.cli.entry import guarded
from offenselab.data import load_task
from offenselab.data.examples import unlabelled
from offenselab.data.moderation.learnt_corpora import ready_model_entry
from offenselab.data.moderation.table import CORPORA
from offenselab.data.moderation.written import LANGUAGES
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored, score
from offenselab.experiment.dev_choices import OnDev, calibrated
from offenselab.export.onnx.early_exit import let_posts_exit
from offenselab.export.onnx.precision import choose_precision
from offenselab.models.catalog import MODELS
from offenselab.models.parts import parts_of
from offenselab_lite import manifests, store
from offenselab_lite.decisions import DecisionRule, Ruled, rule_of, without_rule
from offenselab_lite.files import read_json, write_text
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Calibrated, Predictor
from results.ready_figures import measure
from results.tables import FOLDER, READY, READY_FIGURES

SHIPPED = Path(offenselab_lite.__file__).with_name(manifests.READY_MODEL)
CARD = SHIPPED / "README.md"

_EVERY_NTH_DEV_POST = 8  # Enough to choose the precision by.
_WORST_TO_MISS = ("threat", "identity_hate", "self_harm")
_USUAL_GAP = 1 / 3  # At this quantile, the English network adds no false alarms on dev.
_OF_THE_RUNS_FOLDER = ("offenselab", "labels", "predictor", "files", "description_sha256")


def ship(run: Path) -> None:
    """Calibrates in the precision that ships, and then chooses the thresholds and the exit."""
    folder, dev = manifests.require_folder(run), list(load_task("moderation").dev)
    # Without labels, since in a sample one post of a rare label moves macro-F1 more than int8 may.
    sample = unlabelled(dev[::_EVERY_NTH_DEV_POST], len(dev[0].target))
    predictor, precision = choose_precision(folder, sample)
    as_trained = without_rule(predictor)
    assert isinstance(as_trained, Calibrated)
    fitted = calibrated(OnDev(as_trained.inner, score(as_trained.inner, dev, "Scoring dev")))
    model = Ruled(fitted.predictor, DecisionRule(tuple(cautious_offsets(fitted.dev))))
    # The written posts lose the most flags, since they are in all languages and seldom rude.
    written = (post for code in LANGUAGES for post in load_task(f"written_{code}").dev)
    harmful = [post.text for post in written if any(post.target)]
    early_exit = let_posts_exit(model, harmful, (post.text for post in dev))
    model = with_second_opinion(model, [post.text for post in dev])
    with manifests.opened(folder) as manifest:
        about = {key: value for key, value in manifest.items() if key not in _OF_THE_RUNS_FOLDER}
    # Its first run has the same corpora. Named here, it would count as a start of unknown terms.
    about["changes"].pop("init_checkpoint", None)
    about["changes"].pop("teacher", None)  # It is a path on the machine that trained.
    # The last leg's samples of train and dev do not describe the model that ships.
    about["notes"] = [note for note in about["notes"] if "a sample:" not in note]
    about |= ready_model_entry() | {
        "language": LANGUAGES[0],
        "languages": LANGUAGES,
        "quantization": asdict(precision),
        "early_exit": early_exit and asdict(early_exit),
    }
    store.save(model, SHIPPED, about)


def with_second_opinion(model: Ruled, posts: list[str]) -> Ruled:
    """Adds the English network that ships now, with the biases that it shows on these posts."""
    shipped, reader = _reader_in(store.load(SHIPPED)[0]), _reader_in(model)
    assert shipped.english
    _, gaps = shipped.english.disagreements(*reader.read(posts))
    biases = tuple(np.quantile(gaps, _USUAL_GAP, axis=0).round(2).tolist())
    reader = replace(reader, english=replace(shipped.english, biases=biases))
    return replace(model, inner=replace(cast(Calibrated, model.inner), inner=reader))


def _reader_in(model: Predictor) -> ByPassages:
    return next(part for part in parts_of(model).every if isinstance(part, ByPassages))


def cautious_offsets(dev: Scored) -> list[float]:
    """Returns those of the best F1 for the gravest labels. The others must be likelier than not.

    On dev, the best F1 for every label flags nearly half as many harmless posts again.
    """
    offsets = zip(dev.labels.names, choose_offsets(dev, calibrated=True), strict=True)
    return [offset if name in _WORST_TO_MISS else min(offset, 0.0) for name, offset in offsets]


def card() -> str:
    predictor, manifest = store.load(SHIPPED)
    figures = {name: read_json(READY / f"{name}.json") for name in READY_FIGURES}
    thresholds = 1 / (1 + np.exp(rule_of(predictor).offsets))
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["score"] = lambda value: "" if value is None else f"{value:.3f}"
    environment.filters["share"] = "{:.0%}".format
    environment.filters["count"] = "{:,}".format
    environment.filters["one_sided"] = _one_sided
    return environment.from_string((FOLDER / "ready_model.md.jinja").read_text("utf-8")).render(
        **figures,
        about=manifest,
        corpora=CORPORA,
        base=MODELS[manifest["model"]].preset,
        thresholds=dict(zip(predictor.labels.names, thresholds, strict=True)),
    )


def _one_sided(confusion: list[list[int]]) -> str:
    (passed, false_alarms), (missed, caught) = confusion
    if missed + caught:
        return f"{caught:,} of {missed + caught:,} caught"
    return f"false alarms on {false_alarms:,} of {passed + false_alarms:,}"


def main(run: Path | None) -> None:
    if run:
        ship(run)
        measure(SHIPPED)
    write_text(CARD, card())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, nargs="?")
    guarded(lambda: main(parser.parse_args().run))
