import csv
import errno
import json
import logging
import math
import shutil
import signal
from unittest import mock

import filelock
import numpy as np
import pytest
from sklearn.metrics import f1_score

import offenselab
from core_tf import weights
from offenselab import machine
from offenselab.data import load_task
from offenselab.evaluation.scoring import Scored
from offenselab.experiment import dev_choices, results
from offenselab.export.writing import export_model
from offenselab.runs.contents import DEV_FILE
from offenselab.runs.migration import about_of
from offenselab.training import checkpoints
from offenselab.training.step import Stepper
from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UserError
from tests.plans import evaluate, plan_of, run

pytestmark = pytest.mark.trains

SVM = plan_of("demo", "svm")


@pytest.fixture(scope="module")
def bert_plan(tiny_bert):
    """Dropout in the encoder and the head, oversampling and early stopping, over three epochs."""

    def plan(**overrides):
        settings = {
            "init_checkpoint": str(tiny_bert),
            "num_hidden_layers": 1,  # Each layer takes time to trace.
            "learning_rate": 3e-3,
            "balance": "oversample",
        }
        return plan_of("demo", "bert_base", None, settings | overrides, max_train_examples=60)

    return plan


@pytest.fixture(scope="module")
def unbroken(bert_plan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run(bert_plan(), folder)
    return folder


def read(folder, name):
    return json.loads((folder / name).read_text())


def final_weights(folder):
    return read_arrays(folder / "model" / "weights.safetensors")


def before_step(monkeypatch, number, action):
    step = Stepper.step

    def spy(stepper, batch, current, **options):
        if current == number:
            action(stepper)
        return step(stepper, batch, current, **options)

    monkeypatch.setattr(Stepper, "step", spy)


def run_until_its_first_step(plan, folder, monkeypatch):
    """Spares the tracing."""
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Stepper, "step", mock.Mock(side_effect=KeyboardInterrupt))
        run(plan, folder)


