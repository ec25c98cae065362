import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import albert_tf
import ernie_tf
from core_tf.runtime import tf
from offenselab import parallel
from offenselab.data.examples import Example
from offenselab.training import records as records_module
from offenselab.training.records import build_records, read_records
from offenselab.training.shards import Encoding
from offenselab.training.tfrecord import encode_record, packed
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

LABELS = LabelScheme(("bad", "fine"))
POSTS = [Example(str(n), f"post {n} " + "word " * (n % 9), (n % 2, 1 - n % 2)) for n in range(25)]


@pytest.fixture
def encoding(tiny_albert, monkeypatch):
    monkeypatch.setattr(records_module, "ROWS_PER_SHARD", 10)
    monkeypatch.setattr(parallel, "available_cores", lambda: 1)
    return Encoding(LABELS, albert_tf.load_tokenizer(tiny_albert), "none", max_seq_length=16)


def read(folder, pattern="train*.tfrecord"):
    files = sorted(map(str, folder.glob(pattern)))
    examples = map(tf.train.Example.FromString, tf.data.TFRecordDataset(files).as_numpy_iterator())
    return [
        {name: list(feature.int64_list.value) for name, feature in each.features.feature.items()}
        for each in examples
    ]


def stamps(folder):
    return {path.name: path.stat().st_ino for path in folder.glob("*.tfrecord")}


@given(st.dictionaries(st.text(min_size=1), st.lists(st.integers(0, 2**63 - 1), max_size=200)))
def test_tensorflow_reads_what_we_encode(tmp_path_factory, features):
    folder = tmp_path_factory.getbasetemp()
    record = encode_record({name: packed(values) for name, values in features.items()})
    (folder / "train.tfrecord").write_bytes(record * 2)
    assert read(folder) == [features] * 2


def test_records_hold_googles_five_features(encoding, tmp_path):
    records = build_records({"train": POSTS}, encoding, tmp_path)
    pieces = encoding.tokenizer.encode([post.text for post in POSTS])
    for row, post, ids in zip(read(tmp_path), POSTS, pieces, strict=True):
        kept = [2, *ids[:14], 3]
        assert row == {
            "input_ids": kept + [0] * (16 - len(kept)),
            "input_mask": [1] * len(kept) + [0] * (16 - len(kept)),
            "segment_ids": [0] * 16,
            "label_ids": [post.target.index(1)],
            "is_real_example": [1],
        }
    manifest = json.loads((tmp_path / "manifest.json").read_text())["splits"]["train"]
    assert manifest["rows"] == 25
    assert manifest["long_rows"] == sum(len(ids) > 14 for ids in pieces) > 0
    assert read_records(tmp_path) == records


def test_long_rows_are_dropped_from_training_but_never_from_test(encoding, tmp_path):
    encoding = dataclasses.replace(encoding, drop_long_rows=True)
    build_records({"train": POSTS, "test": POSTS}, encoding, tmp_path)
    fitting = sum(len(ids) <= 14 for ids in encoding.tokenizer.encode([p.text for p in POSTS]))
    assert len(read(tmp_path)) == fitting < len(read(tmp_path, "test*.tfrecord")) == 25


@pytest.mark.parametrize("change", ["length", "preprocessing", "vocabulary", "text", "label"])
def test_stale_records_are_replaced(encoding, tiny_bert, tmp_path, change):
    posts = [post._replace(text=f"#SoGood {post.text}") for post in POSTS]
    build_records({"train": posts}, encoding, tmp_path / "reused")
    before = read(tmp_path / "reused")
    settings = {
        "length": {"max_seq_length": 12},
        "preprocessing": {"preprocessing": "singh"},
        "vocabulary": {"tokenizer": ernie_tf.load_tokenizer(tiny_bert)},
    }
    edits = {"text": {"text": "edited"}, "label": {"target": (0, 1)}}
    encoding = dataclasses.replace(encoding, **settings.get(change, {}))
    posts[3] = posts[3]._replace(**edits.get(change, {}))
    for folder in ("reused", "fresh"):
        build_records({"train": posts}, encoding, tmp_path / folder)
    assert before != read(tmp_path / "reused") == read(tmp_path / "fresh")


def test_an_interrupted_build_keeps_its_shards_and_a_cut_file_is_redone(encoding, tmp_path):
    def interrupted():
        yield from POSTS[:22]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_records({"train": interrupted()}, encoding, tmp_path)
    assert not (tmp_path / "manifest.json").exists()
    first, second = sorted(tmp_path.glob("*.tfrecord"))
    kept = stamps(tmp_path)[first.name]
    second.write_bytes(second.read_bytes()[:-7])
    (tmp_path / "train-mine.tfrecord").touch()

    build_records({"train": POSTS}, encoding, tmp_path)
    assert stamps(tmp_path)[first.name] == kept
    assert len(read(tmp_path)) == 25
    assert (tmp_path / "train-mine.tfrecord").exists()


def test_a_job_array_and_a_process_pool_give_the_same_files(encoding, tmp_path, monkeypatch):
    encoding = dataclasses.replace(encoding, preprocessing="bulukin")  # It needs NLTK.
    splits = {"train": POSTS, "dev": POSTS[:4]}
    shares = [
        build_records(splits, encoding, tmp_path / "array", num_jobs=3, job_index=index)
        for index in (2, 0, 1)
    ]
    assert shares[:2] == [None, None]
    monkeypatch.setattr(parallel, "available_cores", lambda: 2)
    assert shares[2] == build_records(splits, encoding, tmp_path / "pool")
    assert np.array_equal(read(tmp_path / "array"), read(tmp_path / "pool"))


def test_other_splits_stay_only_while_they_match(encoding, tmp_path):
    everything = build_records({"train": POSTS, "test": POSTS[:4]}, encoding, tmp_path)
    assert build_records({"train": POSTS}, encoding, tmp_path) == everything
    build_records({"train": POSTS}, dataclasses.replace(encoding, max_seq_length=8), tmp_path)
    assert list(read_records(tmp_path)) == ["train"]
    assert not list(tmp_path.glob("test*"))


@pytest.mark.parametrize("theirs", ['{"name": "my app"}', "[1]", "notes"])
def test_someone_elses_manifest_is_never_replaced(encoding, tmp_path, theirs):
    (tmp_path / "manifest.json").write_text(theirs)
    with pytest.raises(UserError, match="would be lost"):
        build_records({"train": POSTS}, encoding, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [theirs]


def test_other_records_are_replaced_only_on_request(encoding, tmp_path):
    first = build_records({"train": POSTS, "test": POSTS[:4]}, encoding, tmp_path, overwrite=False)
    assert build_records({"train": POSTS}, encoding, tmp_path, overwrite=False) == first
    shorter = dataclasses.replace(encoding, max_seq_length=8)
    for posts, how in [(POSTS[1:], encoding), (POSTS, shorter)]:
        with pytest.raises(UserError, match="--overwrite"):
            build_records({"train": posts}, how, tmp_path, overwrite=False)
    assert build_records({"train": POSTS}, encoding, tmp_path, overwrite=False) == first
