"""The work around the networks, as contenders: records, the input pipeline and linear models."""

import itertools
from pathlib import Path

from benchmarks.turns import Work, serve
from offenselab.data import load_task
from offenselab.settings.commands import CreateRecords
from offenselab_lite import text


def _olid() -> list:
    data = load_task("olid_a")
    return [*data.train, *data.dev]


def plain_loop() -> Work:
    from benchmarks import plain_preprocessing

    texts = [post.text for post in _olid()]
    plain_preprocessing.clean(["#warmup"])  # Its start-up is left out, and ours is not.
    return lambda _: len(plain_preprocessing.clean(texts))


def same_text() -> Work:
    from benchmarks import plain_preprocessing

    texts = [post.text for post in _olid()]
    return lambda _: text.clean(texts, "bulukin") == plain_preprocessing.clean(texts)


def olid_records() -> Work:
    import albert_tf
    from offenselab.training.records import build_records
    from offenselab.training.shards import Encoding

    posts, tokenizer = _olid(), albert_tf.load_tokenizer("albert_base")
    encoding = Encoding(load_task("olid_a").labels, tokenizer, "bulukin", 128)

    def build(folder: str) -> int:
        build_records({"train": posts}, encoding, Path(folder))
        return len(posts)

    return build


def records() -> Work:
    """What create_tfrecords.py does, reading and checking the file included."""
    from offenselab.experiment.export_records import create_records

    def work(folder: str) -> None:
        places = {"output_dir": Path(folder, "records"), "data_dir": folder}
        create_records(
            CreateRecords.from_dict({"task": "solid_a", "preprocessing": "bulukin"} | places)
        )

    return work


def input_pipeline() -> Work:
    """An oversampled epoch of packed batches, with no network behind it."""
    import albert_tf
    from core_tf.packing import pack
    from offenselab.data.tasks import TASKS
    from offenselab.training.batches import Batches
    from offenselab.training.records import read_records
    from offenselab.training.shards import Encoding

    encoding = Encoding(
        TASKS["solid_a"].labels, albert_tf.load_tokenizer("albert_base"), "bulukin", 128
    )

    def read(folder: str) -> None:
        path = Path(folder, "records")
        shards = read_records(path)["train"]
        batches = Batches(path, shards, encoding, batch_size=32, balancing="oversample", seed=0)
        for batch in itertools.islice(batches.starting_at(0), batches.steps_per_epoch):
            pack(batch.sequences)

    return read


def linear() -> Work:
    """What run_classifier.py does for Bulukin's SVM, up to the saved model."""
    from offenselab.experiment.planning import make_plan
    from offenselab.experiment.run import run
    from offenselab.settings.request import Request
    from offenselab.settings.spec import Spec

    plan = make_plan(Spec(task="solid_a", model="svm", overrides={"num_train_epochs": 2}))
    return lambda folder: run(
        plan, Path(folder, "svm"), Request.from_dict({"data_dir": folder, "eval_tasks": ()})
    )


if __name__ == "__main__":
    everything = (plain_loop, same_text, olid_records, records, input_pipeline, linear)
    serve({work.__name__: work for work in everything})
