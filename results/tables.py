"""The manual's figures, from what is kept in this folder.

A marker in a page is followed by its table, up to the next blank line:

    <!-- runs: PATTERN … -->        a row for each run that a pattern matches
    <!-- grid: MODEL-RECIPE … -->   a row for each task, and a column for each name
    <!-- best: TASK … -->           each task's best run, beside its tuned ALBERT base
    <!-- adaptation: TASK … -->     Singh's recipe with each kind of adaptation, seed by seed
    <!-- seeds: NAME … -->          a row for each name, with its seeds' scores and their mean
    <!-- hatecheck: PATTERN … -->   a row for each run that was audited on HateCheck
    <!-- theses: TASK … -->         our headline runs beside the published figures
    <!-- ready: peers -->           the ready model on the tests that a peer has a figure for
    <!-- ready: all -->             the ready model on those tests and on the others
    <!-- benchmark: SECTION -->     the section's saved output in a fenced block, if there is any
"""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from offenselab.data.tasks import TASKS
from offenselab.models.catalog import MODELS
from offenselab.recipes.published import find_published
from offenselab.recipes.theses import SINGH_TASKS
from offenselab.runs.saved import SavedRun
from offenselab_lite.files import read_json

FOLDER = Path(__file__).parent
READY = FOLDER / "moderation"
BENCHMARKS = FOLDER / "benchmarks"
HATECHECK_FILE = "hatecheck.json"
READY_FIGURES = ("metrics", "hatecheck", "disguises", "traffic")
GAINS_FILE = "gains.json"

_MARKED = re.compile(r"(<!-- (\w+): (.+) -->\n)(?:```text\n(?:.*\n)*?```\n|(?:\|.*\n)*)")
_Rows = list[list[str]]


def filled(page: str) -> str:
    return _MARKED.sub(lambda found: found[1] + _figures(found[2], found[3].split()), page)


def markdown_table(rows: Iterable[Sequence[str]]) -> str:
    header, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    return "".join([header, "|---" * (header.count("|") - 1) + "|\n", *body])


def _figures(kind: str, arguments: Sequence[str]) -> str:
    if kind == "benchmark":
        saved = BENCHMARKS / f"{arguments[0]}.txt"
        return f"```text\n{saved.read_text('utf-8').rstrip()}\n```\n" if saved.exists() else ""
    tables: dict[str, Callable[[Sequence[str]], _Rows]] = {
        "runs": _runs,
        "grid": _grid,
        "best": _best,
        "adaptation": _adaptation,
        "seeds": _seeds,
        "hatecheck": _hatecheck,
        "theses": _theses,
        "ready": _ready,
    }
    return markdown_table(tables[kind](arguments))


