"""A stored run gets its own posts back, or says that it cannot."""

import dataclasses
import json

import pytest

import offenselab
from offenselab.data.corpus import ABUSE_LABELS
from offenselab.data.loading import load
from offenselab.data.own.tasks import resolve_task
from offenselab.data.tasks import TASKS
from offenselab.experiment.reloading import RunPosts
from offenselab.runs.folder import RunFolder
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256
from offenselab_lite.labels import LabelScheme
from tests.own_files import demo_rows, own, write_csv
from tests.plans import build_ensemble, evaluate


def older_run(file, content):
    """Returns a run whose record says that the first release made it of `content`."""
    write_csv(file, demo_rows())
    folder = RunFolder(offenselab.train(file, model="nb", output_dir=file.parent / "run").folder)
    file.write_bytes(content)
    stored = json.loads((folder.path / "run.json").read_text())
    del stored["kind"], stored["files"][0]["encoding"]
    stored["checksums"] = {f"train_file/{file.name}": sha256(file)}
    (folder.path / "run.json").write_text(json.dumps(stored))
    return folder


def test_apostrophes_before_formulas_stay_and_so_does_the_split(tmp_path):
    rows = [(f"'@sam {text}", label) for text, label in demo_rows()]
    folder = older_run(tmp_path / "a.csv", write_csv(tmp_path / "b.csv", rows).read_bytes())
    exact = tmp_path / "a.jsonl"  # JSON has no guards to take off.
    exact.write_text("\n".join(json.dumps({"text": t, "label": label}) for t, label in rows))
    wanted = load(resolve_task("custom", own(train_file=str(exact))), None).dev
    assert [post.text for post in RunPosts(folder).last_stage[1].dev] == [p.text for p in wanted]


def test_a_post_that_was_only_a_title_stays_out(tmp_path):
    rows = [(text * bool(n % 5), label, text) for n, (text, label) in enumerate(demo_rows())]
    file = write_csv(tmp_path / "a.csv", rows, ["text", "label", "title"])
    wanted = load(resolve_task("custom", own(train_file=str(file), text_column="text")), None).dev
    folder = older_run(file, file.read_bytes())
    stored = json.loads((folder.path / "run.json").read_text())
    stored["files"][0]["without_text"] = len(rows[::5])
    (folder.path / "run.json").write_text(json.dumps(stored))
    assert [post.text for post in RunPosts(folder).last_stage[1].dev] == [p.text for p in wanted]


@pytest.mark.parametrize("legacy_rows", [1, 99])
def test_a_file_in_two_encodings_is_not_read_as_other_posts(tmp_path, legacy_rows):
    encodings = ["cp1252"] * legacy_rows + ["utf-8"] * (100 - legacy_rows)
    rows = (f"un café très chaud {n},{n % 2}\n".encode(e) for n, e in enumerate(encodings))
    folder = older_run(tmp_path / "a.csv", b"text,label\n" + b"".join(rows))
    with pytest.raises(UserError, match="posts cannot be rebuilt"):
        RunPosts(folder).unlearnt_dev()
    assert offenselab.load(folder.path).labels == ("bad", "ok", "rude")


def test_naming_zero_as_harmless_keeps_the_default_folder(tmp_path):
    file = write_csv(tmp_path / "a.csv", demo_rows(("2", "1", "0")))
    run = offenselab.train(file, model="nb", harmless_label="0", runs_dir=tmp_path)
    assert (run.folder.name, run.model.harmless_label) == ("custom-nb", "0")


def test_an_older_ensemble_is_scored_again_on_its_members_file(tmp_path):
    file = write_csv(tmp_path / "a.csv", demo_rows())
    runs = [offenselab.train(file, model=name, runs_dir=tmp_path).folder for name in ("nb", "svm")]
    both = tmp_path / "both"
    then = build_ensemble(runs, both)["custom"]
    stored = json.loads((both / "run.json").read_text())
    del stored["kind"]
    (both / "run.json").write_text(json.dumps(stored))
    (both / "learnt_posts.safetensors").unlink()
    assert evaluate(both, runs_dir=tmp_path)["custom"].macro_f1 == then.macro_f1


def test_a_run_with_seven_labels_is_scored_again_and_its_posts_reloaded(invented, monkeypatch):
    seven, folder = LabelScheme(ABUSE_LABELS, multi_label=True), invented / "run"
    with monkeypatch.context() as released:
        released.setitem(TASKS, "convabuse", dataclasses.replace(TASKS["convabuse"], labels=seven))
        released.setattr("offenselab.data.moderation.corpus.LABELS", seven)
        offenselab.train(task="convabuse", model="svm", data_dir=invented, output_dir=folder)
    before = RunFolder(folder).read_metrics()["convabuse"]

    after = evaluate(folder, ["convabuse", "sms_spam"], invented / "again", data_dir=invented)
    assert list(after) == ["convabuse"]
    for key in ("macro_f1", "signature"):
        assert after["convabuse"][key] == before[key]
    with pytest.raises(UserError, match="none of the labels that are known in sms_spam"):
        evaluate(folder, ["sms_spam"], invented / "spam", data_dir=invented)
    posts = RunPosts(RunFolder(folder), invented)
    (_, data), [test] = posts.last_stage, posts.test_sets()
    assert {len(post.target) for post in (*data.dev, *test.examples)} == {7}
