"""Loads the package from where setup.py put it. Python prefers a real package of this name."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

_spec = spec_from_file_location(
    __name__, Path(__file__).parent / "offenselab_lite_alone/__init__.py"
)
assert _spec and _spec.loader
sys.modules[__name__] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
