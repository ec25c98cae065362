"""Unfinished jobs: they go on, and neither take nor spoil another's work."""

import random
import resource
import shutil

import pytest

from offenselab import parallel
from offenselab.prediction import scoring
from offenselab.prediction.workspace import Workspace
from offenselab.settings.files import FileOptions
from offenselab_lite.errors import UserError
from offenselab_lite.model import Model
from tests.offenselab.prediction.files import (
    FRAME,
    LOAD,
    STORED,
    assert_scored,
    rows_of,
    score,
    written,
)


@pytest.fixture
def scored_texts(monkeypatch):
    """Batches hold two posts, and the third batch is interrupted."""
    batches, original = [], Model.judge

    def judge(self, texts):
        batches.append(texts)
        if len(batches) == 3:
            raise KeyboardInterrupt
        return original(self, texts)

    monkeypatch.setattr(scoring, "_BATCH_ROWS", 2)
    monkeypatch.setattr(Model, "judge", judge)
    return batches


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "xlsx", "parquet"])
def test_an_interrupted_job_goes_on_where_it_stopped(posts, model, scored_texts, suffix):
    out = written(posts.with_name(f"out.{suffix}"), "old")
    with pytest.raises(KeyboardInterrupt):
        score(posts, out.name, overwrite=True)
    assert out.read_text() == "old"
    with next(posts.parent.rglob("answers.jsonl")).open("a") as journal:
        journal.write('[["torn')
    score(posts, out.name)
    assert [text for batch in scored_texts[3:] for text in batch] == list(FRAME.text[4:])
    assert_scored(LOAD[suffix](out), model)


def test_workers_finish_a_linear_models_job_as_one_process_would(posts, scored_texts, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        score(posts, "out.csv")
    with monkeypatch.context() as patch:
        patch.setattr(parallel, "available_cores", lambda: 2)
        patch.setattr(scoring, "_ROWS_FOR_WORKERS", 1)
        by_workers = score(posts, "out.csv")
    assert len(scored_texts) == 3  # This process has scored nothing since it was interrupted.
    assert by_workers.read_bytes() == score(posts, "alone.csv").read_bytes()


@pytest.mark.parametrize("change", ["model", "input", "--text_column", "shard"])
def test_another_job_does_not_take_over_its_answers(posts, scored_texts, change):
    with pytest.raises(KeyboardInterrupt):
        score(posts, "out.csv")
    other = {
        "model": {"model_dir": STORED / "nb"},
        "--text_column": {"options": FileOptions(text_column="id")},
        "shard": {"num_shards": 2},
    }.get(change, {})
    if change == "input":
        posts.write_bytes(posts.read_bytes().replace(b"fool", b"hero"))
    with pytest.raises(UserError, match=f"differs from this one in its {change}"):
        score(posts, "out.csv", **other)
    afresh = score(posts, "out.csv", overwrite=True, **other)
    assert rows_of(afresh) == rows_of(score(posts, "clean.csv", **other))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_job_that_ran_out_of_space_goes_on(tmp_path, suffix):
    texts = [random.Random(number).randbytes(100).hex() for number in range(600)]
    source = written(tmp_path / "a.txt", "\n".join(texts))
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, usual[1]))
    try:
        with pytest.raises((OSError, UserError), match=r"too large|Free some space"):
            score(source, f"out.{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list(LOAD[suffix](score(source, f"out.{suffix}")).text) == texts


def test_two_jobs_cannot_share_an_output(posts):
    with Workspace(posts.with_name("out.csv")).locked():  # noqa: SIM117
        with pytest.raises(UserError, match="Another job"):
            score(posts, "out.csv")


def test_a_file_that_appears_meanwhile_is_kept(posts, monkeypatch):
    original, out = Model.judge, posts.with_name("out.csv")
    monkeypatch.setattr(Model, "judge", lambda *a: shutil.copy(posts, out) and original(*a))
    with pytest.raises(UserError, match="written by something else"):
        score(posts, out.name)
    assert out.read_bytes() == posts.read_bytes()
