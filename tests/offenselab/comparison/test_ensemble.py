import shutil

import numpy as np
import pytest
from sklearn.metrics import f1_score

import offenselab
from offenselab.cli.main import main
from offenselab.comparison.comparing import compare
from offenselab.data import load_task
from offenselab.runs.saved import SavedRun
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, write_json
from offenselab_lite.manifests import sealed
from tests.plans import build_cascade, build_ensemble, evaluate, plan_of, run

POSTS = ["what a lovely day", "you absolute fool", ""]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for model, preprocessing in (("lr", "none"), ("nb", "tuned")):
        run(plan_of("demo", model, None, {"preprocessing": preprocessing}), folder / model)
    build_ensemble([folder], folder / "both")
    return folder


@pytest.fixture
def runs(built, tmp_path):
    return shutil.copytree(built, tmp_path / "runs")


def test_it_records_the_language_of_its_members(built):
    assert read_json(built / "both/model/model.json")["language"] == "en"


def test_it_tells_how_its_members_departed_from_their_recipes(tmp_path):
    def trained(model, **changes):
        run(plan_of("demo", model, None, changes), tmp_path / model, eval_tasks=[])
        return tmp_path / model

    members = [
        trained("lr", features="counts", preprocessing="none"),
        trained("nb", features="counts"),
    ]
    build_ensemble(members, tmp_path / "two")
    build_ensemble([tmp_path / "two", members[1]], tmp_path / "nested")
    two, nested = SavedRun.read(tmp_path / "two"), SavedRun.read(tmp_path / "nested")
    assert "|recipe:tuned,features=counts|" in two.metrics["demo"]["signature"]
    assert [(each.model, len(each.changes)) for each in nested.about.origins] == [
        ("lr", 2),
        ("nb", 1),
        ("nb", 1),
    ]


def test_it_scores_the_mean_of_its_members(built):
    lr, nb, both = (SavedRun.read(built / name) for name in ("lr", "nb", "both"))
    mean = (lr.predictions("demo").probabilities + nb.predictions("demo").probabilities) / 2
    scored = both.predictions("demo")
    np.testing.assert_allclose(scored.probabilities, mean, atol=2e-6)
    manifests = [read_json(built / name / "model" / "model.json") for name in ("lr", "nb")]
    offsets = np.mean([each["predictor"]["rule"]["offsets"] for each in manifests], axis=0)
    answers = (np.log(mean) + offsets).argmax(axis=1)
    expected = f1_score(scored.truth.argmax(axis=1), answers, average="macro")
    assert both.metrics["demo"]["macro_f1"] == pytest.approx(expected)
    assert "|model:ensemble(lr+nb)|" in both.metrics["demo"]["signature"]


def test_its_dev_score_is_what_the_model_gets_there(built):
    dev, model = load_task("demo").dev, offenselab.load(built / "both")
    truth = [model.labels[np.argmax(post.target)] for post in dev]
    expected = f1_score(truth, model.predict([post.text for post in dev]), average="macro")
    assert read_json(built / "both/run.json")["dev_macro_f1"] == pytest.approx(expected)


def test_members_can_be_chosen_before_any_test_is_scored(runs, capsys):
    command = ["ensemble", str(runs / "lr"), str(runs / "nb"), f"--output_dir={runs / 'new'}"]
    main([*command, "--dev_only"])
    assert f"{read_json(runs / 'both/run.json')['dev_macro_f1']:.3f}" in capsys.readouterr().out
    assert not (runs / "new/metrics.json").exists()
    main(command)
    assert SavedRun.read(runs / "new").metrics == SavedRun.read(runs / "both").metrics


def test_an_ensemble_that_was_stored_without_a_dev_score_gets_one(runs):
    record = read_json(runs / "both/run.json")
    write_json(runs / "both/run.json", {k: v for k, v in record.items() if k != "dev_macro_f1"})
    build_ensemble([runs], runs / "both", dev_only=True)
    assert read_json(runs / "both/run.json") == record


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda path: path.unlink(), "no dev_predictions.tsv beside it"),
        (lambda path: path.write_text(path.read_text().rsplit("\n", 2)[0]), "different dev posts"),
        (lambda path: path.write_text(""), "damaged"),
    ],
)
def test_without_shared_dev_answers_it_has_test_scores_alone(runs, edit, cause):
    edit(runs / "nb/dev_predictions.tsv")
    members = [runs / "lr", runs / "nb"]
    with pytest.raises(UserError, match=f"has no dev score.*{cause}"):
        build_ensemble(members, runs / "new", dev_only=True)
    assert not (runs / "new").exists()
    assert build_ensemble(members, runs / "new") == SavedRun.read(runs / "both").metrics
    assert "dev_macro_f1" not in read_json(runs / "new/run.json")


def test_a_copy_beside_a_runs_model_is_not_taken_for_it(runs):
    copy = shutil.copytree(runs / "nb/model", runs / "lr/other")
    with pytest.raises(UserError, match="no record of a dev set"):
        build_cascade(copy)


def test_a_run_that_scored_no_test_set_is_told_how_to(runs):
    build_ensemble([runs / "lr", runs / "nb"], runs / "new", dev_only=True)
    with pytest.raises(UserError, match=r"no scores yet.*from scoring a test set"):
        SavedRun.read(runs / "new")


def test_the_model_is_complete_without_its_members(runs):
    mean = np.mean([offenselab.load(runs / name).predict_proba(POSTS) for name in ("lr", "nb")], 0)
    for name in ("lr", "nb"):
        shutil.rmtree(runs / name)
    np.testing.assert_allclose(offenselab.load(runs / "both").predict_proba(POSTS), mean)
    assert offenselab.load(runs / "both").predict([]) == []


def test_a_members_files_are_checksummed(runs):
    next((runs / "both" / "model" / "member2").iterdir()).write_bytes(b"x")
    with pytest.raises(UserError, match=r"member2.*damaged"):
        offenselab.load(runs / "both")


def test_scoring_a_sample_of_it_is_signed_and_compared(runs):
    results = evaluate(runs / "both" / "model", None, runs / "again", max_eval_examples=30)
    assert "|posts:30(sample)|" in results["demo"]["signature"]
    rows = compare([runs / "both", runs / "again"]).rows
    assert {row.name for row in rows} == {"both", "max_eval_examples=30"}


def test_the_same_command_does_not_take_its_own_output_for_a_member(runs):
    assert build_ensemble([runs], runs / "both") == SavedRun.read(runs / "both").metrics


def test_unlike_labels_are_refused_before_anything_is_written(runs):
    path = runs / "nb" / "model" / "model.json"
    manifest = read_json(path)
    manifest["labels"]["names"].reverse()
    write_json(path, sealed(manifest))
    with pytest.raises(UserError, match="same labels"):
        build_ensemble([runs / "lr", runs / "nb"], runs / "new")
    assert not (runs / "new").exists()


def test_one_model_is_no_ensemble_and_a_member_is_never_overwritten(runs):
    with pytest.raises(UserError, match="two or more"):
        build_ensemble([runs / "lr", runs / "lr" / "model"], runs / "new")
    with pytest.raises(UserError, match="one of the members"):
        build_ensemble([runs], runs / "lr", overwrite=True)
