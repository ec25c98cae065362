import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import offenselab
from offenselab.api.training import request_of
from offenselab.experiment.planning import plan_runs
from offenselab_lite.errors import UserError
from tests.own_files import TWO, demo_rows, write_csv
from tests.plans import plan_of


@pytest.fixture
def frame():
    return pd.DataFrame(demo_rows(TWO), columns=["body", "verdict"])


def test_a_frame_trains_as_its_file_does_and_a_second_call_resumes(frame, tmp_path):
    file = write_csv(tmp_path / "a.csv", demo_rows(TWO))
    runs = [
        offenselab.train(data, model="svm", output_dir=tmp_path / name)
        for data, name in ((file, "file"), (frame, "frame"), (frame, "frame"))
    ]
    assert len({run.metrics["custom"].macro_f1 for run in runs}) == 1
    assert runs[2].model.predict(["you stupid idiot"]) == ["remove"]
    assert str(runs[0].metrics["custom"]).startswith("Macro-F1 0.")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"label_column": "nope"}, "Pass `label_column`"),
        ({"learning_rate": 0.1}, "`learning_rate` does not apply to model='svm'"),
        ({"balance": "even"}, "Unknown `balance` 'even'"),
        ({"save_checkpoints_steps": 0}, "is 0, and must be a whole number from 1"),
        ({"warmup_proportion": float("nan")}, "must be a number from 0 to 1"),
        ({"adaptation": "labels"}, "need a `source_task`"),
        ({"train_on_dev": True}, "Pass train_on_dev=False"),
    ],
)
def test_errors_speak_of_arguments(frame, tmp_path, settings, words):
    with pytest.raises(UserError, match=words) as caught:
        offenselab.train(frame, model="svm", output_dir=tmp_path, **settings)
    assert "--" not in str(caught.value)


def test_lists_of_labels_have_no_harmless_one(frame, tmp_path):
    frame["verdict"] = [["rude", "spam"] if v == "remove" else ["legit"] for v in frame.verdict]
    with pytest.raises(UserError, match=r"write ok or \[\] in place of 'legit'"):
        offenselab.train(frame, model="svm", output_dir=tmp_path, harmless_label="legit")


def test_a_misspelt_argument(frame):
    with pytest.raises(TypeError, match="Did you mean text_column"):
        offenselab.train(frame, text_colum="body")


def test_the_estimator_is_at_home_in_scikit_learn(frame):
    classes = np.where(frame.verdict == "keep", 10, 2)
    pipeline = make_pipeline(FunctionTransformer(), offenselab.TextClassifier(harmless_label=10))
    assert (
        cross_val_score(clone(pipeline), frame.body, classes, cv=2, scoring="roc_auc").min() > 0.7
    )
    fitted = pickle.loads(pickle.dumps(pipeline.fit(frame[["body"]], classes)))
    assert fitted.predict(["you stupid idiot", "what a nice day"]).tolist() == [2, 10]


def test_a_setting_names_the_same_folder_however_it_is_typed():
    as_flags = plan_of("demo", "albert_base", None, {"num_train_epochs": 1.0, "calibrate": False})
    [folder] = plan_runs(
        request_of(task="demo", num_train_epochs=1, calibrate=0, init_checkpoint="")
    )
    assert folder.name == as_flags.folder_name


def test_a_corpus_without_its_columns_is_a_users_error(invented):
    (invented / "davidson/labeled_data.csv").write_text("a,b\n1,2\n")
    with pytest.raises(UserError, match="column"):
        offenselab.train(task="davidson", model="nb", data_dir=invented, output_dir=invented / "r")
