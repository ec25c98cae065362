"""Makes the ready model of its two runs, and measures it: python -m results.ready_model FIRST RUN

Without them, it only writes the model's card again, from the figures that are kept here.
"""

import argparse
import functools
import shutil
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import jinja2
import numpy as np

import offenselab_lite
from offenselab.cli.entry import guarded
from offenselab.data import Example, load_hatecheck, load_task
from offenselab.data.disguises import DISGUISES, Disguise
from offenselab.data.moderation.table import CORPORA
from offenselab.evaluation import audits
from offenselab.experiment.reloading import reload_dev
from offenselab.export import export_model
from offenselab.models.catalog import MODELS
from offenselab.operations.rescoring import evaluate
from offenselab.runs.folder import RunFolder
from offenselab_lite import manifests, store
from offenselab_lite.decisions import rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, staged, write_json, write_text
from offenselab_lite.model import Model
from results.averaging import write_averaged
from results.keep import keep
from results.tables import FOLDER, HATECHECK_FILE, READY

SHIPPED = Path(offenselab_lite.__file__).with_name(manifests.READY_MODEL)
CARD = SHIPPED / "README.md"

_EVERY_NTH_DEV_POST = 3  # Enough to choose the precision by.
_POSTS_TO_DISGUISE = 100  # Of each kind and corpus.
_LONGEST_TO_DISGUISE = 200
_FILLER_POSTS = 4


def ship(model: Path, dev: list[Example], export: Path) -> None:
    """The model's own files, without the script that an export carries."""
    export_model(model, export, overwrite=False, export_format="onnx", dev_posts=lambda: dev)
    with manifests.opened(export) as manifest, staged(SHIPPED) as scratch:
        scratch.mkdir()
        for name in manifest["files"]:
            shutil.copyfile(export / name, scratch / name)
        del manifest["contents"]
        write_json(scratch / manifests.EXPORT_FILE, manifest)


def measure() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        evaluate(SHIPPED, output_dir=Path(scratch))
        keep(Path(scratch), READY)
    predictor, suite = store.load(SHIPPED)[0], load_hatecheck()
    by_any = audits.score_hatecheck(predictor, suite, predictor.labels.names)
    write_json(
        READY / HATECHECK_FILE, audits.score_hatecheck(predictor, suite) | {"any_label": by_any}
    )
    write_json(READY / "disguises.json", _steadiness(Model(predictor)))


def _steadiness(model: Model) -> dict[str, dict[str, float]]:
    """Of short test posts that it gets right, the share that stays right under each change."""
    random, right = Random(0), dict[str, list[str]](toxic=[], harmless=[])
    fillers = [
        p.text for p in load_task("jigsaw2018", test_only=True).test if not any(p.target[:6])
    ]
    for corpus, label in (("jigsaw2018", 0), ("dynahate", 5)):
        posts = [
            p for p in load_task(corpus, test_only=True).test if len(p.text) <= _LONGEST_TO_DISGUISE
        ]
        for kind, wanted in (("toxic", True), ("harmless", False)):
            texts = random.sample(
                [p.text for p in posts if p.target[label] == wanted], 2 * _POSTS_TO_DISGUISE
            )
            answers = zip(texts, model.predict(texts), strict=True)
            right[kind] += [text for text, given in answers if bool(given) == wanted][
                :_POSTS_TO_DISGUISE
            ]

    fillers = [text for text in fillers if 150 <= len(text) <= 400]
    passed = [
        text for text, given in zip(fillers, model.predict(fillers), strict=True) if not given
    ]
    changes: dict[str, Disguise] = {
        **DISGUISES,
        "inside a long post": functools.partial(_surrounded, fillers),
        "inside a long post of comments that it passes": functools.partial(_surrounded, passed),
        "inside one long paragraph of such comments": functools.partial(
            _surrounded, [" ".join(text.split()) for text in passed], separator=" "
        ),
    }
    return {
        name: {
            kind: float(
                np.mean(
                    [
                        bool(given) == (kind == "toxic")
                        for given in model.predict(change(p, random) for p in posts)
                    ]
                )
            )
            for kind, posts in right.items()
        }
        for name, change in changes.items()
    }


def _surrounded(fillers: list[str], post: str, random: Random, separator: str = "\n\n") -> str:
    around = random.sample(fillers, _FILLER_POSTS)
    around.insert(random.randint(0, _FILLER_POSTS), post)
    return separator.join(around)


def card() -> str:
    predictor, manifest = store.load(SHIPPED)
    figures: dict[str, Any] = {
        name: read_json(READY / f"{name}.json") for name in ("metrics", "hatecheck", "disguises")
    }
    thresholds = 1 / (1 + np.exp(rule_of(predictor).offsets))
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["score"] = lambda value: "" if value is None else f"{value:.3f}"
    environment.filters["share"] = "{:.0%}".format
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


def main(runs: list[Path]) -> None:
    if len(runs) not in (0, 2):
        raise UserError("Pass the two runs to average, or none to write the card alone.")
    if runs:
        first, second = runs
        dev = reload_dev(RunFolder(second), None)
        with tempfile.TemporaryDirectory() as scratch:
            write_averaged(first, second, dev, Path(scratch, "model"))
            ship(Path(scratch, "model"), dev[::_EVERY_NTH_DEV_POST], Path(scratch, "export"))
        measure()
    write_text(CARD, card())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="*")
    guarded(lambda: main(parser.parse_args().runs))
