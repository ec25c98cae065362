"""Adds tiny runs in today's formats, which every later release must still open.

From the checkout, when a format gets a new version: python -m tests.stored.make_runs FOLDER
For a new kind of predictor, name the runs to keep after FOLDER.
Never make an existing folder again.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import offenselab
from offenselab.settings.aim import Aim
from tests import tiny
from tests.plans import build_cascade, build_ensemble, plan_of, run, set_threshold

TEXTS = ["", "What a LOVELY day! 😂 #SoGood", "@USER you id*ot &amp; clown URL", "so long " * 90]


def main(folder, kept):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        albert, bert, vectors = (Path(scratch, name) for name in ("albert", "bert", "vectors.txt"))
        albert.mkdir()
        bert.mkdir()
        vectors.write_text("the 0.1 -0.2\nyou 0.3 0.4\n")
        brief = {"train_step": 20, "learning_rate": 3e-3, "num_hidden_layers": 1}
        plans = {
            "albert_base": ("tuned", brief | {"init_checkpoint": str(tiny.write_albert(albert))}),
            "bert_base": ("thesis", brief | {"init_checkpoint": str(tiny.write_bert(bert))}),
            "kim_cnn": ("tuned", {"train_step": 20, "embeddings": str(vectors)}),
            "svm": ("tuned", {"preprocessing": "bulukin"}),
            "nb": ("thesis", {}),
        }
        for model, recipe in plans.items():
            plan = plan_of("demo", model, *recipe, max_train_examples=12, max_eval_examples=9)
            run(plan, folder / model)
        sizes = {"max_train_examples": 12, "max_eval_examples": 60}
        run(plan_of("demo", "albert_base", *plans["albert_base"], **sizes), Path(scratch, "blend"))
        set_threshold(
            Path(scratch, "blend"), Aim(label="hateful", recall=0.6), Path(scratch, "strict")
        )
        build_cascade(Path(scratch, "strict"), folder / "cascade", tolerance=0.2)
        for path in (*folder.rglob("*.json"), *folder.rglob("eval_results.txt")):
            # The runs name their starting weights, and this machine's folders are of no interest.
            path.write_text(path.read_text().replace(str(Path(scratch).resolve()), "tiny"))
    build_ensemble([folder / "nb", folder / "svm"], folder / "ensemble", max_eval_examples=9)

    expected = {"texts": TEXTS, "probabilities": {}, "predictions": {}}
    for each in sorted(folder.iterdir()):
        if kept and each.name not in kept:
            shutil.rmtree(each)
            continue
        model = offenselab.load(each)
        expected["probabilities"][each.name] = model.predict_proba(TEXTS).round(6).tolist()
        expected["predictions"][each.name] = model.predict(TEXTS)
        for name in ("logs", "records"):
            shutil.rmtree(each / name, ignore_errors=True)
        for name in ("report.html", ".lock"):
            (each / name).unlink(missing_ok=True)
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
