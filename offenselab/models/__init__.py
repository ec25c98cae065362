"""The table of model families, and TensorFlow as an engine of `offenselab_lite`."""
