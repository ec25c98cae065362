import json
import pydoc
from unittest import mock

import pytest

import offenselab
from offenselab.cli.main import main
from offenselab.experiment.export_records import create_records
from offenselab.experiment.input_protection import protect_inputs
from offenselab.export.writing import export_model
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.running import predict_file
from offenselab.runs.folder import RunFolder
from offenselab.runs.saved import SavedRun
from offenselab.settings.commands import CreateRecords
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import cell_text
from offenselab.tabular.posts import open_posts
from offenselab_lite import store
from offenselab_lite.errors import UserError
from tests.own_files import TWO, demo_rows, write_csv
from tests.plans import plan_of


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    """These tests train many models, and look only at their files."""
    monkeypatch.setattr("baselines.linear_training._MOST_EPOCHS", 2)


@pytest.fixture
def folder(tmp_path):
    return offenselab.train(task="demo", model="nb", output_dir=tmp_path / "run").folder


def test_overwriting_removes_only_what_the_run_wrote(folder):
    names = [
        "predictions/mine.tsv",
        "logs/mine.txt",
        "records/mine",
        "notes/.draft.partial",
        ".a.partial",
    ]
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine")
    file = write_csv(folder / "predictions/corrected.csv", demo_rows())
    assert (
        offenselab.train(file, model="nb", output_dir=folder, overwrite=True).model.labels[0]
        == "bad"
    )
    assert all((folder / name).exists() for name in [*names, file])
    assert not (folder / "predictions/demo.tsv").exists()


@pytest.mark.parametrize(
    "name", ["model/corrected.csv", "predictions/demo.tsv", "eval_results.txt"]
)
def test_an_input_that_would_be_lost_stops_the_run_and_the_old_model_stays(folder, name):
    file = write_csv(folder / name, demo_rows())
    with pytest.raises(UserError, match=r"would be (lost|written)"):
        offenselab.train(file, model="nb", output_dir=folder, overwrite=True)
    assert file.exists()
    assert offenselab.load(folder).labels[0] == "hateful"


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_a_link_hides_no_overlap(tmp_path, link):
    file = write_csv(tmp_path / "a.csv", [])
    getattr(tmp_path / "b.csv", link)(file)
    with pytest.raises(UserError, match="--train_file"):
        protect_inputs({"train_file": file}, [tmp_path / "b.csv"])


@pytest.mark.parametrize(
    "command",
    [
        "compare run --output=log.csv",
        "compare . --html=run/model/model.json",
        "diff run run --test_file=new.csv --output=run/predictions/custom.tsv --overwrite",
        "review new.csv --model_dir=run --output=log.csv --overwrite",
        "audit hatecheck --model_dir=run --output=run/metrics.json",
    ],
)
def test_no_command_writes_over_a_run_or_its_posts(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "new.csv", demo_rows())
    offenselab.train(write_csv(tmp_path / "log.csv", demo_rows()), model="nb", output_dir="run")
    with pytest.raises(SystemExit):
        main(command.split())
    assert "would be written" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "message"), [("train.tsv", "written"), ("test.tsv", "lost")])
def test_paddles_files_replace_none_of_the_users(name, message, tmp_path):
    log = write_csv(tmp_path / ("train.tsv" if name == "train.tsv" else "log.csv"), demo_rows())
    before = write_csv(tmp_path / name, demo_rows()).read_bytes()
    command = CreateRecords.from_dict({"train_file": log, "format": "tsv", "output_dir": tmp_path})
    with pytest.raises(UserError, match=f"would be {message}"):
        create_records(command)
    assert (tmp_path / name).read_bytes() == before


def test_a_search_takes_a_number_for_a_files_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "2024", demo_rows())
    main(["search", "train_file=2024", "--vary=model=nb", "--output_dir=search"])
    assert "dev macro-F1" in capsys.readouterr().out


