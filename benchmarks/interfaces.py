"""Every way to reach the ready model, on short chat and long comments in four scripts."""

import asyncio
import contextlib
import io
import json
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import dask.dataframe as dd
import pandas as pd

import offenselab
from benchmarks.serving import ANALYZE, analysis, in_parts, once, serving
from offenselab.data import load_task
from offenselab.models import loading
from offenselab.plain_tables import table
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.running import predict_file
from offenselab_lite.cli import score
from offenselab_lite.model import Model
from offenselab_lite.server.running import FIRST_POSTS

_CORPORA = {
    "English": "goemotions",
    "Russian": "ru_distorted",
    "Arabic": "mpold",
    "Chinese": "cold",
}
_CHAT_POSTS, _CHAT_CHARACTERS = 60, 60
_LONG_POSTS, _POSTS_JOINED = 6, 8
_RULES = 'allow = ["kill the boss"]\n[deny]\ninsult = ["noob*", "чайник*", "菜鸟"]\n'

Interface = Callable[[list[str]], object]


def rates(_: str, scratch: Path) -> str:
    with serving("moderation") as (port, _pid):
        interfaces = {**_in_process(scratch), **_routes(port)}
        tables = [
            [
                [f"{kind}, in posts a second", *_CORPORA],
                *([name, *_rates(each, by_language)] for name, each in interfaces.items()),
            ]
            for kind, by_language in _samples().items()
        ]
    return "\n".join(map(table, tables))


def _samples() -> dict[str, list[list[str]]]:
    """Some corpora have no long posts, so several are joined in each."""
    chats, long_posts = [], []
    for task in _CORPORA.values():
        posts = [post.text for post in load_task(task, test_only=True).test]
        chats.append([post for post in posts if len(post) <= _CHAT_CHARACTERS][:_CHAT_POSTS])
        groups = (posts[first::_LONG_POSTS][:_POSTS_JOINED] for first in range(_LONG_POSTS))
        long_posts.append(list(map(" ".join, groups)))
    return {"Short chat": chats, "Long comments": long_posts}


def _rates(interface: Interface, samples: list[list[str]]) -> list[str]:
    interface(FIRST_POSTS)  # The first call loads tables.
    found = []
    for posts in samples:
        started = time.perf_counter()
        interface(posts)
        found.append(f"{len(posts) / (time.perf_counter() - started):.1f}")
    return found


def _in_process(scratch: Path) -> dict[str, Interface]:
    """The commands are handed an open model, or its loading would be most of their time."""
    (scratch / "rules.toml").write_text(_RULES, "utf-8")
    opened = loading.load(Path("moderation"))
    model, ruled = Model(*opened), Model(*opened, scratch / "rules.toml")

    def command(posts: list[str]) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            score.Score(posts=posts).run(lambda *_: model)

    def file(posts: list[str], explain: bool = False) -> None:
        job = PredictionJob(scratch / "posts.csv", scratch / "scored.csv", explain=explain)
        pd.DataFrame({"text": posts}).to_csv(job.source, index=False)
        with mock.patch.object(loading, "load", lambda _: opened):
            predict_file(Path("moderation"), job, overwrite=True)

    def on_dask(posts: list[str]) -> None:
        offenselab.score_dask(dd.from_dict({"text": posts}, npartitions=2)).compute()

    return {
        "predict": model.predict,
        "predict, one at a time": lambda posts: [model.predict([post]) for post in posts],
        "predict, with rules": ruled.predict,
        "mask": model.mask,
        "score": command,
        "a CSV file": file,
        "with --explain": lambda posts: file(posts, explain=True),
        "Dask": on_dask,
    }


def _routes(port: int) -> dict[str, Interface]:
    """Each takes all the posts in one request, but for Perspective's, which takes one."""

    def ask(path: str, body: str) -> bytes:
        reply = asyncio.run(once(port, path, body))
        assert reply.status == 200 and b'"error"' not in reply.body, reply.body
        return reply.body

    return {
        "/v1/classify": lambda posts: ask("/v1/classify", json.dumps({"posts": posts})),
        "/v1/moderations": lambda posts: ask("/v1/moderations", json.dumps({"input": posts})),
        "/batch": lambda posts: ask("/batch", in_parts(posts)),
        "comments:analyze": lambda posts: [ask(ANALYZE, analysis(post)) for post in posts],
    }
