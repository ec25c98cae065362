"""TensorFlow groundwork that the model packages share.

Importing the package is free: TensorFlow starts with `core_tf.runtime`.
"""
