"""Labelled files such as a user might have, made of the demo's posts."""

import csv

from offenselab.data import load_task
from offenselab.data.own.description import OwnData

THREE = ("bad", "rude", "ok")
TWO = ("remove", "remove", "keep")
TO_PUBLIC = "bad=hateful,rude=offensive,ok=neither"
TO_TWO = "hateful=remove,offensive=remove,neither=keep"


def demo_rows(names=THREE, split="train", mark="mine"):
    """`mark` keeps the posts from being the demo's own."""
    posts = getattr(load_task("demo"), split)
    return [(f"{post.text} {mark}", names[post.target.index(1)]) for post in posts]


def write_csv(path, rows, header=("text", "label")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def own(**settings):
    return OwnData.from_settings(settings)