def _folders(patterns: Sequence[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(FOLDER.glob(pattern))]


def _kept(name: str, test: str) -> dict[str, Any] | None:
    return SavedRun.read(FOLDER / name).metrics.get(test) if (FOLDER / name).exists() else None


def scores_by_seed(name: str, test: str) -> list[float]:
    runs = _folders([name, f"{name}-seed*"])
    return [SavedRun.read(path).metrics[test]["macro_f1"] for path in runs]


def _runs(patterns: Sequence[str]) -> _Rows:
    runs = [SavedRun.read(path) for path in _folders(patterns)]
    tests = list(dict.fromkeys(test for run in runs for test in run.metrics))
    rows = [[f"`{run.name}`", *(_cell(run.metrics.get(test)) for test in tests)] for run in runs]
    return [["Run", *(f"On `{test}`" for test in tests)], *rows]


def _grid(columns: Sequence[str]) -> _Rows:
    rows = [["Task", *(f"`{column}`" for column in columns)]]
    for task in TASKS:
        if any(cells := [_cell(_kept(f"{task}-{column}", task)) for column in columns]):
            rows.append([f"`{task}`", *cells])
    return rows


def _model(run: SavedRun) -> str:
    starts = [each.changes.get("init_checkpoint", each.model) for each in run.about.origins]
    if members := starts or run.about.members:
        counted = (f"{count} × `{member}`" for member, count in Counter(members).items())
        return "An ensemble of " + " and ".join(counted)
    return f"`{run.about.model}`"


def _best(tasks: Sequence[str]) -> _Rows:
    rows = [["Test set", "Our best model", "Its score", "Tuned ALBERT base"]]
    for task in tasks:
        runs = [SavedRun.read(FOLDER / f"{task}-{name}") for name in ("best", "albert_base-tuned")]
        for test in task.split("+"):
            title = f"`{test}`" if test == task else f"`{test}`, trained on `{task}`"
            rows.append([title, _model(runs[0]), *(_cell(run.metrics[test]) for run in runs)])
    return rows


def _each_seed_and_mean(name: str) -> list[str]:
    scores = scores_by_seed(name, name.partition("-")[0])
    return [", ".join(f"{each:.3f}" for each in scores), f"{statistics.fmean(scores):.3f}"]


def _seeds(names: Sequence[str]) -> _Rows:
    return [["Run", "Each seed", "Mean"], *([f"`{n}`", *_each_seed_and_mean(n)] for n in names)]


def _adaptation(tasks: Sequence[str]) -> _Rows:
    def singhs(task: str, method: str) -> float:
        stages = ["toxcom", task] if method else [task]
        published = find_published("albert_large", "thesis", stages, method, task)
        assert published
        return published.macro_f1

    gains = read_json(FOLDER / GAINS_FILE)
    rows = [["Task", "Adaptation", "Each seed", "Mean", "Gain", "Singh's gain"]]
    for task in tasks:
        for suffix, method in (("", ""), ("-standard", "SA"), ("-labels", "LA")):
            name = f"{task}-albert_base-thesis{suffix}"
            own = _each_seed_and_mean(name)
            if method:
                found = gains[name]
                gain = "{:+.3f} ({:+.3f} to {:+.3f})".format(
                    found["difference"], *found["interval"]
                )
                his = singhs(task, method) - singhs(task, "")
                rows.append(["", f"`{suffix[1:]}`", *own, gain, f"{his:+.3f}"])
            else:
                rows.append([f"`{task}`", "None", *own, "", ""])
    return rows


def _hatecheck(patterns: Sequence[str]) -> _Rows:
    rows = [["Run", "Accuracy", "Hateful cases flagged", "Other cases flagged"]]
    for path in _folders(patterns):
        if (path / HATECHECK_FILE).exists():
            overall = read_json(path / HATECHECK_FILE)["overall"]
            rates = [overall["hateful"], overall["non_hateful"]]
            cells = [_with_interval(each["rate"], each["interval"]) for each in rates]
            rows.append([f"`{path.name}`", f"{overall['accuracy']:.3f}", *cells])
    return rows


def _theses(tasks: Sequence[str]) -> _Rows:
    def ours(run: str) -> list[str]:
        kept = (scores_by_seed(f"{task}-{run}", task) for task in tasks)
        return [f"{statistics.fmean(scores):.3f}" if scores else "Not run" for scores in kept]

    def published(task: str, models: Iterable[str]) -> str:
        routes = (([task], ""), (["toxcom", task], "SA"), (["toxcom", task], "LA"))
        found = (find_published(m, "thesis", *route, task) for m in models for route in routes)
        return f"{max(figure.macro_f1 for figure in found if figure):.3f}"

    def published_albert(task: str) -> str:
        model = "albert_large" if task in SINGH_TASKS else "albert_base"
        figure = find_published(model, "thesis", [task], "", task)
        return f"{figure.macro_f1:.3f}" if figure else ""

    return [
        ["", *(f"`{task}`" for task in tasks)],
        ["Our ALBERT base, by the thesis's recipe", *ours("albert_base-thesis")],
        ["Our ALBERT base, tuned and blended with an SVM", *ours("albert_base-tuned")],
        ["[Our best model](docs/results.md#our-best-models)", *ours("best")],
        ["Published: ALBERT base, or large on OLID", *map(published_albert, tasks)],
        ["Published: the thesis's best model", *(published(task, MODELS) for task in tasks)],
    ]


def _ready(selection: Sequence[str]) -> _Rows:
    metrics, cases, disguises, traffic = (
        read_json(READY / f"{name}.json") for name in READY_FIGURES
    )
    peers = read_json(FOLDER / "peers.json")
    statements = [
        cases["any_label"]["functionalities"][f"ident_{kind}_nh"]["non_hateful"]
        for kind in ("neutral", "pos")
    ]
    flagged, posts = (sum(each[count] for each in statements) for count in ("flagged", "posts"))
    lowest = min(share for row in disguises.values() for share in row.values())

    def compared(title: str, key: str, figure: float) -> list[str]:
        theirs = (f"{peer[key]:.3f}" if key in peer else "" for peer in peers.values())
        return [title, f"{figure:.3f}", *theirs]

    def alone(title: str, figures: Iterable[float], form: str = ".0%") -> list[str]:
        return [title, " / ".join(format(f, form) for f in figures), *[""] * len(peers)]

    def area(task: str, label: str) -> float:
        return metrics[task]["per_class"][label]["roc_auc"]

    overall, jigsaw = cases["overall"], metrics["jigsaw2018"]["roc_auc"]
    suites = traffic["multilingual_hatecheck"].values()
    calm = traffic["goemotions"]["any_label_of_abuse"]
    not_hateful, civil = 1 - overall["non_hateful"]["rate"], area("civil_comments", "toxic")
    beside_peers = [
        ["", "The ready model", *peers],
        compared("HateCheck, accuracy", "hatecheck", overall["accuracy"]),
        compared("HateCheck, accuracy on non-hateful cases", "hatecheck_not_hateful", not_hateful),
        compared("DynaHate, AUC", "dynahate", area("dynahate", "identity_hate")),
        compared("Jigsaw's test sample, mean AUC of six labels", "jigsaw2018", jigsaw),
        compared("Civil Comments, AUC of `toxic`", "civil_comments", civil),
    ]
    if "all" not in selection:
        return beside_peers
    return [
        *beside_peers,
        alone("HateCheck's neutral and positive cases that get any label", [flagged / posts]),
        alone(
            "Multilingual HateCheck: mean AUC / the worst language's macro-F1",
            [statistics.fmean(s["roc_auc"] for s in suites), min(s["macro_f1"] for s in suites)],
            ".3f",
        ),
        alone("The corpora in other languages, mean AUC", [_abroad(metrics)], ".3f"),
        alone(
            "`self_harm` / `spam` on model-written posts of held-out topics, AUC",
            [row["roc_auc"] for row in traffic["held_out_topics"]["labels"].values()],
            ".3f",
        ),
        alone("Calm Reddit comments that get a label of abuse", [calm], ".1%"),
        alone("Right answers that survive the worst disguise, or a long post", [lowest]),
    ]


def _abroad(metrics: dict[str, Any]) -> float:
    """Returns the mean AUC of the public corpora in other languages, each by its main label."""
    areas = []
    for name, test in metrics.items():
        if TASKS[name].language != "en" and not name.startswith(("written_", "tatoeba_")):
            labels = test["per_class"]
            areas.append(labels["toxic"]["roc_auc"] or labels["identity_hate"]["roc_auc"])
    return statistics.fmean(areas)


def _with_interval(figure: float, interval: Sequence[float]) -> str:
    return "{:.3f} ({:.3f}–{:.3f})".format(figure, *interval)


def _cell(metrics: dict[str, Any] | None) -> str:
    if not metrics:
        return ""
    cell = _with_interval(metrics["macro_f1"], metrics["interval"])
    if alone := metrics.get("network_alone"):
        cell += f"<br>unblended: {alone['macro_f1']:.3f}"
    if published := metrics.get("published"):
        cell += f"<br>published: {published['macro_f1']:.3f}"
    return cell
