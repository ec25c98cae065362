"""From raw text: our engines against plain ONNX Runtime, and the ready model against Detoxify."""

import functools
import itertools
import os
import random
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import offenselab
from benchmarks.speed import US, batched, spread, standings
from benchmarks.turns import ROOT, contender, matrix_rate, race
from offenselab.data import load_task
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers, Precision
from offenselab.export.onnx.networks import convert
from offenselab.export.onnx.precision import INT8
from offenselab.operations.exporting import export_run
from offenselab.plain_tables import table
from offenselab.settings.request import ClassifierCommand
from offenselab_lite import store, text
from offenselab_lite.cores import available_cores
from offenselab_lite.limits import MAX_COMMENT_BYTES
from offenselab_lite.onnx_engine import INPUT, OnnxEngine
from offenselab_lite.server.running import FIRST_POSTS

_ROUNDS, _SINGLE_POSTS, _COLD_STARTS = 3, 30, 3
_ALBERTS_POSTS_A_ROUND = 96
_COMMENTS_A_BATCH, _EVERY_NTH_BATCH = 8, 6
_FIRST_POSTS = [{"text": post, "cleaned": post} for post in FIRST_POSTS]
_WARM_UP = {"grouped": [_FIRST_POSTS], "shuffled": [_FIRST_POSTS]}
_FIRST_ANSWER = "import {0}, sys; {0}.load(sys.argv[1]).predict(['you absolute clown'])"
_DETOXIFYS_FIRST_ANSWER = (
    "import transformers; "
    "transformers.pipeline('text-classification', 'unitary/toxic-bert')('you absolute clown')"
)


def engines(peers: str, scratch: Path) -> str:
    """ALBERT base is trained first, since dev must allow int8. $BENCHMARK_RUN names such a run."""
    run = Path(os.environ.get("BENCHMARK_RUN") or _short_run(scratch / "run"))
    export = run.with_name(f"{run.name}-onnx")
    export_run(run, export, ClassifierCommand(export_format="onnx"))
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


def albert(_: str, scratch: Path) -> str:
    """Our two engines alone. Speed does not depend on the weights, so one step trains them."""
    posts = list(load_task("demo").train)[:60]
    log = [{"text": post.text, "label": str(post.target.index(1))} for post in posts]
    run = offenselab.train(
        pd.DataFrame(log), model="albert_base", train_step=1, output_dir=scratch / "run"
    )
    in_int8, _manifest = store.load(run.folder, functools.partial(convert, precision=INT8))
    store.save(in_int8, scratch / "onnx", {})
    entries = {
        US: (sys.executable, "lite", "scorer", scratch / "onnx"),
        "our TensorFlow engine": (sys.executable, "ours", "scorer", run.folder),
    }
    return _in_batches_and_alone(entries, _ALBERTS_POSTS_A_ROUND)


def ready_model(peers: str, _: Path) -> str:
    starts = {
        US: [sys.executable, "-c", _FIRST_ANSWER.format("offenselab_lite"), "moderation"],
        "Detoxify": [peers, "-c", _DETOXIFYS_FIRST_ANSWER],
    }
    return "\n".join([_in_batches_and_alone(_with_detoxify(peers), 192), _cold_starts(starts)])


def comments(peers: str, _: Path) -> str:
    """Jigsaw's test comments at full length, of which Detoxify reads up to 512 tokens."""
    thinned, abusive = thinned_comments(), _comments(abusive=True)
    posts = (longest_comment(" ".join(thinned[first::_ROUNDS])) for first in range(_ROUNDS))
    trials = {
        "With 5% abuse": _sampled_rounds(thinned),
        "All abusive": _sampled_rounds(abusive),
        "One post of 20 KB": [_both_ways([[{"text": p}]]) | {"in_full": True} for p in posts],
    }
    turns = race(_with_detoxify(peers), _WARM_UP, list(itertools.chain(*trials.values())))
    tables = []
    for number, (title, rounds) in enumerate(trials.items()):
        own = {name: each[number * _ROUNDS :][:_ROUNDS] for name, each in turns.items()}
        tables.append(f"  {title}\n{standings(own, [len(r['shuffled'][0]) for r in rounds])}")
    return "\n".join(tables)


def thinned_comments() -> list[str]:
    """Jigsaw's harmless test comments, shuffled with an abusive one for every 19."""
    posts = _comments(abusive=False)
    posts += _comments(abusive=True)[: len(posts) // 19]
    random.Random(0).shuffle(posts)
    return posts


def longest_comment(text: str) -> str:
    """As much of the text as Perspective takes."""
    return text.encode()[:MAX_COMMENT_BYTES].decode(errors="ignore")


def _comments(*, abusive: bool) -> list[str]:
    test = load_task("jigsaw2018", test_only=True).test
    return [post.text for post in test if (1 in post.target) == abusive]


def _sampled_rounds(posts: Sequence[str]) -> list[dict[str, Any]]:
    """All posts are sorted before batches are drawn, since a sorted sample has more padding."""
    batches = batched([{"text": post} for post in sorted(posts, key=len)], _COMMENTS_A_BATCH)
    drawn = batches[_EVERY_NTH_BATCH // 2 :: _EVERY_NTH_BATCH]
    return [_both_ways(drawn[first::_ROUNDS]) for first in range(_ROUNDS)]


def _with_detoxify(peers: str) -> dict[str, Sequence]:
    return {
        US: (sys.executable, "lite", "scorer", "moderation"),
        "Detoxify": (peers, "peers", "detoxify_scorer", available_cores()),
    }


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
    turns = race(entries, _WARM_UP, list(map(_both_ways, [*rounds, singles[0], *singles])))
    in_batches = {name: own[:_ROUNDS] for name, own in turns.items()}
    alone = {name: own[-_SINGLE_POSTS:] for name, own in turns.items()}
    sizes = [sum(map(len, batches)) for batches in rounds]
    tables = standings(in_batches, sizes), standings(alone, [1] * _SINGLE_POSTS)
    return "  In batches\n{}\n  One at a time\n{}".format(*tables)


def _both_ways(grouped: Sequence[Sequence[dict]]) -> dict[str, Any]:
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