def test_the_folder_tells_one_story(unbroken):
    metrics, facts = read(unbroken, "metrics.json")["demo"], read(unbroken, "run.json")
    with (unbroken / "predictions" / "demo.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    test = load_task("demo").test
    predictions = [row["prediction"] for row in rows]

    assert list(rows[0]) == ["id", "label", "prediction", "p_hateful", "p_offensive", "p_neither"]
    assert [row["id"] for row in rows] == [post.id for post in test]
    assert offenselab.load(unbroken / "model").predict([post.text for post in test]) == predictions
    expected = f1_score([row["label"] for row in rows], predictions, average="macro")
    assert metrics["macro_f1"] == pytest.approx(expected)
    assert f"demo/macro_f1 = {metrics['macro_f1']}\n" in (unbroken / "eval_results.txt").read_text()
    assert facts["settings"]["learning_rate"] == 3e-3
    assert facts["stages"][0]["rows"] == {"train": 60, "dev": 90, "test": 120}
    assert list(facts["checksums"]) == list(load_task("demo").checksums)
    assert list((unbroken / "logs").glob("events.out.tfevents*"))


def test_a_sample_is_marked_in_every_output(unbroken):
    names = [
        "run.json",
        "metrics.json",
        "eval_results.txt",
        "predictions/NOTES.txt",
        "model/model.json",
    ]
    assert all("a sample: 60 of the 390" in (unbroken / name).read_text() for name in names)


@pytest.mark.parametrize(("flags", "warned"), [("avx2 fma", True), ("avx512f avx512_bf16", False)])
def test_bfloat16_warns_of_a_cpu_without_it(bert_plan, tmp_path, monkeypatch, said, flags, warned):
    monkeypatch.setattr(machine, "CPU_INFO", tmp_path / "cpuinfo")
    machine.CPU_INFO.write_text(f"flags\t\t: {flags}\n")
    run_until_its_first_step(bert_plan(bfloat16=True), tmp_path / "run", monkeypatch)
    assert ("no bfloat16 instructions" in said.text) == warned


def test_bfloat16_reaches_training(bert_plan, unbroken, tmp_path):
    run(bert_plan(bfloat16=True), tmp_path, eval_tasks=[])
    ours, theirs = (final_weights(each)["head/output/kernel"] for each in (tmp_path, unbroken))
    assert ours.dtype == np.float32
    assert 0 < np.abs(ours - theirs).max() < 0.02


def test_a_run_whose_record_lacks_bfloat16_is_a_float32_run(bert_plan, unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "run")
    record = json.loads((folder / "run.json").read_text())
    del record["settings"]["bfloat16"]
    (folder / "run.json").write_text(json.dumps(record))
    with pytest.raises(UserError, match="bfloat16 was False, and is now True"):
        run(bert_plan(bfloat16=True), folder)
    run(bert_plan(), folder)
    np.testing.assert_equal(final_weights(folder), final_weights(unbroken))


def test_after_ctrl_c_a_run_goes_on_to_the_same_weights(bert_plan, unbroken, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        before_step(patch, 6, lambda _: signal.raise_signal(signal.SIGINT))
        run(bert_plan(), tmp_path)
    before_step(monkeypatch, 6, lambda _: pytest.fail("A finished step was taken again"))
    run(bert_plan(), tmp_path)
    np.testing.assert_equal(final_weights(tmp_path), final_weights(unbroken))
    assert read(tmp_path, "metrics.json") == read(unbroken, "metrics.json")


@pytest.mark.slow
def test_a_full_disk_spares_the_last_checkpoint(bert_plan, unbroken, tmp_path, monkeypatch):
    def half_a_file(path, arrays):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        before_step(patch, 4, lambda _: patch.setattr(checkpoints, "write_arrays", half_a_file))
        run(bert_plan(), tmp_path, save_checkpoints_secs=0)
    before_step(monkeypatch, 3, lambda _: pytest.fail("A saved step was taken again"))
    run(bert_plan(), tmp_path)
    np.testing.assert_equal(final_weights(tmp_path), final_weights(unbroken))


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(
    bert_plan, tmp_path, monkeypatch
):
    def poison(stepper):
        stepper.network.named_variables["head/output/bias"].assign([np.nan] * 3)

    before_step(monkeypatch, 3, poison)
    with pytest.raises(UserError, match="loss became nan at step 4"):
        run(bert_plan(), tmp_path, save_checkpoints_steps=2)
    saved = read_arrays(tmp_path / "checkpoint.safetensors")
    assert json.loads(saved["state"].tobytes())["progress"]["step"] == 2
    assert all(np.isfinite(array).all() for array in saved.values())
    assert not (tmp_path / "model").exists()


@pytest.mark.slow
def test_early_stopping_ends_with_the_best_weights(bert_plan, tmp_path, monkeypatch):
    scores, at_the_peak = iter([0.2, 0.6, 0.5, 0.6, 0.9]), {}
    monkeypatch.setattr(dev_choices, "score_in_training", lambda *_: next(scores))
    before_step(
        monkeypatch, 4, lambda s: at_the_peak.update(weights.snapshot(s.network.named_variables))
    )
    run(bert_plan(eval_step=2), tmp_path, eval_tasks=[])
    assert read(tmp_path, "run.json")["stages"][0]["step"] == 8
    np.testing.assert_equal(final_weights(tmp_path), at_the_peak)


@pytest.mark.slow
def test_dev_can_be_watched_without_changing_the_run(bert_plan, tmp_path, monkeypatch):
    scores = iter([0.9, 0.3, 0.2, 0.1])
    monkeypatch.setattr(dev_choices, "score_in_training", lambda *_: next(scores))
    plain = {"early_stopping": False, "decision_offsets": False, "train_step": 8}
    run(bert_plan(**plain), tmp_path / "plain", eval_tasks=[])
    run(bert_plan(**plain, eval_step=2), tmp_path / "watched", eval_tasks=[])
    [stage] = read(tmp_path / "watched", "run.json")["stages"]
    assert stage["dev_scores"] == [[2, 0.9], [4, 0.3], [6, 0.2], [8, 0.1]]
    assert 0 < stage["dev_macro_f1"] <= 1
    np.testing.assert_equal(final_weights(tmp_path / "watched"), final_weights(tmp_path / "plain"))


@pytest.mark.slow
def test_a_run_that_began_with_plain_dev_scores_ends_with_them(bert_plan, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        before_step(patch, 2, lambda _: signal.raise_signal(signal.SIGINT))
        run(bert_plan(eval_step=2, train_step=6), tmp_path)
    record = read(tmp_path, "run.json")
    del record["settings"]["stop_on_offsets"]
    (tmp_path / "run.json").write_text(json.dumps(record))
    judged = []
    monkeypatch.setattr(dev_choices, "score_in_training", lambda by, *_: judged.append(by) or 0.0)
    run(bert_plan(eval_step=2, train_step=6), tmp_path, eval_tasks=[])
    assert {recipe.stop_on_offsets for recipe in judged} == {False}


@pytest.mark.slow
def test_bulukins_head_and_other_attention_heads_are_saved_and_exported(bert_plan, tmp_path):
    settings = {"head": "projection_gelu", "extra_dense_layers": 1, "num_attention_heads": 4}
    run(bert_plan(**settings, train_step=3, blend_linear=False), tmp_path / "run", eval_tasks=[])
    saved = final_weights(tmp_path / "run")
    assert saved["transformer/layer_0/self_attention/query/kernel"].shape == (32, 4, 8)
    assert saved["head/projection/kernel"].shape == (128, 32)
    with (tmp_path / "run" / DEV_FILE).open() as file:
        in_training = [float(row["p_hateful"]) for row in csv.DictReader(file, delimiter="\t")]
    export_model(tmp_path / "run/model", tmp_path / "onnx", overwrite=False, export_format="onnx")
    texts = [post.text for post in load_task("demo").dev]
    for folder in ("run/model", "onnx"):
        scores = offenselab.load(tmp_path / folder).predict_proba(texts)
        np.testing.assert_allclose(scores[:, 0], in_training, atol=1e-4)


@pytest.mark.slow
def test_training_can_start_from_an_earlier_runs_encoder(bert_plan, unbroken, tmp_path):
    # The only step is the warm-up's first, at rate 0.
    settings = {"train_step": 1, "warmup_step": 1, "decision_offsets": False}
    run(bert_plan(init_checkpoint=str(unbroken / "model"), **settings), tmp_path)
    earlier, later = final_weights(unbroken), final_weights(tmp_path)
    moved = {name for name in earlier if not np.array_equal(earlier[name], later[name])}
    assert moved == {"head/output/kernel", "head/output/bias"}


def test_a_model_with_one_answer_gets_a_warning(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(
        "offenselab.experiment.dev_choices.choose_offsets", lambda dev, **_: (0.0, 0.0, 99.0)
    )
    with caplog.at_level(logging.WARNING, "offenselab"):
        run(SVM, tmp_path)
    assert "every post the same answer (neither). Try" in caplog.text


@pytest.mark.parametrize(
    ("model", "recipe", "changes", "first_cure"),
    [
        ("albert_base", "thesis", {}, "--bias_correction"),
        ("albert_base", "thesis", {"bias_correction": True}, "--recipe=tuned"),
        ("albert_base", "thesis", {"optimizer": "adam"}, "--recipe=tuned"),
        ("ernie_base", "thesis", {}, "--recipe=tuned"),
        ("albert_base", "tuned", {}, "a longer warm-up"),
    ],
)
def test_that_warning_offers_what_is_still_untried(model, recipe, changes, first_cure, caplog):
    truth = np.eye(3, dtype=bool)
    collapsed = Scored(load_task("demo").labels, list("abc"), truth, np.eye(3)[[0, 0, 0]])
    about = about_of({"model": model, "recipe": recipe})
    settings = plan_of("solid_a", model, recipe, changes).settings
    with caplog.at_level(logging.WARNING, "offenselab"):
        results._warn_of_one_label(collapsed, about, settings)
    assert f"Try {first_cure}, " in caplog.text


def test_a_finished_run_is_kept_from_other_settings_and_other_processes(tmp_path):
    first = run(SVM, tmp_path)
    stamp = (tmp_path / "model" / "model.json").stat().st_mtime_ns
    other = plan_of("demo", "svm", None, {"balance": "undersample"})
    with pytest.raises(UserError, match=r"balance was \w+, and is now undersample.*--overwrite"):
        run(other, tmp_path)
    with (
        filelock.FileLock(tmp_path / ".lock"),
        pytest.raises(UserError, match="Another run is using"),
    ):
        run(SVM, tmp_path, overwrite=True)
    assert run(SVM, tmp_path) == first
    assert (tmp_path / "model" / "model.json").stat().st_mtime_ns == stamp

    (tmp_path / "my_notes.txt").write_text("keep")
    run(other, tmp_path, overwrite=True)
    assert read(tmp_path, "run.json")["settings"]["balance"] == "undersample"
    assert (tmp_path / "my_notes.txt").read_text() == "keep"


def test_a_folder_of_the_users_own_is_never_cleared(tmp_path):
    (tmp_path / "logs").mkdir()
    with pytest.raises(UserError, match="not a run's folder"):
        run(SVM, tmp_path, overwrite=True)
    assert (tmp_path / "logs").is_dir()


def test_a_saved_model_scores_as_it_did_in_its_run(unbroken, tmp_path):
    assert evaluate(unbroken / "model", output_dir=tmp_path) == read(unbroken, "metrics.json")


def test_test_sets_with_other_labels_are_refused_before_training(tmp_path):
    with pytest.raises(UserError, match="cannot be scored on olid_a"):
        run(SVM, tmp_path / "run", eval_tasks=["olid_a"])
    assert not (tmp_path / "run").exists()


@pytest.mark.real
def test_singhs_svm_lands_near_his_figure_and_only_it_is_compared(real_data_dir, tmp_path):
    metrics = run(plan_of("olid_a", "svm"), tmp_path / "full", data_dir=real_data_dir)["olid_a"]
    assert metrics["published"] == {"macro_f1": 0.690, "source": "Singh (2020)"}
    assert metrics["macro_f1"] == pytest.approx(0.690, abs=0.03)

    sampled = plan_of("olid_a", "svm", max_train_examples=500)
    assert "published" not in run(sampled, tmp_path / "sample", data_dir=real_data_dir)["olid_a"]
    rows = read(tmp_path / "sample", "run.json")["stages"][0]["rows"]
    assert (rows["train"], rows["dev"]) == (450, 50)


def test_someone_elses_run_json_is_not_taken_for_ours(tmp_path):
    (tmp_path / "run.json").write_text('{"mine": 1}')
    with pytest.raises(UserError, match="not in run format"):
        run(SVM, tmp_path, overwrite=True)
    assert read(tmp_path, "run.json") == {"mine": 1}


@pytest.mark.parametrize(
    ("start", "message"), [("model", "its own --init_checkpoint"), ("typo", "typo")]
)
def test_overwrite_deletes_nothing_if_the_run_cannot_start(bert_plan, unbroken, start, message):
    with pytest.raises(UserError, match=message):
        run(bert_plan(init_checkpoint=str(unbroken / start)), unbroken, overwrite=True)
    assert (unbroken / "model" / "model.json").exists()


def test_a_saved_model_is_scored_under_the_labelling_it_learnt(invented, tmp_path):
    plan = plan_of("solid", "nb", individuals_hateful=True)
    trained = run(plan, tmp_path / "run", data_dir=invented)
    assert evaluate(tmp_path / "run", output_dir=tmp_path / "again", data_dir=invented) == trained


def test_the_batch_that_was_used_is_recorded(unbroken):
    (stage,) = read(unbroken, "run.json")["stages"]
    assert stage["batch_size"] == 4
    assert stage["total_steps"] == 3 * math.ceil(stage["posts_per_epoch"] / 4)
