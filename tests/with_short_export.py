"""Runs run_classifier, but judges an ONNX export on fewer posts. All of them take minutes."""

import itertools

import run_classifier
from offenselab.export import writing, written_posts
from offenselab.export.onnx import precision

precision.ENOUGH_POSTS = 250
writing.held_out_posts = lambda manifest: itertools.islice(
    written_posts.held_out_posts(manifest), 0, None, 6
)
run_classifier.main()