def test_a_finished_run_with_cut_weights_is_not_called_trained(folder):
    (folder / "model/linear.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match=r"damaged.*overwrite"):
        offenselab.train(task="demo", model="nb", output_dir=folder)


def test_the_default_batch_when_named_gets_a_folder_of_its_own():
    plans = [
        plan_of("demo", "albert_base", "tuned", each) for each in ({}, {"train_batch_size": 16})
    ]
    assert plans[0].folder_name != plans[1].folder_name


def test_a_runs_tables_hold_no_formula_and_are_still_read(tmp_path):
    rows = [(f"=1+{n}", *row) for n, row in enumerate(demo_rows(("=2+2", "'quoted", "ok")))]
    file = write_csv(tmp_path / "a.csv", rows, ("id", "text", "label"))
    folder = offenselab.train(file, model="nb", output_dir=tmp_path / "run").folder
    table = folder / "predictions/custom.tsv"
    assert not [cell for cell in table.read_text("utf-8").split() if cell.startswith("=")]
    guarded = SavedRun.read(folder).predictions("custom")
    RunFolder(folder).rewrite_tables(spreadsheet_safe=False)
    exact = [line.split("\t") for line in table.read_text("utf-8").splitlines()[1:]]
    assert [row[0] for row in exact] == guarded.ids
    assert {row[1] for row in exact} == {"=2+2", "'quoted", "ok"}
    assert set(guarded.ids) <= {row[0] for row in rows} and guarded.truth.any(axis=1).all()


def test_a_damaged_model_takes_no_file_of_the_users_with_it(folder):
    (folder / "model/model.json").write_text("{")
    (folder / "model/notes.txt").write_text("mine")
    with pytest.raises(UserError, match="would be lost"):
        offenselab.train(task="demo", model="nb", output_dir=folder, overwrite=True)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("step", ["training.linear.train", "experiment.pipeline.write_report"])
@pytest.mark.parametrize("error", [UserError, KeyboardInterrupt])
def test_the_old_run_stays_whole_until_the_new_one_is(folder, step, error, monkeypatch):
    before = files_in(folder)
    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(f"offenselab.{step}", mock.Mock(side_effect=error("stopped")))
        offenselab.train(task="demo", model="svm", output_dir=folder, overwrite=True)
    assert before.items() <= files_in(folder).items()
    offenselab.train(task="demo", model="nb", output_dir=folder)  # It is still that run.
    assert before.items() <= files_in(folder).items()

    has_model = step.endswith("report")  # Then the same command goes on, and trains nothing.
    if has_model:
        monkeypatch.delattr("offenselab.training.linear.train")
    offenselab.train(task="demo", model="svm", output_dir=folder, overwrite=not has_model)
    assert files_in(folder).keys() == before.keys()
    saved = SavedRun.read(folder)
    assert saved.about.model == "svm" and "model:svm" in saved.metrics["demo"]["signature"]
    assert json.loads((folder / "model/model.json").read_text())["model"] == "svm"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "ensemble run other",
        "threshold other --recall=0.5",
    ],
)
def test_a_derived_run_that_fails_leaves_the_old_one(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = write_csv(tmp_path / "log.csv", demo_rows(TWO))
    for name, model in {"run": "nb", "other": "svm", "old": "nb"}.items():
        offenselab.train(log, model=model, output_dir=name)
    before, arguments = files_in(tmp_path), [*command.split(), "--output_dir=old", "--overwrite"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("offenselab_lite.store.save", save := mock.Mock(side_effect=UserError("no")))
        main(arguments)
    assert save.called and files_in(tmp_path) == before
    main(arguments)
    assert SavedRun.read(tmp_path / "old").about.model != "nb"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "slow_step"),
    [
        ("compare run --output=mine.csv", "compare.compare"),
        ("compare run --html=mine.csv", "compare.compare"),
        ("audit repeats --task=demo --output=mine.csv", "audit._load"),
        ("review new.csv --output=mine.csv", "sheets.doubtful_labels"),
        ("diff run run --test_file=new.csv --output=mine.csv", "sheets.diff_models"),
    ],
)
def test_an_output_replaces_a_file_only_on_request(command, slow_step, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder.parent)
    write_csv(folder.parent / "new.csv", demo_rows(("hateful", "offensive", "neither"), "test"))
    mine, step = folder.parent / "mine.csv", pydoc.locate(f"offenselab.cli.{slow_step}")

    def meanwhile(*arguments, **options):
        mine.write_text("mine")
        return step(*arguments, **options)

    monkeypatch.setattr(f"offenselab.cli.{slow_step}", meanwhile)
    for _ in ("it appears while the command runs", "it is there from the start"):
        with pytest.raises(SystemExit):
            main(command.split())
        assert "--overwrite" in capsys.readouterr().err
        assert mine.read_text() == "mine"
    main([*command.split(), "--overwrite"])
    assert mine.read_text("utf-8") != "mine"
    assert {path.name for path in folder.parent.iterdir()} == {"run", "new.csv", "mine.csv"}


