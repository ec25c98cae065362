import csv
import json

import numpy as np
import pytest

import offenselab
from offenselab.cli.main import main
from offenselab.comparison.comparing import compare
from offenselab.data.loading import load
from offenselab.data.own.tasks import resolve_task
from offenselab.data.tasks import TASKS
from offenselab.evaluation.scoring import Scored
from offenselab.experiment import stage_data, test_sets
from offenselab.experiment.label_matching import regroup, with_answers
from offenselab.experiment.pipeline import write_report
from offenselab.experiment.reloading import RunPosts
from offenselab.runs.folder import RunFolder
from offenselab.runs.saved import SavedRun
from offenselab.settings.spec import Fold
from offenselab_lite.errors import UserError
from tests.commands import run_command
from tests.own_files import TO_PUBLIC, TO_TWO, TWO, demo_rows, own, write_csv
from tests.plans import build_ensemble, evaluate, plan_of, run

ODD = ("<b>hate</b>/slur", "rude,\tmild", "None")
QUICK = {"features": "counts", "preprocessing": "none"}


def plan_for(task="custom", model="nb", **settings):
    return plan_of(task, model, None, QUICK, own=own(**settings))


def predictions(folder, test="custom"):
    with (folder / "predictions" / f"{test}.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    plan = plan_for(train_file=write_csv(folder / "odd.csv", demo_rows(ODD)))
    run(plan, folder / "run")
    return plan, folder / "run"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run(plan_for("demo"), folder)
    return folder


def test_any_labels_survive_every_output(odd):
    plan, folder = odd
    rows, saved = predictions(folder), SavedRun.read(folder)
    posts = [post.text for post in test_sets.load_test_set(plan.target.task, None, None).examples]
    assert offenselab.load(folder).predict(posts) == [row["prediction"] for row in rows]
    assert {row["label"] for row in rows} == set(ODD) == set(saved.metrics["custom"]["labels"])
    assert saved.predictions("custom").truth.sum(axis=1).tolist() == [1] * len(rows)
    page = write_report(folder, None).read_text()
    assert "&lt;b&gt;hate&lt;/b&gt;/slur" in page and "<b>hate" not in page
    assert "odd.csv" in page and "Content warning" in page


def test_the_user_is_told_what_became_of_the_rows(tmp_path, said):
    rows = [*demo_rows(), ("unlabelled", ""), ("", "ok"), ("", "ok"), ("only one", "spam")]
    test = [(text.upper(), "ok") for text, _ in rows[:3]] + demo_rows(split="test")
    files = {"train_file": rows, "test_file": test}
    paths = {name: write_csv(tmp_path / f"{name}.csv", each) for name, each in files.items()}
    metrics = run(plan_for(**paths), tmp_path / "run")["custom"]
    conflicting = sum(label != "ok" for _, label in rows[:3])
    for sentence in (
        "1 row without a label",
        "2 rows without text",
        f"also in train or dev: 3. Texts with conflicting labels: {conflicting}.",
        "The harmless label is 'ok'",
        "No dev post has the label spam",
    ):
        assert sentence in said.text
    assert metrics["notes"][0] == "No test post has the label spam: macro-F1 leaves it out."
    assert "Left out of the test set of custom: " in metrics["notes"][1]


def test_another_or_an_edited_file_is_never_the_same_run(tmp_path):
    first, second = (write_csv(tmp_path / name, demo_rows()) for name in ("a.csv", "b.csv"))
    assert plan_of("custom", "nb", own=own(train_file=first)).folder_name == "custom-nb"
    folder = tmp_path / "run"
    metrics = run(plan_for(train_file=first), folder)
    assert run(plan_for(train_file=first), folder) == metrics
    with pytest.raises(
        UserError, match=r"--train_file=\S+a.csv, and this has --train_file=\S+b.csv"
    ):
        run(plan_for(train_file=second), folder)
    write_csv(first, demo_rows()[1:])
    for again in (
        lambda: run(plan_for(train_file=first), folder),
        lambda: RunPosts(RunFolder(folder)).test_sets(),
        lambda: evaluate(folder, runs_dir=tmp_path),
    ):
        with pytest.raises(UserError, match=r"a.csv.* has changed"):
            again()
    first.unlink()
    assert "a.csv, the --train_file of the run, is gone" in write_report(folder, None).read_text()


def test_a_run_on_other_columns_of_the_same_file_is_another_run(tmp_path):
    rows = [(text, label, "a title") for text, label in demo_rows()]
    file = write_csv(tmp_path / "a.csv", rows, ["text", "label", "topic"])
    offenselab.train(file, model="nb", text_columns="topic,text", output_dir=tmp_path / "run")
    with pytest.raises(UserError, match="text_columns was topic,text, and is now None"):
        offenselab.train(file, model="nb", output_dir=tmp_path / "run")


def test_one_label_is_too_few(tmp_path):
    with pytest.raises(UserError, match="Every post of custom has the label 'ok'"):
        plan_for(train_file=write_csv(tmp_path / "posts.csv", demo_rows(("ok", "OK", "ok "))))


@pytest.mark.parametrize("task", ["demo", "custom+demo"])
@pytest.mark.parametrize("fold", [None, Fold(2, 3)])
def test_a_run_gives_its_posts_again(tmp_path, task, fold):
    path = write_csv(tmp_path / "posts.csv", demo_rows(TWO))
    files, sizes = (
        own(train_file=path, label_map=TO_TWO),
        {"max_train_examples": 100, "max_eval_examples": 40},
    )
    plan = plan_of(task, "nb", None, QUICK, own=files, **sizes).repeated(7, fold)
    run(plan, tmp_path / "run", eval_tasks=[task, "custom"])
    facts = json.loads((tmp_path / "run" / "run.json").read_text())
    kept = {key: facts[key] for key in ("format_version", "settings", "checksums", "tests")}
    (tmp_path / "run.json").write_text(json.dumps(kept))

    posts = RunPosts(RunFolder(tmp_path))
    (_, data), tests = posts.last_stage, posts.test_sets()

    expected = stage_data.load_stage(plan, None).data
    assert (list(data.train), list(data.dev)) == (list(expected.train), list(expected.dev))
    assert [test.name for test in tests] == [task, "custom"]
    for test in tests:
        rows = predictions(tmp_path / "run", test.name)
        assert [(post.id, data.labels.names[post.target.index(1)]) for post in test.examples] == [
            (row["id"], row["label"]) for row in rows
        ]
        assert test.own_data == facts["tests"][test.name]["own_data"]


def test_a_public_task_with_a_test_file_is_that_task_s_own_run(tmp_path, demo):
    rows = demo_rows(split="test") + demo_rows(mark="")[:5]
    plan = plan_for("demo", test_file=write_csv(tmp_path / "a.csv", rows), label_map=TO_PUBLIC)
    assert plan.settings == plan_for("demo").settings
    results = run(plan, tmp_path / "run")
    assert results["demo"] == SavedRun.read(demo).metrics["demo"]
    assert results["custom"].posts == 120
    other = write_csv(tmp_path / "b.csv", rows[1:])
    with pytest.raises(UserError, match="--model_dir"):
        run(plan_for("demo", test_file=other, label_map=TO_PUBLIC), tmp_path / "run")


def test_a_model_of_three_labels_is_scored_on_a_file_of_two(tmp_path, demo):
    rows = demo_rows(TWO, "test")
    path, model = write_csv(tmp_path / "posts.csv", rows), offenselab.load(demo)
    evaluate(demo, output_dir=tmp_path / "run", own=own(test_file=path, label_map=TO_TWO))
    scored, texts = predictions(tmp_path / "run"), [text for text, _ in rows]
    answers = [TWO[model.labels.index(label)] for label in model.predict(texts)]
    assert [(row["label"], row["prediction"]) for row in scored] == [
        (label, answer) for (_, label), answer in zip(rows, answers, strict=True)
    ]
    np.testing.assert_allclose(
        [float(row["p_remove"]) for row in scored], model.predict_proba(texts)[:, :2].sum(1), 1e-4
    )
    assert "Content warning" in write_report(tmp_path / "run", None).read_text()
    with pytest.raises(UserError, match=r"offensive=\?"):
        evaluate(demo, own=own(test_file=path, label_map="hateful=remove,neither=keep"))
    write_csv(path, rows[1:])
    with pytest.raises(UserError, match="has changed"):
        evaluate(demo, output_dir=tmp_path / "run", own=own(test_file=path, label_map=TO_TWO))


def test_a_model_of_independent_labels_answers_with_its_likeliest_or_the_harmless_one(tmp_path):
    rows = [("a post", "ok"), ("b post", "rude"), ("c post", "bad")]
    given = own(
        test_file=write_csv(tmp_path / "posts.csv", rows), label_map="toxic=rude,threat=bad"
    )
    task, model = resolve_task("custom", given), TASKS["toxcom"].labels
    test = with_answers(test_sets.load_test_set(task, None, None), model, given.label_map)
    shares = np.array([[0.4, 0.9, 0, 0, 0, 0], [0.8, 0, 0, 0.1, 0, 0], [0.6, 0, 0, 0.7, 0, 0]])
    truth = np.array([post.target for post in test.examples], bool)
    scored = regroup(Scored(model, list("abc"), truth, shares), test)
    assert scored.decisions.tolist() == truth.tolist()
    np.testing.assert_allclose(scored.probabilities[0], [0, 0.6, 0.4])


def test_a_model_remembers_its_map_and_its_test_set(tmp_path):
    path = write_csv(tmp_path / "posts.csv", demo_rows(TWO))
    plan = plan_for("custom+demo", train_file=path, label_map=TO_TWO)
    trained = run(plan, tmp_path / "run", eval_tasks=["custom", "demo"])
    assert evaluate(tmp_path / "run", ["custom", "demo"], tmp_path / "again") == trained
    learnt = len(load(resolve_task("custom", plan.own), None).train)
    results = evaluate(tmp_path / "run", own=own(test_file=path), runs_dir=tmp_path)
    assert results["custom"].posts == 390 - learnt


def test_runs_that_were_scored_on_a_second_file_are_paired_on_each(odd, tmp_path):
    plan, folder = odd
    other = own(test_file=write_csv(tmp_path / "b.csv", demo_rows(ODD, mark="b")))
    run(plan_for(model="lr", train_file=plan.own.train_file), tmp_path / "lr")
    for n, trained in enumerate([folder, tmp_path / "lr"]):
        evaluate(trained, output_dir=tmp_path / f"again{n}", own=other)
    found = compare([folder, tmp_path], bootstrap=True).bootstraps
    assert {result.test for result in found} == {"custom (odd.csv)", "custom (b.csv)"}


def test_runs_on_different_files_share_no_test_set(odd, tmp_path):
    plan, folder = odd
    run(
        plan_for(train_file=write_csv(tmp_path / "b.csv", demo_rows(ODD, mark="b"))), tmp_path / "b"
    )
    run(plan_for(model="lr", train_file=plan.own.train_file), tmp_path / "lr")
    assert compare([folder, tmp_path]).tests == ["custom (odd.csv)", "custom (b.csv)"]
    assert compare([folder, tmp_path / "lr"], bootstrap=True).bootstraps[0].test == "custom"
    with pytest.raises(UserError, match="share no test set"):
        compare([folder, tmp_path / "b"], bootstrap=True)
    with pytest.raises(UserError, match="different files"):
        build_ensemble([folder, tmp_path / "b"], tmp_path / "mixed")
    build_ensemble([folder, tmp_path / "lr"], tmp_path / "both")
    assert compare([folder, tmp_path / "both"]).tests == ["custom"]


def test_a_source_keeps_the_head_once_it_is_mapped(tmp_path):
    path = write_csv(tmp_path / "posts.csv", demo_rows(TWO))

    def plan(adaptation=None, source="davidson", **settings):
        given = own(train_file=path, **settings)
        return plan_of(
            "custom", "albert_base", source_task=[source], adaptation=adaptation, own=given
        )

    assert plan(label_map=TO_TWO).adaptation == "labels"
    # A source with its own labels is the stage that every other run has.
    assert plan().up_to(1).settings == plan_of("davidson", "albert_base", "tuned").settings
    converted = [plan("labels", "toxcom", harmless_label=name) for name in ("keep", "remove")]
    assert converted[0].up_to(1).settings != converted[1].up_to(1).settings
    assert converted[0].folder_name != converted[1].folder_name
    with pytest.raises(UserError, match=r"offensive=\?.*--adaptation=standard"):
        plan(label_map="hateful=remove,neither=keep")


def test_the_audits_read_own_files(odd, tmp_path):
    output = tmp_path / "audit.json"
    main(["audit", "repeats", f"--train_file={odd[0].own.train_file}", f"--output={output}"])
    assert json.loads(output.read_text())["exact"]["counts"]["all"]["posts"] == 390


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_the_commands_adapt_a_network_from_records_of_own_files(
    tiny_bert, tmp_path, monkeypatch, capsys
):
    write_csv(tmp_path / "posts.csv", demo_rows(TWO), ("what", "why"))
    flags = [
        "--train_file=posts.csv",
        "--text_column=what",
        "--label_column=why",
        "--model=bert_base",
    ]
    flags.append(f"--init_checkpoint={tiny_bert}")

    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        run_command("run_classifier", *flags, "--task=demo")
    assert "--task=custom+demo" in capsys.readouterr().err
    run_command("create_tfrecords", *flags)
    run_command(
        "run_classifier",
        *flags,
        *["--source_task=demo", "--train_step=3", "--records_dir=records", "--output_dir=run"],
        *[f"--label_map={TO_TWO}", "--num_hidden_layers=1"],
    )
    assert list(SavedRun.read(tmp_path / "run").metrics) == ["custom", "demo"]
    assert offenselab.load(tmp_path / "run").labels == ("keep", "remove")
