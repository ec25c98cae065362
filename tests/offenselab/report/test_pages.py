import json
import re
import subprocess
import sys

import pytest

from offenselab.cli.main import main
from offenselab.comparison.comparing import compare
from offenselab.data import load_task
from offenselab.data.tasks import TASKS
from offenselab.report.pages import write_comparison_page, write_run_page


def words(page):
    """The text of a page, without its markup."""
    body = page.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(re.sub(r"<[^>]*>", " ", body).split())


def metrics_of(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_a_run_page_gives_the_figures_of_the_run(make_run):
    published = {"macro_f1": 0.748, "source": "Bulukin (2021)"}
    folder, texts = make_run(metrics={"published": published})
    metrics = metrics_of(folder)["demo"]

    text = words(write_run_page(folder, texts))

    assert f"Macro-F1 {metrics['macro_f1']:.3f} 95% interval 0.250–0.500" in text
    assert "Bulukin (2021) reports 0.748" in text
    assert "made-for:run" in text
    assert "sample" not in text
    for (label, scores), row in zip(
        metrics["per_class"].items(), metrics["confusion"], strict=True
    ):
        assert f"{label} 20 posts {scores['f1']:.3f} {scores['precision']:.3f}" in text
        assert " ".join([label, *(f"{count} {count / 20:.0%}" for count in row)]) in text


def test_a_multi_label_page_counts_each_label_apart(make_run):
    folder, texts = make_run(labels=TASKS["toxcom"].labels, tests=("toxcom",))
    (passed, alarms), (missed, found) = metrics_of(folder)["toxcom"]["confusion"][0]
    text = words(write_run_page(folder, texts))
    assert re.search(rf"Rightly passed toxic {found} \S+ {missed} \S+ {alarms} \S+ {passed} ", text)


def test_a_sample_is_marked(make_run, tmp_path):
    note = "Scored on a sample: 60 of the 120 test posts."
    folder, texts = make_run(metrics={"notes": [note]})
    comparison = write_comparison_page(compare([folder]), tmp_path / "comparison.html")
    for page in write_run_page(folder, texts), comparison:
        assert note in words(page)
        assert '"badge">sample' in page.read_text(encoding="utf-8")


def test_forgetting_shows(make_run, two_stages):
    folder, texts = make_run(tests=("demo", "davidson"), stages=two_stages)
    final = metrics_of(folder)["davidson"]["macro_f1"]
    text = words(write_run_page(folder, texts))
    assert f"1. davidson 0.900 – 2. demo {final:.3f} −{0.9 - final:.3f}" in text
    assert text.count("Step Training loss") == text.count("Step Dev macro-F1") == 2


@pytest.mark.parametrize("task", ["davidson", "solid", "olid_b", "toxcom"])
def test_the_widget_comes_only_with_the_task_it_is_about(make_run, task):
    page = write_run_page(*make_run(labels=TASKS[task].labels, tests=(task,)))
    assert ("<script" in page.read_text(encoding="utf-8")) == (task == "solid")
    assert ("Mean ROC AUC" in words(page)) == (task == "toxcom")


@pytest.mark.parametrize("train_on_dev", [True, False])
def test_the_page_says_when_dev_was_trained_on(make_run, two_stages, train_on_dev):
    settings = {"task": "demo", "model": "svm", "train_on_dev": train_on_dev}
    page = write_run_page(*make_run(stages=two_stages[1:], settings=settings))
    assert ("The dev posts were trained on too." in words(page)) == train_on_dev


def test_a_comparison_page_gives_every_score_and_test(make_run, tmp_path):
    folders = [
        make_run(f"{model}-{tests[0]}", model=model, tests=tests)[0]
        for model in ("svm", "nb")
        for tests in (("davidson", "solid"), ("solid", "davidson"))
    ]
    path = tmp_path / "comparison.html"

    comparison = compare(folders, t_test=("svm", "nb"))
    text = words(write_comparison_page(comparison, path))
    for folder in folders:
        scores = (metrics_of(folder)[test]["macro_f1"] for test in ("davidson", "solid"))
        cells = " ".join(f"{score:.3f} 0.250–0.500" for score in scores)
        assert f"{folder.name.partition('-')[2]} {cells}" in text
    assert f"{comparison.t_tests[0].t:.3f} {comparison.t_tests[0].p_value:.4f}" in text

    comparison = compare(folders[:2], bootstrap=True)
    text = words(write_comparison_page(comparison, path, overwrite=True))
    assert all(f"{result.p_value:.4f}" in text for result in comparison.bootstraps)


def test_seeds_show_as_a_mean_and_a_deviation(make_run, tmp_path):
    folders = [make_run(f"seed{seed}", settings={"seed": seed})[0] for seed in (1, 2)]
    one, other = (metrics_of(folder)["demo"]["macro_f1"] for folder in folders)
    text = words(write_comparison_page(compare(folders), tmp_path / "comparison.html"))
    assert f"{(one + other) / 2:.3f} ± {abs(one - other) / 2**0.5:.3f}, 2 runs" in text


@pytest.mark.parametrize(("split", "settings"), [("test", {}), ("dev", {"folds": 5, "fold": 1})])
def test_the_command_reads_the_posts_from_the_data(make_run, capsys, split, settings):
    examples = list(getattr(load_task("demo"), split))
    folder, _ = make_run(ids=[example.id for example in examples], settings=settings)
    main(["report", str(folder)])
    assert capsys.readouterr().out.strip() == str(folder / "report.html")
    text = words(folder / "report.html")
    assert sum(f"id {example.id} {example.text[:3]}" in text for example in examples) >= 15


@pytest.mark.parametrize("fault", ["other files", "other ids", "unknown task"])
def test_the_command_says_why_it_leaves_the_mistakes_out(make_run, fault):
    ids = [example.id for example in load_task("demo").test]
    folder, _ = make_run(
        ids=None if fault == "other ids" else ids,
        tests=("private" if fault == "unknown task" else "demo",),
    )
    if fault == "other files":
        run = json.loads((folder / "run.json").read_text())
        run["tests"] = {"demo": {"checksums": dict.fromkeys(load_task("demo").checksums, "0")}}
        (folder / "run.json").write_text(json.dumps(run))

    main(["report", str(folder)])

    text = words(folder / "report.html")
    assert ("Unknown task" if fault == "unknown task" else "not those that the run") in text
    assert "Content warning" not in text


def test_the_command_refuses_a_folder_that_is_no_run(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["report", str(tmp_path)])
    assert "not a run's folder" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_page_needs_no_heavy_library(make_run):
    script = (
        "import pathlib, sys; from offenselab.report.pages import write_run_page; "
        "write_run_page(pathlib.Path(sys.argv[1]), {}); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, make_run()[0]], text=True)
    assert not {"tensorflow", "sklearn", "matplotlib"}.intersection(modules.split())
