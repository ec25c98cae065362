"""The real corpora, against the counts that the theses and the publishers give."""

import shutil

import pandas as pd
import pytest

from offenselab.data import load_task
from offenselab.data.conversions import convert, load_as_source
from offenselab.data.summary import summarize
from offenselab.data.tasks import TASKS
from offenselab_lite.errors import UserError

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("name", "train_and_dev", "dev", "test"),
    [
        ("davidson", 19_826, 4_957, (258, 3_879, 820)),
        ("solid", 13_240, 1_324, (179, 1_188, 2_807)),
        ("olid", 13_240, 1_324, (620, 27, 100, 78, 35)),
        ("olid_a", 13_240, 1_324, (620, 240)),
        ("olid_b", 4_400, 440, (213, 27)),
        ("olid_c", 3_876, 388, (100, 78, 35)),
        ("abuseval", 13_240, 1_324, (682, 106, 72)),
    ],
)
def test_counts(real_data_dir, name, train_and_dev, dev, test):
    data = load_task(name, real_data_dir)
    summary = summarize({"train": data.train, "dev": data.dev, "test": data.test})
    assert (summary.rows["train"], summary.rows["dev"]) == (train_and_dev - dev, dev)
    assert summary.label_counts["test"] == test
    assert data.deviations == ()


@pytest.mark.parametrize(("level", "rows"), [("a", 3_887), ("b", 1_422), ("c", 850)])
def test_solid_test_sets(real_data_dir, level, rows):
    data = load_task(f"solid_{level}", real_data_dir, test_only=True)
    assert (len(data.test), data.deviations) == (rows, ())


def test_text_is_what_pandas_reads(real_data_dir):
    davidson = pd.read_csv(real_data_dir / "davidson/labeled_data.csv")
    expected = davidson.sample(frac=1, random_state=42).tweet[:14_869]
    assert [e.text for e in load_task("davidson", real_data_dir).train] == list(expected)
    olid = pd.read_csv(real_data_dir / "olid/olid-training-v1.0.tsv", sep="\t", dtype=str)
    data = load_task("olid_a", real_data_dir)
    assert {e[:2] for e in [*data.train, *data.dev]} == set(zip(olid.id, olid.tweet, strict=True))


def test_a_copy_deviates_only_if_its_content_does(real_data_dir, tmp_path):
    original = load_task("davidson", real_data_dir)
    frame = pd.read_csv(real_data_dir / "davidson/labeled_data.csv")
    (tmp_path / "davidson").mkdir()

    def resaved(frame):
        path = tmp_path / "davidson/labeled_data.csv"
        frame.to_csv(path, sep="\t", encoding="utf-16", lineterminator="\r\n")
        return load_task("davidson", tmp_path)

    copy = resaved(frame)
    assert (copy.train, copy.deviations) == (original.train, ())
    assert (
        "100 posts here, where the published one has 24,783" in resaved(frame[:100]).deviations[0]
    )
    frame.loc[0, "class"] = 0
    assert "their labels differ" in resaved(frame).deviations[0]


def test_olid_with_other_line_ends(real_data_dir, tmp_path):
    (tmp_path / "olid").mkdir()
    for path in (real_data_dir / "olid").glob("*sv"):
        content = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\r\n", b"\n")
        (tmp_path / "olid" / path.name).write_bytes(content)
    copy, original = load_task("olid_b", tmp_path), load_task("olid_b", real_data_dir)
    assert (copy.dev, copy.test, copy.deviations) == (original.dev, original.test, ())


def test_toxcom_in_olids_labels(real_data_dir):
    if not (real_data_dir / "toxcom/train.csv").exists():
        pytest.skip("Toxcom is fetched by hand")
    data = load_as_source(TASKS["toxcom"], TASKS["toxcom"].labels, real_data_dir)

    def counts(examples):
        return summarize({"all": examples}).label_counts["all"]

    (clean, _), (_, untargeted), (individual, group, other) = (
        counts(convert(data.train, data.labels, TASKS[f"olid_{level}"].labels)) for level in "abc"
    )
    sample, whole = (987, 2_700, 1_438, 8_301), (1_405, 6_880, 7_940, 143_346)
    assert (group, individual, untargeted, clean) == (sample if data.deviations else whole)
    assert other == 0
    level_a = load_as_source(TASKS["toxcom"], TASKS["olid_a"].labels, real_data_dir)
    assert counts(level_a.train) == (group + individual + untargeted,) * 2


def test_the_public_founta_file_has_no_text(real_data_dir, tmp_path):
    public = real_data_dir / "founta/hatespeech_labels.csv"
    if not public.exists():
        pytest.skip("Founta is fetched by hand")
    (tmp_path / "founta").mkdir()
    shutil.copy(public, tmp_path / "founta")
    with pytest.raises(UserError, match="no text"):
        load_task("founta", tmp_path)
