"""Starts TensorFlow quietly, and picks the Keras that the Model Garden is built on.

Every module takes `tf` and `keras` from here, because the settings below only count if they come
before TensorFlow's first import.
"""

import contextlib
import gc
import importlib
import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

# oneDNN is off by default on AMD, though faster there too.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Holds back warnings and what C++ writes to stderr, and shows the latter after a failure."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as held, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        stderr = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(stderr, held.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(stderr, 2)
            os.close(stderr)


def import_quietly(name: str) -> ModuleType:
    """Imports a large library. The garbage collector waits, since it would find nothing."""
    with quietly(), contextlib.ExitStack() as afterwards:
        if gc.isenabled():
            gc.disable()
            afterwards.callback(gc.enable)
        return importlib.import_module(name)


tf: Any = import_quietly("tensorflow")
tf.get_logger().setLevel(logging.ERROR)

# Keras is chosen by version, and never by trial: tf_keras is installed beside 2.15 too, where
# importing it disturbs tf.keras. From 2.16 on, tf.keras is Keras 3, which loses track of the Model
# Garden's variables.
keras: Any = tf.keras if tf.__version__.startswith("2.15.") else import_quietly("tf_keras")


def traced(function: Callable[..., Any], signature: Any = None) -> Any:
    """Returns `function` as a `tf.function` whose variables can be freed when it is dropped.

    TensorFlow lists each custom gradient that it traces, Keras's own too, for as long as the
    process lives. That would keep the graph and all its variables. The entries are taken out
    again, so no gradient can be taken through the result from outside.
    """
    listed = importlib.import_module("tensorflow.python.framework.ops").gradient_registry._registry

    def trace(*arguments: Any) -> Any:
        earlier = set(listed)
        result = function(*arguments)
        for name in listed.keys() - earlier:
            if name.startswith("CustomGradient-"):
                listed.pop(name, None)  # Another thread may have traced at the same time.
        return result

    return tf.function(trace, input_signature=signature, autograph=False)
