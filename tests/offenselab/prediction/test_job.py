"""Where the answers go, and which jobs are refused."""

from pathlib import Path

import pytest

from offenselab.prediction.job import default_destination
from offenselab_lite.errors import UserError
from tests.offenselab.prediction.files import FRAME, rows_of, score, written


@pytest.mark.parametrize("count", [3, 9])
def test_shards_join_into_the_whole(posts, count):
    shards = [score(posts, f"{n}.csv", num_shards=count, shard_index=n) for n in range(count)]
    joined = [row for shard in shards for row in rows_of(shard)[1:]]
    assert joined == rows_of(score(posts, "whole.csv"))[1:]


def test_default_names():
    assert default_destination(Path("d/a.b.csv.gz"), 1, 0) == Path("d/a.b.predictions.csv.gz")
    assert default_destination(Path("a.txt"), 4, 1) == Path("a.predictions-00001-of-00004.tsv")
    assert default_destination(None, 1, 0) is None


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_the_input_is_never_overwritten(posts, link):
    if link:
        link(posts.with_name("link.csv"), posts)
    with pytest.raises(UserError, match="is the input itself"):
        score(posts, "link.csv" if link else posts.name, overwrite=True)


def test_an_output_is_replaced_only_on_request(posts):
    out = written(posts.with_name("out.csv"), "mine")
    with pytest.raises(UserError, match="exists already"):
        score(posts, out.name)
    assert out.read_text() == "mine"
    assert len(rows_of(score(posts, out.name, overwrite=True))) == 1 + len(FRAME)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("out.dat", {}, "names no format"),
        ("out.xlsx.gz", {}, "names no format"),
        (".", {}, "is a folder"),
        ("posts.csv/out.csv", {}, "Cannot write"),
        ("out.jsonl", {"spreadsheet_safe": True}, "is for CSV and TSV"),
        ("out.csv", {"num_shards": 2, "shard_index": 2}, "must be below 2"),
    ],
)
def test_a_job_that_cannot_work_is_refused(posts, name, settings, message):
    with pytest.raises(UserError, match=message):
        score(posts, name, **settings)


def test_a_bad_last_row_leaves_nothing_behind(tmp_path):
    source = written(tmp_path / "a.csv", "id,text\n" + "1,a\n" * 600 + "2,b,c\n")
    with pytest.raises(UserError, match="line 602"):
        score(source, "out.csv")
    assert list(tmp_path.iterdir()) == [source]
