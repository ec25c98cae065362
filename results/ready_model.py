"""Makes the ready model of its two runs, and measures it: python -m results.ready_model FIRST RUN

Without them, it only writes the model's card again, from the figures that are kept here.
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import jinja2
import numpy as np

import offenselab_lite
from offenselab.cli.entry import guarded
from offenselab.data import load_hatecheck, load_task
from offenselab.data.disguises import DISGUISES
from offenselab.data.moderation.table import CORPORA
from offenselab.evaluation import audits
from offenselab.experiment.reloading import reload_dev
from offenselab.experiment.rescoring import evaluate
from offenselab.export import export_model
from offenselab.models.catalog import MODELS
from offenselab.models.stored_weights import WEIGHTS_FILE
from offenselab.runs.folder import RunFolder
from offenselab_lite import manifests, store
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.decisions import rule_of
from offenselab_lite.files import read_json, sha256, staged, write_json, write_text
from offenselab_lite.model import Model
from results.keep import keep
from results.tables import FOLDER, HATECHECK_FILE, READY

SHIPPED = Path(offenselab_lite.__file__).with_name(manifests.READY_MODEL)
CARD = SHIPPED / "README.md"

_POSTS_TO_DISGUISE = 100  # Of each kind and corpus.
_LONGEST_TO_DISGUISE = 200
_FILLER_POSTS = 4


def joined(first: Path, run: Path, folder: Path) -> Path:
    """RUN's model with FIRST's `toxic`, which dev prefers. The two have the same encoder."""
    earlier, later = (manifests.require_folder(each) for each in (first, run))
    model = shutil.copytree(later, folder / "model")
    old, new = (read_arrays(each / WEIGHTS_FILE) for each in (earlier, later))
    for name in ("head/output/kernel", "head/output/bias"):
        new[name] = np.concatenate([old[name][..., :1], new[name][..., 1:]], axis=-1)
    write_arrays(model / WEIGHTS_FILE, new)
    source, manifest = (read_json(each / manifests.MANIFEST_FILE) for each in (earlier, later))
    for part, key in (("rule", "offsets"), ("inner", "scales"), ("inner", "biases")):
        manifest["predictor"][part][key][0] = source["predictor"][part][key][0]
    manifest["files"][WEIGHTS_FILE] = sha256(model / WEIGHTS_FILE)
    write_json(model / manifests.MANIFEST_FILE, manifests.sealed(manifest))
    return model


def ship(export: Path) -> None:
    """The model's own files, without the script that an export carries."""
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

    def surrounded(post: str, random: Random) -> str:
        around = random.sample(fillers, _FILLER_POSTS)
        around.insert(random.randint(0, _FILLER_POSTS), post)
        return "\n\n".join(around)

    fillers = [text for text in fillers if 150 <= len(text) <= 400]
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
        for name, change in {**DISGUISES, "inside a long post": surrounded}.items()
    }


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
    return environment.from_string((FOLDER / "ready_model.md.jinja").read_text("utf-8")).render(
        **figures,
        about=manifest,
        corpora=CORPORA,
        base=MODELS[manifest["model"]].preset,
        thresholds=dict(zip(predictor.labels.names, thresholds, strict=True)),
    )


def main(runs: list[Path]) -> None:
    if runs:
        first, run = runs
        with tempfile.TemporaryDirectory() as scratch:
            model, export = joined(first, run, Path(scratch)), Path(scratch, "export")
            dev = reload_dev(RunFolder(run), None)
            export_model(
                model, export, overwrite=False, export_format="onnx", dev_posts=lambda: dev
            )
            ship(export)
        measure()
    write_text(CARD, card())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="*")
    guarded(lambda: main(parser.parse_args().runs))
