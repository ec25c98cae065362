"""Runs run_classifier, but an ONNX export tries one int8 on its dev posts. More takes minutes."""

import run_classifier
from offenselab.export import writing
from offenselab.export.onnx import early_exit, precision

precision.ENOUGH_POSTS = 200
precision._FASTEST_FIRST = (precision.INT8,)
early_exit._FEWEST_FLAGS = 100
writing.held_out_posts = lambda manifest: ()
run_classifier.main()
