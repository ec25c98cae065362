import pytest

import offenselab
from offenselab.cli.main import main
from offenselab.experiment.export_records import export_tsv
from offenselab.experiment.input_protection import protect_inputs
from offenselab.experiment.planning import make_plan
from offenselab.runs.folder import RunFolder
from offenselab.runs.saved import SavedRun
from offenselab_lite.errors import UserError
from tests.own_files import demo_rows, own, write_csv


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
    plan = make_plan("custom", "albert_base", own=own(train_file=str(log)))
    with pytest.raises(UserError, match=f"would be {message}"):
        export_tsv(plan, tmp_path)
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
        make_plan("demo", "albert_base", "tuned", each) for each in ({}, {"train_batch_size": 16})
    ]
    assert plans[0].folder_name != plans[1].folder_name


def test_a_runs_tables_hold_no_formula_and_are_still_read(tmp_path):
    rows = [(f"=1+{n}", *row) for n, row in enumerate(demo_rows(("=2+2", "'quoted", "ok")))]
    file = write_csv(tmp_path / "a.csv", rows, ("id", "text", "label"))
    folder = offenselab.train(file, model="nb", output_dir=tmp_path / "run").folder
    before = SavedRun.read(folder).predictions("custom")
    for _ in range(2):
        RunFolder(folder).make_spreadsheet_safe()
    cells = (folder / "predictions/custom.tsv").read_text(encoding="utf-8").split()
    assert not [cell for cell in cells if cell.startswith("=")]
    after = SavedRun.read(folder).predictions("custom")
    assert (after.ids, after.truth.tolist()) == (before.ids, before.truth.tolist())


def test_a_damaged_model_takes_no_file_of_the_users_with_it(folder):
    (folder / "model/model.json").write_text("{")
    (folder / "model/notes.txt").write_text("mine")
    with pytest.raises(UserError, match="would be lost"):
        offenselab.train(task="demo", model="nb", output_dir=folder, overwrite=True)
