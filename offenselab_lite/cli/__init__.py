"""These commands need no TensorFlow. `offenselab` offers them too."""
