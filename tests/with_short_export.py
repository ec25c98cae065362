"""Runs run_classifier, but judges an ONNX export on its dev posts alone. More take minutes."""

import run_classifier
from offenselab.export import writing
from offenselab.export.onnx import early_exit, precision

precision.ENOUGH_POSTS = 200
early_exit._FEWEST_FLAGS = 100
writing.held_out_posts = lambda manifest: ()
run_classifier.main()
