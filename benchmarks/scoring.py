"""From raw text: our engines against plain ONNX Runtime, and the ready model against Detoxify."""

import functools
import os
import random
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import offenselab
from benchmarks.speed import US, batched, spread, standings
from benchmarks.turns import ROOT, contender, matrix_rate, race
from offenselab.data import load_task
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers, Precision
from offenselab.operations.exporting import export_run
from offenselab.plain_tables import table
from offenselab_lite import text
from offenselab_lite.cores import available_cores
from offenselab_lite.onnx_engine import INPUT, OnnxEngine

_ROUNDS, _SINGLE_POSTS, _COLD_STARTS = 3, 30, 3
_FIRST_ANSWER = "import {0}, sys; {0}.load(sys.argv[1]).predict(['you absolute clown'])"
_DETOXIFYS_FIRST_ANSWER = (
    "import transformers; "
    "transformers.pipeline('text-classification', 'unitary/toxic-bert')('you absolute clown')"
)


def engines(peers: str, scratch: Path) -> str:
    """ALBERT base is trained first, since dev must allow int8. $BENCHMARK_RUN names such a run."""
    run = Path(os.environ.get("BENCHMARK_RUN") or _short_run(scratch / "run"))
    export = run.with_name(f"{run.name}-onnx")
    export_run(run, export, export_format="onnx")
    with contender(peers, "peers", "onnx_exporter", available_cores()) as write:
        write(str(scratch / "albert.onnx"))
    plain = (peers, "peers", "onnx_scorer", available_cores(), scratch / "albert.onnx")
    entries = {
        US: (sys.executable, "lite", "scorer", export),
        "our TensorFlow engine": (sys.executable, "ours", "scorer", run),
        "ONNX Runtime": (*plain, "text"),
        "ONNX Runtime, given our cleaned text": (*plain, "cleaned"),
    }
    starts = {
        US: [sys.executable, "-c", _FIRST_ANSWER.format("offenselab_lite"), str(export)],
        "our TensorFlow engine": [
            sys.executable,
            "-c",
            _FIRST_ANSWER.format("offenselab"),
            str(run),
        ],
    }
    return "\n".join([_in_batches_and_alone(entries, 128), _cold_starts(starts), _bare_products()])


def ready_model(peers: str, _: Path) -> str:
    entries = {
        US: (sys.executable, "lite", "scorer", "moderation"),
        "Detoxify": (peers, "peers", "detoxify_scorer", available_cores()),
    }
    starts = {
        US: [sys.executable, "-c", _FIRST_ANSWER.format("offenselab_lite"), "moderation"],
        "Detoxify": [peers, "-c", _DETOXIFYS_FIRST_ANSWER],
    }
    return "\n".join([_in_batches_and_alone(entries, 192), _cold_starts(starts)])


def _bare_products() -> str:
    """What int8 can gain on this processor: ALBERT's width, on a post of usual length."""
    tokens, width, repeats = 32, 768, 50
    arrays = {
        "words": np.ones((tokens, width), np.float32),
        "square/kernel": np.eye(width, dtype=np.float32),
        "square/bias": np.zeros(width, np.float32),
    }
    posts = [range(tokens)] * available_cores()

    def rate(precision: Precision) -> int:
        graph = Graph()
        layers = Layers(graph, arrays, precision)
        multiply = functools.partial(layers.dense, name="square")
        product = graph.repeat(repeats, multiply, layers.look_up("words", INPUT))
        engine = OnnxEngine(graph.finished(product, tokens * width).SerializeToString())
        operations = 2 * len(posts) * repeats * tokens * width**2
        return round(matrix_rate(lambda: engine(posts), operations))

    precisions = Precision("float32"), Precision("int8", ("square",))
    rows = ([each.description, rate(each)] for each in precisions)
    return table([["Matrix products alone", "billion operations a second"], *rows])


def _short_run(folder: Path) -> Path:
    short: dict[str, Any] = {"recipe": "tuned", "num_train_epochs": 1, "max_train_examples": 2000}
    return offenselab.train(task="olid_a", model="albert_base", output_dir=folder, **short).folder


def _in_batches_and_alone(entries: Mapping[str, Sequence], posts_a_round: int) -> str:
    """Those who pad get their posts sorted by length over all the rounds."""
    tweets = [post.text for post in load_task("olid_a", test_only=True).test]
    posts = [
        {"text": raw, "cleaned": clean}
        for raw, clean in zip(tweets, text.clean(tweets, "tuned"), strict=True)
    ]
    by_length = batched(
        sorted(posts[: _ROUNDS * posts_a_round], key=lambda post: len(post["text"]))
    )
    rounds = [by_length[first::_ROUNDS] for first in range(_ROUNDS)]
    singles: list[list[Sequence[dict]]] = [[[post]] for post in posts[-_SINGLE_POSTS:]]
    warm_up = _both_ways([[{"text": "#warmup h3ll0 😀", "cleaned": "warm up"}], *singles[0]])
    turns = race(entries, warm_up, list(map(_both_ways, [*rounds, singles[0], *singles])))
    in_batches = {name: own[:_ROUNDS] for name, own in turns.items()}
    alone = {name: own[-_SINGLE_POSTS:] for name, own in turns.items()}
    sizes = [sum(map(len, batches)) for batches in rounds]
    tables = standings(in_batches, sizes), standings(alone, [1] * _SINGLE_POSTS)
    return "  In batches\n{}\n  One at a time\n{}".format(*tables)


def _both_ways(grouped: Sequence[Sequence[dict]]) -> dict[str, Sequence]:
    shuffled = [post for batch in grouped for post in batch]
    random.Random(0).shuffle(shuffled)
    return {"grouped": grouped, "shuffled": [shuffled]}


def _cold_starts(commands: Mapping[str, Sequence[str]]) -> str:
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(_COLD_STARTS):
        for name, command in commands.items():
            started = time.perf_counter()
            subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
            seconds[name].append(time.perf_counter() - started)
    return table(
        [["", "seconds to the first answer"], *([n, spread(s, 2)] for n, s in seconds.items())]
    )
