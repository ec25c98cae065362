"""Scores the ready model on its test sets, and keeps the figures in results/moderation."""

import functools
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from offenselab.data import load_hatecheck, load_multilingual_hatecheck, load_task
from offenselab.data.corpora.hatecheck import LANGUAGES as HATECHECK_LANGUAGES
from offenselab.data.disguises import DISGUISES, Disguise
from offenselab.data.moderation.corpus import ABUSE_LABELS
from offenselab.data.moderation.table import CORPORA
from offenselab.data.sources import on_disk
from offenselab.evaluation import audits
from offenselab.evaluation.scoring import score
from offenselab.operations.rescoring import evaluate
from offenselab.settings.request import Request
from offenselab_lite import store
from offenselab_lite.files import write_json
from offenselab_lite.model import Model
from offenselab_lite.predictor import Predictor
from results.keep import keep
from results.tables import HATECHECK_FILE, READY

_MOST_TEST_POSTS = 5500  # Only one corpus has more.
_HOSTILE_EMOTIONS = {"2", "3", "11"}  # GoEmotions' anger, annoyance and disgust.
_LONG_POST_WORDS = 50
_POSTS_TO_DISGUISE = 100  # Of each kind and corpus.
_LONGEST_TO_DISGUISE = 200
_FILLER_POSTS = 4


def measure(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        evaluate(
            folder,
            Request.from_dict({"output_dir": scratch, "max_eval_examples": _MOST_TEST_POSTS}),
        )
        keep(Path(scratch), READY)
    predictor, manifest = store.load(folder)
    model, suite = Model(predictor, manifest), load_hatecheck()
    by_any = audits.score_hatecheck(predictor, suite, predictor.labels.names)
    write_json(
        READY / HATECHECK_FILE, audits.score_hatecheck(predictor, suite) | {"any_label": by_any}
    )
    write_json(READY / "disguises.json", _steadiness(model))
    traffic = {
        "multilingual_hatecheck": {
            language: _multilingual_hatecheck(model, language) for language in HATECHECK_LANGUAGES
        },
        "held_out_topics": _held_out_topics(predictor, model.languages),
        "goemotions": _calm_comments(model),
        "early_exit": _lost_by_leaving_early(model, Model(predictor, manifest, early_exit=False)),
    }
    write_json(READY / "traffic.json", traffic)


def _multilingual_hatecheck(model: Model, language: str) -> dict[str, float]:
    cases = load_multilingual_hatecheck(language).cases
    truth = [case.hateful for case in cases]
    probabilities = model.predict_proba(case.text for case in cases)
    flagged = ["identity_hate" in given for given in model.decide(probabilities)]
    return {
        "roc_auc": roc_auc_score(truth, probabilities[:, model.labels.index("identity_hate")]),
        "macro_f1": f1_score(truth, flagged, average="macro"),
    }


def _held_out_topics(predictor: Predictor, languages: tuple[str, ...]) -> dict[str, dict]:
    """Returns the figures of the written test posts: by language, and for the two new labels."""
    tests = {code: list(load_task(f"written_{code}", test_only=True).test) for code in languages}
    posts = [post for test in tests.values() for post in test]
    scored, names = score(predictor, posts, "Scoring held-out topics"), predictor.labels.names
    language = np.repeat(list(tests), [len(test) for test in tests.values()])
    is_long = np.array([len(post.text.split()) >= _LONG_POST_WORDS for post in posts])
    is_harmless, is_flagged = ~scored.truth.any(axis=1), scored.decisions.any(axis=1)
    is_harmful = np.delete(scored.truth, names.index("obscene"), axis=1).any(axis=1)

    def of_label(name: str) -> dict[str, float]:
        truth, shares, given = (
            each[:, names.index(name)]
            for each in (scored.truth, scored.probabilities, scored.decisions)
        )
        return {
            "posts": int(truth.sum()),
            "roc_auc": roc_auc_score(truth, shares),
            "caught": given[truth].mean(),
            "long_posts": int((truth & is_long).sum()),
            "long_caught": int((truth & is_long & given).sum()),
        }

    def of_language(rows: np.ndarray) -> dict[str, float]:
        return {
            "posts": int(rows.sum()),
            "false_alarms": is_flagged[rows & is_harmless].mean(),
            "caught": is_flagged[rows & is_harmful].mean(),
        }

    return {
        "labels": {name: of_label(name) for name in ("self_harm", "spam")},
        "languages": {code: of_language(language == code) for code in languages},
    }


def _lost_by_leaving_early(model: Model, in_full: Model) -> dict[str, dict[str, int]]:
    """Counts, by language, the right flags on test posts, and those that early exit loses."""
    figures = {}
    for code in model.languages:
        test = load_task(f"written_{code}", test_only=True).test
        harmful = [post.text for post in test if any(post.target)]
        if code == "en" or code in HATECHECK_LANGUAGES:
            suite = load_hatecheck() if code == "en" else load_multilingual_hatecheck(code)
            harmful += [case.text for case in suite.cases if case.hateful]
        missed = [
            post for post, given in zip(harmful, model.predict(harmful), strict=True) if not given
        ]
        lost = sum(map(bool, in_full.predict(missed)))
        figures[code] = {"right_flags": len(harmful) - len(missed) + lost, "lost": lost}
    return figures


def _calm_comments(model: Model) -> dict[str, float]:
    """Takes the rows by their emotions alone, so the ones that swear are among them."""
    paths = on_disk(CORPORA["goemotions"].posts.layouts, None) or ()
    [test] = (path for path in paths if path.stem == "test")
    rows = (line.split("\t") for line in test.read_text("utf-8").rstrip("\n").split("\n"))
    calm = [text for text, ids, _ in rows if _HOSTILE_EMOTIONS.isdisjoint(ids.split(","))]
    abuse = [set(given).intersection(ABUSE_LABELS) for given in model.predict(calm)]
    return {
        "posts": len(calm),
        "any_label_of_abuse": float(np.mean([bool(given) for given in abuse])),
        "beyond_obscene": float(np.mean([bool(given - {"obscene"}) for given in abuse])),
    }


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

    def passing(texts: list[str]) -> list[str]:
        return [text for text, given in zip(texts, model.predict(texts), strict=True) if not given]

    short = passing([" ".join(text.split()) for text in fillers if 50 <= len(text) <= 120])
    fillers = [text for text in fillers if 150 <= len(text) <= 400]
    passed = passing(fillers)
    changes: dict[str, Disguise] = {
        **DISGUISES,
        "inside a long post": functools.partial(_surrounded, fillers),
        "inside a long post of comments that it passes": functools.partial(_surrounded, passed),
        "inside one long paragraph of such comments": functools.partial(
            _surrounded, [" ".join(text.split()) for text in passed], separator=" "
        ),
        "inside a paragraph of short ones": functools.partial(_surrounded, short, separator=" "),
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
