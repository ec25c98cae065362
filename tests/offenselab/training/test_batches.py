import collections
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab import parallel
from offenselab.data.examples import Example
from offenselab.training import balance, batches, records
from offenselab.training.shards import Encoding
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

CLASSES = [0] * 20 + [1] * 300 + [2] * 80  # Sorted, as the worst file would be.


class Numbers:
    cls_id, sep_id, fingerprint = 1, 2, "numbers"

    def encode(self, texts):
        return [[int(text)] * (1 + int(text) % 3) for text in texts]


@pytest.fixture
def make_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "ROWS_PER_SHARD", 25)
    monkeypatch.setattr(batches, "SHARDS_PER_POOL", 6)
    monkeypatch.setattr(parallel, "available_cores", lambda: 1)
    encoding = Encoding(LabelScheme(("a", "b", "c")), Numbers(), "none", max_seq_length=8)
    posts = [Example(str(n), str(n), tuple(np.eye(3)[c].tolist())) for n, c in enumerate(CLASSES)]
    shards = records.build_records({"train": posts}, encoding, tmp_path)["train"]
    return lambda balancing="none", seed=0: batches.Batches(
        tmp_path, shards, encoding, batch_size=32, balancing=balancing, seed=seed
    )


def rows(source, steps, start=0):
    drawn = itertools.islice(source.starting_at(start), steps)
    return [[int(ids[1]) for ids in batch.sequences] for batch in drawn]


def test_an_epoch_holds_each_row_once_unpadded_and_with_its_target(make_batches):
    epoch = list(itertools.islice(make_batches().starting_at(0), 13))
    assert [len(batch.sequences) for batch in epoch] == [32] * 12 + [16]
    seen = [(ids.tolist(), t.argmax()) for b in epoch for ids, t in zip(*b[:2], strict=True)]
    assert sorted(seen) == [([1, *[n] * (1 + n % 3), 2], c) for n, c in enumerate(CLASSES)]


def test_batches_mix_shards_and_epochs_mix_them_differently(make_batches):
    drawn = rows(make_batches(), 26)
    assert min(len({row // 25 for row in batch}) for batch in drawn) >= 4
    assert {row // 25 for row in drawn[0]} != {row // 25 for row in drawn[13]}
    assert drawn != rows(make_batches(seed=1), 26)


@pytest.mark.parametrize("start", [1, 9, 17, 18, 25])
def test_the_step_number_is_the_whole_state(make_batches, start):
    assert (
        rows(make_batches("oversample"), 4, start)
        == rows(make_batches("oversample"), 29)[start:][:4]
    )


@pytest.mark.parametrize(
    ("balancing", "bounds"), [("oversample", (1, 99)), ("undersample", (0, 1)), ("both", (0, 99))]
)
def test_resampling_follows_bulukins_formula(make_batches, balancing, bounds):
    source = make_batches(balancing)
    times = collections.Counter(itertools.chain(*rows(source, source.steps_per_epoch)))
    assert times.total() == source.rows_per_epoch
    for label in range(3):
        expected = np.clip(((1 / 3) / (CLASSES.count(label) / 400)) ** 0.9, *bounds)
        counts = [times[row] for row, own in enumerate(CLASSES) if own == label]
        assert np.mean(counts) == pytest.approx(expected, abs=0.03)
        assert set(counts) <= {np.floor(expected), np.ceil(expected)}


def test_class_weights_are_singhs(make_batches):
    batch = next(make_batches("weights").starting_at(0))
    assert batch.weights.tolist() == [[15, 1, 3.75][label] for label in batch.targets.argmax(1)]
    assert balance.loss_weights([8840, 4400, 0], "weights") == pytest.approx(
        [1, 2.009, 0], abs=1e-3
    )


@given(st.lists(st.integers(0, 10**7), min_size=2, max_size=6).filter(any))
def test_oversampling_never_loses_a_row_nor_overtakes_the_largest_class(counts):
    quotas = balance.quotas(counts, balance.repeats(counts, "oversample"))
    assert (quotas >= counts).all()
    assert quotas.max() == max(counts)


def test_records_that_vanish_are_a_clear_error(make_batches, tmp_path):
    next(tmp_path.glob("*.tfrecord")).unlink()
    with pytest.raises(UserError, match="were changed during training"):
        rows(make_batches(), 13)


def test_soft_labels_reach_the_batches_and_are_counted_by_their_majority(tmp_path):
    encoding = Encoding(LabelScheme(("a", "b", "c")), Numbers(), "none", 8, soft_labels=True)
    targets = [(2 / 3, 1 / 3, 0), (0, 1, 0), (0.2, 0.5, 0.3)]
    posts = [Example(str(n), str(n), target) for n, target in enumerate(targets)]
    [shard] = records.build_records({"train": posts}, encoding, tmp_path)["train"]
    source = batches.Batches(tmp_path, [shard], encoding, batch_size=3, balancing="none", seed=0)
    batch = next(source.starting_at(0))
    assert shard.label_counts == [1, 2, 0]
    np.testing.assert_allclose(batch.targets, [targets[s[1]] for s in batch.sequences], atol=1e-4)