def test_nothing_that_is_passed_on_names_a_folder(tmp_path):
    home = tmp_path / "ann smith, secret"
    home.mkdir()
    log = write_csv(home / "log.csv", demo_rows(TWO))
    runs = [home / name / "run" for name in "ab"]
    for run in runs:
        offenselab.train(log, model="nb", output_dir=run)
    (home / "c").mkdir()
    (home / "c/run.json").write_bytes((runs[0] / "run.json").read_bytes())  # It is skipped.
    main(["compare", str(home), f"--output={home / 'a.md'}", f"--html={home / 'a.html'}"])
    main(["compare", *map(str, runs), "--bootstrap", f"--output={home / 'b.tex'}"])
    export_model(runs[0], home / "export", overwrite=False)
    store.save(store.load(runs[0])[0], home / "copy", {"changes": {"embeddings": str(log)}})
    log.unlink()
    main(["report", str(runs[1])])
    holders = {path.name for path, content in files_in(home).items() if b"secret" in content}
    assert holders == {"run.json"}  # It must find the files again.


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl"])
def test_a_review_keeps_every_row_and_column(suffix, tmp_path):
    columns = ["id", "author", "body", "verdict", "doubt"]
    rows = [
        [f"-{n}a", "=ann", f"@sam {post}", label if n % 7 else "", "'+1"]
        for n, (post, label) in enumerate(demo_rows(TWO)[:50])
    ]
    lines = (json.dumps(dict(zip(columns, row, strict=True))) for row in rows)
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    sheet = tmp_path / f"sheet.{suffix}"
    main(["review", str(tmp_path / "log.jsonl"), f"--output={sheet}"])
    with open_posts(sheet, FileOptions(), labelled=True) as table:
        found = [list(map(cell_text, row.cells)) for row in table.rows]
    assert table.columns == [*columns, "suggested", "doubt_2"]
    assert sorted(row[:5] for row in found) == sorted(rows)
    doubts = [float(row[-1]) for row in found if row[3]]
    assert doubts == sorted(doubts, reverse=True)
    assert [bool(row[3]) for row in found] == [True] * 42 + [False] * 8


def test_a_post_that_is_too_long_to_score_goes_to_a_person(tmp_path):
    log = write_csv(tmp_path / "log.csv", demo_rows(TWO))
    offenselab.train(log, model="svm", output_dir=tmp_path / "run")
    policy, long = tmp_path / "policy", "You idiot. " + "a " * 50_000
    aims = ["--recall=0.5", "--base_rate=0.2"]
    main(["threshold", str(tmp_path / "run"), *aims, f"--output_dir={policy}"])
    posts = write_csv(tmp_path / "new.csv", [("hi", "ann"), (long, "bob")], ["text", "author"])
    predict_file(policy, PredictionJob(posts, tmp_path / "scored.jsonl"))
    scored = (tmp_path / "scored.jsonl").read_text().splitlines()
    assert json.loads(scored[1])["outcome"] == "review"
    main(["review", str(posts), f"--model_dir={policy}", "--top=2"])
    with open_posts(tmp_path / "new.review.xlsx", FileOptions(), labelled=False) as table:
        assert [row.cells[1:3] for row in table.rows] == [[long, "bob"], ["hi", "ann"]]


def test_a_labelled_post_that_is_too_long_comes_first_and_whole_on_the_sheet(tmp_path):
    rows = [*demo_rows(TWO)[:40], ("a" * 100_001, "keep")]
    main(["review", str(write_csv(tmp_path / "a.csv", rows)), f"--output={tmp_path}/b.jsonl"])
    first, *others = map(json.loads, (tmp_path / "b.jsonl").read_text().splitlines())
    assert (first["text"], first["label"], len(others)) == (*rows[-1], 40)
    assert first["suggested"].startswith("unscored")
