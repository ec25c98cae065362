"""Posts that a model has learnt count in none of its dev and test scores."""

import html
import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import offenselab
from offenselab.comparison.comparing import compare
from offenselab.data import load_task
from offenselab.data.examples import Example
from offenselab.data.moderation import learnt_corpora
from offenselab.data.posts import repeat_key, wording_hashes, wording_key
from offenselab.data.tasks import TASKS
from offenselab.experiment import stage_data
from offenselab.experiment.reloading import RunPosts, learnt_by
from offenselab.export.writing import export_model
from offenselab.operations.diffing import diff_models
from offenselab.runs.contents import LEARNT_FILE
from offenselab.runs.folder import RunFolder
from offenselab.runs.learnt import Learnt
from offenselab.runs.migration import about_of
from offenselab.runs.saved import SavedRun
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from tests.own_files import TWO, demo_rows, own, write_csv
from tests.plans import build_ensemble, evaluate, plan_of

TRAIN, DEV, TEST = (demo_rows(TWO, split) for split in ("train", "dev", "test"))
FIRST_HALF, SECOND_HALF = TRAIN[::2], TRAIN[1::2]
DEMO = load_task("demo")


def trained(folder, train, dev=DEV, test=TEST, model="nb", **settings):
    folder.mkdir(exist_ok=True)
    files = {"train": train, "dev": dev, "test": test}
    paths = {f"{n}_file": write_csv(folder / f"{n}.csv", rows) for n, rows in files.items()}
    return offenselab.train(**paths, model=model, output_dir=folder / "run", **settings)


def reworded(rows):
    return [(f"@someone {text.upper()}!! http://t.co/x", label) for text, label in rows]


def examples(rows):
    return [Example(str(place), text, ()) for place, (text, _) in enumerate(rows)]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("first"), FIRST_HALF)


def test_a_run_scores_as_if_its_files_had_no_learnt_posts(first, tmp_path):
    seen = reworded(FIRST_HALF[:30])
    leaky = trained(tmp_path, FIRST_HALF, DEV + seen[:10], TEST + seen)
    assert leaky.metrics["custom"]["confusion"] == first.metrics["custom"]["confusion"]
    assert (leaky.model.predict_proba(["so rude"]) == first.model.predict_proba(["so rude"])).all()
    dev, test = leaky.metrics["custom"].notes
    assert "dev set of custom: 10 of 100 posts" in dev
    assert "test set of custom: 30 of 150 posts" in test
    assert len(RunPosts(RunFolder(leaky.folder)).unlearnt_dev()) == len(DEV)


def test_a_test_set_that_is_learnt_whole_is_refused_before_training(tmp_path):
    with pytest.raises(UserError, match="All 20 test posts of custom"):
        trained(tmp_path, FIRST_HALF, test=FIRST_HALF[:20])
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("lost", ["train.csv", f"run/{LEARNT_FILE}"], ids=["file", "record"])
def test_later_scores_need_only_the_record_or_the_training_file(tmp_path, lost):
    run = trained(tmp_path, FIRST_HALF)
    (tmp_path / lost).unlink()
    file = own(test_file=str(write_csv(tmp_path / "new.csv", FIRST_HALF[:25] + TEST)))
    later = evaluate(run.folder, output_dir=tmp_path / "later", own=file)["custom"]
    assert later["confusion"] == run.metrics["custom"]["confusion"]


def test_two_models_are_compared_and_averaged_on_what_neither_learnt(tmp_path):
    test = TEST + FIRST_HALF[:20] + SECOND_HALF[:5]
    halves = {"a": FIRST_HALF, "b": SECOND_HALF}
    runs = [trained(tmp_path / name, half, test=test).folder for name, half in halves.items()]
    assert [SavedRun.read(run).metrics["custom"].posts for run in runs] == [125, 140]
    diff = diff_models(*runs, own(test_file=str(tmp_path / "a/test.csv")))
    assert diff.posts == len(TEST)
    lead = compare(runs[::-1], bootstrap=True).bootstraps[0]
    assert lead.difference == pytest.approx(diff.leads["macro-F1"].difference)
    assert build_ensemble(runs, tmp_path / "both")["custom"].posts == len(TEST)


def test_no_export_carries_the_hashes(first, tmp_path):
    export_model(first.folder, tmp_path / "export", overwrite=False, export_format="onnx")
    [one] = wording_hashes([FIRST_HALF[0][0]])
    assert one.tobytes() in (first.folder / LEARNT_FILE).read_bytes()
    for file in (*(tmp_path / "export").rglob("*"), *(first.folder / "model").rglob("*")):
        assert not file.is_file() or one.tobytes() not in file.read_bytes()


def test_stored_hashes_keep_their_meaning():
    """The value is that of `printf helloworld | b2sum -l 64`."""
    assert wording_hashes(["@sam Hello, world!"]).tobytes().hex() == "6a4e8c267246645e"


_PIECES = [*"a_1é²́😂\ud83d @<>#-\n", "rt", "RT", "url", "user>", "http://", "&amp;", "ß"]


