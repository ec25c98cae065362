"""The commands that need no TensorFlow. `offenselab` offers them too."""