@given(st.lists(st.sampled_from(_PIECES)).map("".join) | st.text())
def test_a_wording_is_what_the_stored_hashes_were_made_from(text):
    dropped = r"https?://\S+|@\w+|<user>|\b(?:url|rt)\b|[\W_]"
    expected = re.sub(dropped, "", html.unescape(text).casefold())
    assert wording_key(text) == (expected or repeat_key(text))


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_a_run_inherits_what_its_starting_model_learnt(tmp_path, tiny_albert):
    settings = {"train_step": 1, "num_hidden_layers": 1, "max_seq_length": 16}
    settings |= {"blend_linear": False}
    start = trained(
        tmp_path / "a", FIRST_HALF, model="albert_large", init_checkpoint=tiny_albert, **settings
    )
    seen = {"dev": DEV + FIRST_HALF[:10], "test": TEST + FIRST_HALF[10:40]}
    after = trained(
        tmp_path / "b", SECOND_HALF, **seen, model=None, init_checkpoint=start.folder, **settings
    )
    assert after.metrics["custom"].posts == len(TEST)
    record = SavedRun.read(after.folder).record
    assert record.stages[-1].rows["dev"] == len(DEV)
    assert record.settings["model"] == "albert_large", "it keeps its name too"
    with pytest.raises(UserError, match="holds a trained albert_large"):
        trained(tmp_path / "c", TRAIN, model="albert_base", init_checkpoint=start.folder)

    (after.folder / LEARNT_FILE).unlink()  # As in a stored run.
    shutil.move(start.folder / LEARNT_FILE, tmp_path)
    learnt = learnt_by(after.folder / "model", None)
    assert learnt.among(examples(TRAIN + TEST), None, None).sum() == len(TRAIN)


@pytest.mark.parametrize(("held_out", "dev_posts"), [(None, 50), ("demo", 90)])
def test_a_source_stage_takes_its_posts_out_of_the_targets_dev_set(tmp_path, held_out, dev_posts):
    rows = demo_rows(split="dev", mark="")[:40] + demo_rows()
    train = str(write_csv(tmp_path / "a.csv", rows))
    others = {n: str(write_csv(tmp_path / f"{n}.csv", demo_rows(split=n))) for n in ("dev", "test")}
    files = own(train_file=train, dev_file=others["dev"], test_file=others["test"])
    settings = {"held_out_tasks": held_out} if held_out else {}
    plan = plan_of("demo", "albert_base", "tuned", settings, source_task=["custom"], own=files)
    source = stage_data.load_stage(plan.up_to(1), None)
    assert stage_data.load_stage(plan, None, [source]).summary.rows["dev"] == dev_posts


def test_a_public_task_keeps_its_published_split_but_only_in_the_run_that_trained_on_it():
    test = list(DEMO.test)
    learnt = Learnt().after(TASKS["demo"], ["train"], test[:20])
    assert not learnt.among(test, TASKS["demo"], None).any()
    assert learnt.among(test, TASKS["davidson"], None).sum() == 20
    assert learnt.inherited().among(test, TASKS["demo"], None).sum() == 20
    assert learnt.after(TASKS["demo"], ["train"], []).among(test, TASKS["demo"], None).sum() == 20


def test_the_ready_model_is_known_by_its_corpora(invented):
    learnt = learnt_by(manifests.require_folder(Path("moderation")), invented)
    data = load_task("dynahate", invented)
    assert learnt.among(list(data.train), TASKS["dynahate"], invented).any()
    assert not learnt.among([*data.dev, *data.test], TASKS["dynahate"], invented).any()


def test_the_ready_models_entry_names_the_training_split_of_each_corpus():
    entry = json.loads(json.dumps(learnt_corpora.ready_model_entry()))
    assert about_of(entry).learnt_from == {
        name: ["train"] for name in TASKS["moderation"].scored_on
    }


def test_toxcom_stands_in_for_the_ready_models_copy_of_it(tmp_path):
    header = ["id", "comment_text", *TASKS["toxcom"].labels.names]
    (tmp_path / "toxcom").mkdir()
    write_csv(
        tmp_path / "toxcom/train.csv", [(n, f"post {n}", *"100000") for n in range(200)], header
    )
    learnt = Learnt(corpora={"jigsaw2018": ["train"]})
    test = list(load_task("toxcom", tmp_path).test)
    assert 0.8 < learnt.among(test, TASKS["toxcom"], tmp_path).mean() < 1


def test_an_untaught_label_is_left_out_of_macro_f1(tmp_path):
    def rows(split, threat):
        return [(text, int(label == "remove"), threat(label)) for text, label in split]

    header = ["text", "toxic", "threat"]
    metrics = offenselab.train(
        write_csv(
            tmp_path / "a.csv", rows(TRAIN, lambda label: 0 if label == "keep" else ""), header
        ),
        test_file=write_csv(
            tmp_path / "b.csv", rows(TEST, lambda label: int(label == "remove")), header
        ),
        label_columns="toxic,threat",
        model="svm",
        output_dir=tmp_path / "run",
    ).metrics["custom"]
    assert metrics.macro_f1 == metrics.per_class["toxic"].f1 > 0.7
    assert metrics.interval[0] < metrics.macro_f1 < metrics.interval[1]
